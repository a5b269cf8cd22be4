// What the checkers keep for a wave, a workgroup and a host thread while a kernel runs.
#pragma once

#include "backend/cpu/engine/sides.h"
#include "backend/cpu/handlers/access.h"
#include "check/findings.h"
#include "check/hazard/suspects.h"
#include "check/nan/nan.h"
#include "check/race/race.h"
#include "check/waitcnt/in_flight.h"

// See lds_phases.h.
typedef struct {
    uint64_t hash;     // Of the accesses so far, unless it is irregular.
    bool is_irregular; // It has had an access that the hash leaves out, or two that have met.
    bool is_written;
    bool has_atomics; // A read of their results orders waves, even in a later phase.
    unsigned count, row_count;
    struct wj_lds_log *log;
} wj_lds_phase;

enum { WJ_KNOWN_PHASES = 1 << 13 };

typedef struct wj_group_watch wj_group_watch;

typedef struct {
    uint64_t pc;
    uintptr_t host; // If it was from global memory.
    const char *space;
} wj_undefined_load;

typedef struct wj_wave_watch {
    wj_group_watch *group;
    wj_targets *targets; // Of its latest access.
    wj_race_wave race;
    uint64_t last_access[2]; // The instructions of a load and a store since the last barrier, or 0.
    uint8_t *scratch_shadow;
    size_t scratch_capacity;
    wj_undefined_load origin; // Its last.
    wj_trail trail;
    wj_nan_wave *nans;
} wj_wave_watch;

struct wj_group_watch {
    wj_race_group race;
    wj_lds_phase phase;
    bool is_whole;           // Its waves are all in step, and pass barriers by themselves.
    wj_in_flight *in_flight; // Once a kernel has needed it.
    wj_passed_nans passed_nans;
    uint8_t *lds_shadow, *lds_shadow_room;
    uint32_t lds_capacity;
    struct wj_runner_watch *runner; // That runs it now.
    struct {                        // A wave that ended while others came to a barrier.
        uint64_t access[2], barrier;
        unsigned wave;
    } deserter;
    wj_wave_watch waves[WJ_MAX_WAVES];
};

struct wj_runner_watch {
    wj_region_cache shadows[2]; // For loads and for stores.
    wj_targets targets;
    struct wj_reader *reader;
    uint64_t known_phases[WJ_KNOWN_PHASES][2]; // By their hashes, the newer first.
};

// Runs a step as if nothing were watched.
static inline const wj_step *wj_run_plainly(wj_wave *wave, const wj_step *step) {
    return wave->kernel->engine->tiers.handlers[step->id](wave, step);
}

// It holds until the runner's next use of it.
static inline const wj_targets *wj_targets_of(wj_wave *wave, const wj_step *step) {
    if (step->arg[WJ_ARG_MASK] == WJ_ABSENT)
        wj_find_targets_by_lane(wave, step, wave->watch->targets);
    else
        wave->handlers[WJ_HANDLER(WJ_STEP_FIND_TARGETS, WJ_ON_ROWS, WJ_NARROW)](wave, step);
    return wave->watch->targets;
}
