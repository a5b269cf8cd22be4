// What the race check keeps for a workgroup and a wave, and is told of an access.
#pragma once

#include "check/race/order.h"
#include "check/targets.h"

// Times of the last acquire, and of the last that the caches have been invalidated since.
typedef struct {
    uint64_t horizon, fresh;
} wj_knowledge;

typedef struct {
    wj_ordered_kernel *kernel;
    uint32_t number;
    uint32_t clock, barrier_clock;
    wj_knowledge known, pooled; // As of the last barrier, and of the next.
    bool has_fenced;
    uint64_t last_acquire; // The instruction, or 0.
    const uint8_t *lds;
    uint32_t lds_lines;
    void *lds_stamps; // It is kept for the next workgroup, to which they mean nothing.
    struct wj_last_reader *last_readers; // In the same allocation.
    bool has_last_readers;               // Since the last barrier.
    uint32_t stampings;                  // Of logs, when it last took its readers from those.
    struct wj_reader *reader;            // Of the thread that runs it. A copy or the host has none.
} wj_race_group;

typedef struct {
    wj_race_group *group;
    uint32_t index;
    uint32_t last_clock; // One more than that of its last access, or 0.
    bool has_data;       // It has made a plain access since its last atomic.
    wj_knowledge known;
    const wj_calls *calls;
} wj_race_wave;

typedef enum {
    WJ_READS,
    WJ_WRITES,
    WJ_UPDATES,   // An atomic that does arithmetic.
    WJ_EXCHANGES, // A swap or a compare-and-swap, which programs mix with plain accesses.
} wj_race_action;

typedef struct {
    wj_race_action action;
    uint64_t pc;
    const wj_targets *targets;
    const uint32_t (*data)[WJ_MAX_LANES]; // Of a wave's write.
    const uint8_t *bytes;                 // Of another's, if they are known.
    bool is_direct;                       // Only the first lane of each run has an address.
} wj_race_access;
