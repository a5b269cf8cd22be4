#include "check/race/lines.h"

#include "util/clones.h"

enum { SLOT_BITS = 7 };

uint64_t wj_bytes_in_line(wj_run_of_lanes run, uintptr_t line) {
    return UINT64_MAX >> (WJ_LINE_BYTES - WJ_MIN(run.host + run.bytes - line, WJ_LINE_BYTES)) &
           UINT64_MAX << (line < run.host ? run.host - line : 0);
}

// Lanes that share a line need not be neighbours, as when a tile is stored by columns.
WJ_FOR_EACH_HOST static void find(const wj_targets *targets, wj_lines *lines) {
    uint8_t slots[1 << SLOT_BITS] = {0};
    unsigned count = 0;
    lines->at[0].start = 0;
    for (uint64_t lanes = wj_distinct_lanes(targets, targets->global); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        for (uintptr_t start = run.host / WJ_LINE_BYTES * WJ_LINE_BYTES;
             start < run.host + run.bytes; start += WJ_LINE_BYTES) {
            uint8_t *slot = &slots[start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
            uint64_t bytes = wj_bytes_in_line(run, start);
            if (lines->at[*slot].start == start)
                lines->at[*slot].bytes |= bytes;
            else
                lines->at[ *slot = (uint8_t)count++] = (wj_used_line){start, bytes};
        }
    }
    lines->count = count;
}

void wj_find_lines(const wj_targets *targets, wj_lines *lines) {
    find(targets, lines);
}
