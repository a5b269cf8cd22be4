// The reads that one thread has made for one kernel, and has not stamped.
#pragma once

#include "check/race/patterns.h"
#include "check/race/race_state.h"

typedef struct {
    uint32_t site;
    uint32_t group, clock, barrier_clock;
    wj_makers makers;
    bool is_direct;
    uint64_t time;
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
    uint32_t first; // Of its kernel, which comes after all earlier ones.
    wj_read_block *oldest, *newest;
    size_t taken; // Bytes of the oldest.
} wj_read_log;

// Gives room for one, of which a direct one has only its own part, or NULL if the logs are full.
wj_logged_read *wj_log_read(wj_read_log *log, wj_read_block **spares, bool is_direct);

// NULL if it is empty.
const wj_logged_read *wj_oldest_read(const wj_read_log *log);
// Stamps that one, and takes it out. `notes` gets the readers that the stamps have no room for.
void wj_stamp_oldest_read(wj_read_log *log, wj_read_block **spares, wj_race_group *notes);

void wj_empty_log(wj_read_log *log, wj_read_block **spares);
