#include "check/race/readers.h"

#include "check/race/glance.h"

static wj_last_reader *entry_for(const wj_race_group *group, uintptr_t line) {
    uintptr_t number = line / WJ_LINE_BYTES;
    return &group->last_readers[(number ^ number / WJ_RECENT_LINES) % WJ_RECENT_LINES];
}

uint64_t wj_bytes_in_line(wj_run_of_lanes run, uintptr_t line) {
    return wj_low_bits((unsigned)WJ_MIN(run.host + run.bytes - line, WJ_LINE_BYTES)) &
           ~wj_low_bits(line < run.host ? (unsigned)(run.host - line) : 0);
}

// Waves take their turns from the lowest up, so wave 0 is in the shadow if it reads at all.
void wj_note_reader(const wj_race_wave *wave, const wj_race_access *access, bool in_lds) {
    const wj_targets *targets = access->targets;
    wj_stamp mine = wj_yardstick_of(wave, true).mine | WJ_STAMP_BYTES;
    uint64_t lanes = wj_distinct_lanes(targets, in_lds ? targets->lds : targets->global);
    while (wave->index && lanes) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        for (uintptr_t line = run.host / WJ_LINE_BYTES * WJ_LINE_BYTES; line < run.host + run.bytes;
             line += WJ_LINE_BYTES) {
            wj_last_reader *last = entry_for(wave->group, line);
            bool is_same =
                last->line == line && last->stamp == mine && last->site == (uint32_t)access->pc;
            *last =
                (wj_last_reader){line, wj_bytes_in_line(run, line) | (is_same ? last->bytes : 0),
                                 mine, (uint32_t)access->pc};
        }
    }
}

// As in LDS, an earlier workgroup's entries mean nothing.
const wj_last_reader *wj_other_reader(const wj_race_wave *wave, uintptr_t line, uint64_t bytes) {
    const wj_last_reader *last = entry_for(wave->group, line);
    return last->line == line && last->bytes & bytes &&
                   wj_is_open(wj_yardstick_of(wave, true), last->stamp)
               ? last
               : NULL;
}
