// The lines of global memory that an access has bytes in.
#pragma once

#include "check/race/stamps.h"
#include "check/targets.h"
#include "util/util.h"

typedef struct {
    uintptr_t start;
    uint64_t bytes; // A bit for each.
} wj_used_line;

// A line may come more than once, but seldom does.
typedef struct {
    unsigned count;
    wj_used_line at[2 * WJ_MAX_LANES];
} wj_lines;

void wj_find_lines(const wj_targets *targets, wj_lines *lines);

// The bits of the bytes that a run has in a line.
uint64_t wj_bytes_in_line(wj_run_of_lanes run, uintptr_t line);

static inline unsigned wj_bytes_in_dword(wj_run_of_lanes run, uintptr_t host) {
    return (unsigned)(wj_low_bits((unsigned)WJ_MIN(run.host + run.bytes - host, 4)) &
                      ~wj_low_bits(host < run.host ? run.host % 4 : 0));
}
