// The lanes of a load that compiled code makes by itself, whose addresses are regular.
#pragma once

#include "check/targets.h"

// As its probe has it.
typedef struct {
    uint64_t lanes, host;
    int32_t base, steps[WJ_FORM_BITS];
} wj_direct_read;

// How far a wave's lanes lie from those of the first.
static inline int64_t wj_distance_of_wave(const wj_direct_read *read, unsigned lanes,
                                          unsigned wave) {
    int64_t distance = 0;
    for (; wave; wave &= wave - 1)
        distance += read->steps[__builtin_ctz(wave * lanes)];
    return distance;
}

void wj_find_direct_targets(const wj_direct_read *read, int64_t distance, unsigned bytes,
                            bool in_lds, wj_targets *targets);
