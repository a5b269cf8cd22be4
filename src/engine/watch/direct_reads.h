// The race check of loads that compiled code makes by itself, whose addresses are regular.
//
// Many kernels only read LDS between two barriers. Such reads can race with nothing until someone
// writes, so they wait in a list, which the next barrier throws away.
#pragma once

#include "check/race.h"
#include "engine/step.h"

typedef struct {
    uint64_t lanes, host;
    int32_t base, steps[WJ_LANE_BITS];
} wj_direct_read;

typedef struct {
    wj_direct_read read;
    wj_race_wave *wave;
    uint64_t pc;
    unsigned bytes;
} wj_waiting_read;

typedef struct {
    bool is_written;  // Since the last barrier.
    bool has_atomics; // A read of their results orders waves, even in a later phase.
    unsigned count;
    wj_waiting_read *reads;
} wj_waiting_reads;

void wj_watch_direct_read(wj_wave *wave, const wj_step *step);

// Call it before any store, atomic or arrival, since each may release the reads to other waves.
void wj_before_writing(wj_wave *wave, bool in_lds, bool is_atomic);
