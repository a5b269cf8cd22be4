// What a host thread keeps from one workgroup to the next.
#pragma once

#include "backend/cpu/engine/engine.h"
#include "exec/wave.h"

struct wj_runner {
    wj_region_cache regions;
    struct wj_runner_watch *watch; // Once it has run a watched kernel.
    wj_wave *spare_waves; // Last in, first out, so the next wave finds its registers in cache.
    unsigned spare_wave_count;
    wj_workgroup *spare_workgroup;
};

// A wave with at least `scratch_bytes` of scratch and undefined registers.
wj_wave *wj_runner_take_wave(wj_runner *runner, size_t scratch_bytes);
void wj_runner_return_wave(wj_runner *runner, wj_wave *wave);

void wj_workgroup_free(wj_workgroup *workgroup);
