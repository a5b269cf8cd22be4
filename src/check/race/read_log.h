// The reads that one thread has made for one kernel, and has not stamped.
#pragma once

#include "check/race/patterns.h"
#include "check/race/race_state.h"

typedef struct {
    uint32_t site;
    uint32_t group, clock, barrier_clock;
    wj_makers makers;
    bool is_direct;
    uint64_t lowest, end; // Around all its bytes.
    union {
        wj_direct_read direct;
        struct {
            uint64_t lanes, joined, repeated;
            uint32_t offsets[WJ_MAX_LANES]; // From the lowest.
        };
    };
} wj_logged_read;

typedef struct wj_read_block wj_read_block;

typedef struct wj_read_log {
    struct wj_read_log *next;
    uint32_t first, floor, ceiling; // As its kernel has them.
    wj_read_block *oldest, *newest;
} wj_read_log;

// Gives room for one, of which a direct one has only its own part, or NULL if the logs are full.
wj_logged_read *wj_log_read(wj_read_log *log, wj_read_block **spares, bool is_direct);

// Stamps a read of a log's kernel. `resident` is a workgroup that is to remember its last readers.
bool wj_stamp_read(const wj_read_log *log, const wj_logged_read *read, wj_race_group *resident);

// Empties it. Unless `each` is NULL, that gets the reads, in their order.
void wj_empty_log(wj_read_log *log, wj_read_block **spares,
                  void (*each)(const wj_read_log *, const wj_logged_read *, void *), void *context);
