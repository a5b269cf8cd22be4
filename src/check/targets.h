// Where the lanes of one access go.
#pragma once

#include "ir/ir.h"

typedef struct {
    uint64_t global, lds, scratch; // Sets of lanes. Those that go nowhere are in none.
    uint64_t joined;               // Lanes whose bytes follow those of the lane before.
    uint64_t repeated;             // Lanes that have the same bytes as the lane before.
    unsigned bytes;                // In each lane.
    _Alignas(64) uintptr_t host[WJ_MAX_LANES];
} wj_targets;

// Adjacent bytes, of adjacent lanes.
typedef struct {
    uintptr_t host;
    unsigned bytes;
    unsigned lane;
} wj_run_of_lanes;

// The lanes of a set that differ from the one before, ready for wj_take_run.
static inline uint64_t wj_distinct_lanes(const wj_targets *targets, uint64_t lanes) {
    return lanes & ~(targets->repeated & lanes << 1);
}

// Takes the lowest run out of a set that is not empty.
static inline wj_run_of_lanes wj_take_run(const wj_targets *targets, uint64_t *lanes) {
    unsigned first = (unsigned)__builtin_ctzll(*lanes);
    unsigned count = 1 + (unsigned)__builtin_ctzll(~((targets->joined & *lanes) >> first >> 1));
    *lanes &= ~UINT64_C(1) << (first + count - 1);
    return (wj_run_of_lanes){targets->host[first], count * targets->bytes, first};
}
