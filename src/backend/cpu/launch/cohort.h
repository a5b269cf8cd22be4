// A cohort while it runs.
#pragma once

#include "backend/cpu/engine/kernel.h"

// After the first two, each wave's `resume` says where it goes on.
typedef enum {
    WJ_COHORT_MOVED, // It has parted, left its room, spent its budget, or has a stalled wave.
    WJ_COHORT_AT_BARRIER,
    WJ_COHORT_ENDED,
    WJ_COHORT_FAULTED, // In the first wave that says so.
} wj_cohort_status;

typedef struct {
    wj_cohort cohort;
    const wj_kernel *kernel;
    wj_interval room; // The code around it that comes before any place where other waves wait.
    int32_t budget;   // Instructions, counted in each wave.
    // It is all of a workgroup with full waves, and may pass barriers and use units for the whole.
    bool is_whole;
    bool has_only_leader; // Its other waves have yet to be started.
    bool is_starting;     // It is whole, and has run nothing.
    wj_version *finisher; // The unit that ran all of the last workgroup, if one did.
} wj_execution;

// The exit that the waves have come to.
typedef struct {
    wj_code_block *block; // NULL after a fault.
    uint64_t value;
    bool may_part; // Each has a value of its own instead.
    bool can_stall;
} wj_reached;

#define WJ_FOR_WAVES(wave, cohort)                                                                 \
    for (wj_wave *const *each_ = (cohort)->waves, *const *end_ = each_ + (cohort)->count, *wave;   \
         each_ < end_ && (wave = *each_, true); each_++)
