// Which of a kernel's workgroups are resident, and when more become so. All of this needs the
// pool's lock.
#pragma once

#include "backend/cpu/engine/engine.h"
#include "backend/cpu/grid.h"
#include "exec/backend.h"

#include <sys/queue.h>

// What a kernel's last launch took.
typedef struct {
    uint64_t descriptor;
    uint64_t workgroup_time; // In nanoseconds, or 0 until it is known.
    bool interacts;
    bool needs_order; // In any launch so far, a workgroup has waited or has outlasted its turn.
} wj_kernel_timing;

typedef struct {
    wj_backend backend;
    wj_backend_config config;
    wj_engine *engine;
    bool shuffles; // The schedule is random, by this seed.
    uint64_t seed;
    wj_kernel_timing timings[UINT8_MAX + 1];
} wj_cpu_backend;

typedef struct {
    wj_cpu_backend *cpu;
    wj_dispatch *dispatch;
    wj_kernel *kernel;
    atomic_bool cancelled;
    bool is_held;          // For a debugger.
    atomic_bool interacts; // Its workgroups have been seen to wait.
    wj_grid grid;

    // A resident slot holds one workgroup at a time. The kernel has ended when none is left.
    uint32_t slots;
    uint32_t usual_slots, most_slots;
    uint32_t slots_ahead; // That held workgroups out of order, until one is seen to wait.
    LIST_HEAD(, wj_resident_slot) slot_list;
    unsigned running; // Slots that are taking a turn.
    bool expected_brief;
    uint64_t first_chunk_size;
    uint64_t round; // Ends when a slot makes progress, or slots are added.
    uint32_t stalled_in_round;
    uint64_t time_without_finishing;

    bool supervised;
    unsigned censuses;         // Those that it has answered, or that came before it.
    wj_dispatch_status status; // But for its phase.
    wj_fault fault;
} wj_cpu_dispatch;

void wj_visit_resident(wj_cpu_dispatch *own, wj_waves_visitor *visitor, void *context);

// Gives a prepared kernel its first slots, which are tasks of the pool. The last releases it.
void wj_schedule(wj_cpu_dispatch *own);
