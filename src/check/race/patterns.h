// The lanes of a load that compiled code makes by itself, whose addresses are regular.
#pragma once

#include "check/targets.h"

// As its probe has it.
typedef struct {
    uint64_t lanes, host;
    int32_t base, steps[WJ_FORM_BITS];
} wj_direct_read;

// Who makes an access, and how wide it is.
typedef struct {
    uint8_t first, end; // Waves.
    uint8_t wave_lanes;
    uint8_t bytes;
} wj_makers;

// Only the first lane of each run gets an address.
void wj_find_direct_targets(const wj_direct_read *read, wj_makers makers, unsigned wave,
                            bool in_lds, wj_targets *targets);

// Whether a wave reads just what an earlier and a later one do, so that no check would remember it.
bool wj_only_repeats(const wj_direct_read *read, wj_makers makers, unsigned wave);
