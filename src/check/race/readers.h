// The shadow keeps the first of the waves that read a dword. If that wave is also the one to write
// it, as in `x[i] /= x[0]`, the race is with another. So for the lines that it has read lately, a
// workgroup also keeps the last reader that the shadow had no room for.
#pragma once

#include "check/race/race_state.h"
#include "check/race/stamps.h"

enum { WJ_RECENT_LINES = 256 };

typedef struct wj_last_reader {
    uintptr_t line;
    uint64_t bytes; // A bit for each.
    wj_stamp stamp;
    uint32_t site;
} wj_last_reader;

static inline wj_last_reader *wj_last_reader_of(const wj_race_group *group, uintptr_t line) {
    uintptr_t number = line / WJ_LINE_BYTES;
    return &group->last_readers[(number ^ number / WJ_RECENT_LINES) % WJ_RECENT_LINES];
}

static inline void wj_note_reader(wj_race_group *group, wj_last_reader read) {
    wj_last_reader *last = wj_last_reader_of(group, read.line);
    if (last->line == read.line && last->stamp == read.stamp && last->site == read.site)
        read.bytes |= last->bytes;
    *last = read;
    group->has_last_readers = true;
}
