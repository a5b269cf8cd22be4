// Runs the workgroups of a kernel. The engine owns kernel descriptors, registers, LDS, scratch and
// barriers; its caller decides which workgroup runs on which thread, and when.
#pragma once

#include "base/address_map.h"
#include "base/target.h"
#include "check/kernel_code.h"
#include "check/records.h"
#include "protocol/setting_table.h"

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

typedef struct {
    wj_target target;
    uint32_t gpu; // Which it is, for reports.
    wj_address_map *memory;
    uint64_t lds_aperture; // Bases of the 4 GiB flat apertures.
    uint64_t scratch_aperture;
    uint32_t compute_units;
    uint32_t lds_bytes;       // The most that a workgroup may have.
    uint32_t shader_clock_hz; // s_memtime, which follows wj_now().
    uint32_t wall_clock_hz;   // s_memrealtime, likewise.
    // s_sendmsg INTERRUPT, called on the thread that runs the wave.
    void (*interrupt)(void *context, uint32_t payload);
    // Optional: writes "symbol+0xoffset" for the code at `pc`. It may search a symbol table.
    void (*name_code)(void *context, uint64_t pc, char *name, size_t size);
    void *context;
} wj_engine_config;

// What a PM4 queue sets itself, in the place of a kernel descriptor.
typedef struct {
    uint32_t resources1, resources2, resources3;
    bool is_wave32;
    uint32_t user_data[16];
} wj_launch_registers;

typedef struct {
    uint64_t descriptor; // GPU addresses.
    uint64_t arguments;
    uint64_t packet;
    uint64_t queue;
    uint64_t dispatch_id;
    uint32_t grid[3]; // In work-items; the last workgroup of a dimension may be partial.
    uint32_t workgroup[3];
    uint32_t lds_bytes;
    uint32_t private_bytes; // Per work-item. The engine supplies scratch itself.
    uint64_t horizon;       // For the race check: see check/order.h.
    // Or NULL. With them, `descriptor` is the address of the code. They are read only at the start.
    const wj_launch_registers *registers;
} wj_launch;

// What a kernel's descriptor asks of the GPU.
typedef struct {
    uint32_t lanes;
    uint32_t vgprs, sgprs;
    uint32_t lds_bytes, private_bytes; // The fixed parts. A launch may add to them.
    uint32_t lds_granule;
    uint32_t waves_per_simd; // That its registers leave room for.
    uint32_t units;          // The compute units that a workgroup may spread over.
} wj_kernel_needs;

typedef struct {
    uint32_t vgprs;
    uint32_t sgprs;
    uint32_t lds_bytes;
    uint32_t waves; // In a whole workgroup.
    uint32_t workgroups[3];
    wj_kernel_code code;
} wj_kernel_info;

typedef enum {
    WJ_FAULT_UNMAPPED,
    WJ_FAULT_READ_ONLY,
    WJ_FAULT_APERTURE,   // An address that is neither canonical nor in an aperture.
    WJ_FAULT_SCRATCH,    // Past the end of the work-item's private memory.
    WJ_FAULT_MISALIGNED, // An atomic on an address that is not a multiple of its size.
    WJ_FAULT_FETCH,      // The program counter points at unmapped memory.
    WJ_FAULT_REVOKED,    // The host took memory away. Only the workgroup is known.
    WJ_FAULT_HALT,
    WJ_FAULT_TRAP,
    WJ_FAULT_ILLEGAL,     // Not an instruction of this target.
    WJ_FAULT_UNSUPPORTED, // An instruction that wavejit does not emulate.
} wj_fault_kind;

typedef struct {
    wj_fault_kind kind;
    uint64_t pc;
    uint64_t address; // For memory faults.
    bool write;
    uint32_t workgroup[3];
    uint32_t wave;
    int lane;              // -1 for a scalar instruction.
    char instruction[160]; // Disassembled.
} wj_fault;

typedef enum {
    WJ_RUN_DONE,
    WJ_RUN_BUSY,    // Used its slice, of about a millisecond at most, on what looks like work.
    WJ_RUN_STALLED, // Every wave sleeps, polls memory or waits at a barrier for one that does.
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

wj_engine *wj_engine_create(const wj_engine_config *config);
void wj_engine_destroy(wj_engine *engine);

// Says that code in GPU memory may have changed. Later launches never run stale translations.
void wj_engine_invalidate_code(wj_engine *engine);

// Returns a static string if the descriptor cannot be read, and otherwise NULL.
const char *wj_kernel_measure(const wj_engine *engine, const wj_launch *launch,
                              wj_kernel_needs *needs);

// Returns NULL, with a static string in `problem`, when the launch or its descriptor is not valid.
wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *launch, const char **problem);
const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel);
// Call it once every workgroup has been released.
void wj_kernel_release(wj_kernel *kernel);

wj_runner *wj_runner_create(void);
void wj_runner_destroy(wj_runner *runner);

// Makes a workgroup resident. `index` counts along x, then y, then z. Memory is recycled through
// the runner, so this is cheap. Returns NULL when the host has none left.
wj_workgroup *wj_workgroup_start(wj_runner *runner, wj_kernel *kernel, uint64_t index);

// Runs one slice. If the workgroup ends early in it, as many as `*followers` of the next ones may
// take its place in turn, and are taken off that count. `fault` is written only for WJ_RUN_FAULT.
wj_run_status wj_workgroup_run(wj_runner *runner, wj_workgroup *workgroup, uint64_t *followers,
                               wj_fault *fault);

// For a run that an access to a host address has cut short. Says whether that was GPU memory, and
// if so writes `fault`. It is safe in a signal handler.
bool wj_workgroup_explain(const wj_runner *runner, const wj_workgroup *workgroup, uintptr_t host,
                          bool write, wj_fault *fault);

// Between runs. Returns how many waves it has described.
unsigned wj_workgroup_survey(const wj_workgroup *workgroup, wj_standing waves[WJ_MAX_WAVES]);

// Ends a workgroup, whether it is done or not.
void wj_workgroup_release(wj_runner *runner, wj_workgroup *workgroup);
