#include "check/race/written.h"

#include <stdatomic.h>

_Alignas(WJ_LINE_BYTES) _Atomic uint64_t wj_announcements;

static void raise_to(_Atomic uint32_t *most, uint32_t value) {
    for (uint32_t old = *most; old < value && !atomic_compare_exchange_weak(most, &old, value);) {
    }
}

static void announce(uintptr_t host, uint32_t end) {
    wj_writers *writers = wj_writers_in(wj_chunk_of(host), host);
    if (writers->heard >= end)
        return;
    raise_to(&writers->announced, end);
    wj_announcements++;
    raise_to(&writers->heard, end);
}

// A run is shorter than a stretch.
void wj_announce_writes(const wj_ordered_kernel *kernel, const wj_targets *targets) {
    for (uint64_t lanes = wj_distinct_lanes(targets, targets->global); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        announce(run.host, kernel->first + kernel->count);
        if (run.host % WJ_STRETCH_BYTES + run.bytes > WJ_STRETCH_BYTES)
            announce(run.host + run.bytes - 1, kernel->first + kernel->count);
    }
}
