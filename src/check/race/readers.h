// The shadow keeps the first of the waves that read a dword. If that wave is also the one to write
// it, as in `x[i] /= x[0]`, the race is with another. So a workgroup also keeps the last reader of
// the lines that it has read lately.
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

void wj_note_reader(const wj_race_wave *wave, const wj_race_access *access, bool in_lds);

// Another wave's read of those bytes of a line since the last barrier, or NULL.
const wj_last_reader *wj_other_reader(const wj_race_wave *wave, uintptr_t line, uint64_t bytes);

// The bits of the bytes that a run has in a line.
uint64_t wj_bytes_in_line(wj_run_of_lanes run, uintptr_t line);
