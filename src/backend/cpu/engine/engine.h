// Runs the workgroups of a kernel. The engine owns kernel descriptors, registers, LDS, scratch and
// barriers; its caller decides which workgroup runs on which thread, and when.
#pragma once

#include "check/records.h"
#include "exec/backend.h"
#include "protocol/setting_table.h"
#include "target/target.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One GPU's translated code. Any number of threads may use it at once.
typedef struct wj_engine wj_engine;
// One launch, ready to run. Any number of threads may run its workgroups at once.
typedef struct wj_kernel wj_kernel;
// The caches and spare workgroups of one host thread, for any engine. One thread at a time.
typedef struct wj_runner wj_runner;
// A resident workgroup. Between runs it may move to another runner.
typedef struct wj_workgroup wj_workgroup;

typedef enum {
    WJ_RUN_DONE,
    WJ_RUN_BUSY,    // Used its slice, of about a millisecond at most, on what looks like work.
    WJ_RUN_STALLED, // Every wave sleeps, polls memory or waits at a barrier for one that does.
    WJ_RUN_TIMING,  // Likewise, but some keep reading a clock, which may be a wait or work.
    WJ_RUN_FAULT,
} wj_run_status;

// Where a wave that has not ended stands.
typedef struct {
    uint64_t workgroup;
    uint32_t wave;
    enum { WJ_RUNNING, WJ_AT_BARRIER, WJ_POLLING, WJ_POLLING_LDS } state;
    uint64_t pc;
    uint64_t address; // That it polls.
} wj_standing;

enum { WJ_MAX_WAVES = 32 }; // In a workgroup.

wj_engine *wj_engine_create(const wj_backend_config *config);
void wj_engine_destroy(wj_engine *engine);

// Says that code in GPU memory may have changed. Later launches never run stale translations.
void wj_engine_invalidate_code(wj_engine *engine);

// Returns a static string if the descriptor cannot be read, and otherwise NULL.
const char *wj_kernel_measure(const wj_engine *engine, const wj_launch *launch,
                              wj_kernel_needs *needs);

// Returns NULL, with a static string in `problem`, when the launch or its descriptor is not valid.
wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *launch, const char **problem);
const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel);
// Has it run as `wj_debugging.steps` says, while none of its workgroups runs. Each must be shown to
// wj_workgroup_visit before it next does.
void wj_kernel_follow_debugger(wj_kernel *kernel);
uint64_t wj_kernel_take_exceptions(wj_kernel *kernel);
// Call it once every workgroup has been released.
void wj_kernel_release(wj_kernel *kernel);

wj_runner *wj_runner_create(void);
void wj_runner_destroy(wj_runner *runner);

// Makes a workgroup resident. `index` counts along x, then y, then z. Memory is recycled through
// the runner, so this is cheap. Returns NULL when the host has none left.
wj_workgroup *wj_workgroup_start(wj_runner *runner, wj_kernel *kernel, uint64_t index);

// Runs one slice. If the workgroup ends early in it, as many as `*next_workgroups` of the next ones
// may take its place in turn, and are taken off that count. `fault` is written only for
// WJ_RUN_FAULT.
wj_run_status wj_workgroup_run(wj_runner *runner, wj_workgroup *workgroup,
                               uint64_t *next_workgroups, wj_fault *fault);

// For a run that an access to a host address has cut short. Says whether that was GPU memory, and
// if so writes `fault`. It is safe in a signal handler.
bool wj_workgroup_explain(const wj_runner *runner, const wj_workgroup *workgroup, uintptr_t host,
                          bool write, wj_fault *fault);

// Between runs. Returns how many waves it has described.
unsigned wj_workgroup_survey(const wj_workgroup *workgroup, wj_standing waves[WJ_MAX_WAVES]);

// Likewise. See `visit` in exec/backend.h.
void wj_workgroup_visit(wj_workgroup *workgroup, wj_waves_visitor *visitor, void *context);
bool wj_workgroup_has_halted_waves(const wj_workgroup *workgroup);

// Ends a workgroup, whether it is done or not.
void wj_workgroup_release(wj_runner *runner, wj_workgroup *workgroup);
