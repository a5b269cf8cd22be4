#include "check/race/readers.h"

#include "check/race/glance.h"

uint64_t wj_bytes_in_line(wj_run_of_lanes run, uintptr_t line) {
    return wj_low_bits((unsigned)WJ_MIN(run.host + run.bytes - line, WJ_LINE_BYTES)) &
           ~wj_low_bits(line < run.host ? (unsigned)(run.host - line) : 0);
}

// As in LDS, an earlier workgroup's entries mean nothing.
const wj_last_reader *wj_other_reader(const wj_race_wave *wave, uintptr_t line, uint64_t bytes) {
    const wj_last_reader *last = wj_last_reader_of(wave->group, line);
    return last->line == line && last->bytes & bytes &&
                   wj_is_open(wj_yardstick_of(wave, true), last->stamp)
               ? last
               : NULL;
}
