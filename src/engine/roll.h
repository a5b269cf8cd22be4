// Which waves of a workgroup have come to its barrier, and the order in which they do.
#pragma once

#include "engine/wave.h"

// Sets of waves.
typedef struct wj_roll {
    uint32_t live;
    uint32_t at_barrier;
    uint32_t signalled; // They have arrived at a split barrier, and may run on.
} wj_roll;

// Once all have started, the first wave runs last. It often replaces what the others read from LDS
// just after a barrier, and programs, RCCL among them, rely on hardware's latency to order the two.
// A led barrier is the exception.
static inline uint32_t wj_waves_before(unsigned index, bool first_is_last) {
    uint32_t lower = (1U << index) - 1;
    if (!first_is_last)
        return lower;
    return index ? lower & ~1U : ~1U;
}

// For WJ_OP_ARRIVALS. Waves in a ring are not counted, but their order tells.
static inline uint64_t wj_count_arrivals(const wj_wave *wave, bool has_signalled) {
    const wj_roll *roll = wave->roll;
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX];
    uint32_t others =
        wave->neighbour ? wj_waves_before(index, true) : roll->at_barrier | roll->signalled;
    uint32_t arrived = (others | (uint32_t)has_signalled << index) & roll->live;
    uint64_t waiting = arrived == roll->live ? 0 : (uint64_t)__builtin_popcount(arrived);
    return waiting << 32 | (uint64_t)__builtin_popcount(roll->live);
}
