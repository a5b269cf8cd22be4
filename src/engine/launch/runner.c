#include "engine/launch/runner.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_SPARE_WAVES = 64 };

static wj_wave *create_wave(void) {
    wj_wave *wave = wj_reserve(sizeof *wave, "a wave");
    for (int i = WJ_SMALLEST_CONSTANT; i <= WJ_LARGEST_CONSTANT; i++)
        wave->constants[i - WJ_SMALLEST_CONSTANT] = i;
    return wave;
}

static void free_scratch(wj_wave *wave) {
    if (wave->scratch)
        munmap(wave->scratch, wave->scratch_capacity);
}

static void destroy_wave(wj_wave *wave) {
    free_scratch(wave);
    munmap(wave, sizeof *wave);
}

wj_wave *wj_runner_take_wave(wj_runner *runner, size_t scratch_bytes) {
    wj_wave *wave = runner->spare_waves;
    if (wave) {
        runner->spare_waves = wave->next_spare;
        runner->spare_wave_count--;
    } else {
        wave = create_wave();
    }
    if (wave->scratch_capacity < scratch_bytes) {
        free_scratch(wave);
        wave->scratch = wj_reserve(scratch_bytes, "a wave's scratch");
        wave->scratch_capacity = scratch_bytes;
    }
    return wave;
}

void wj_runner_return_wave(wj_runner *runner, wj_wave *wave) {
    if (runner->spare_wave_count == MAX_SPARE_WAVES) {
        destroy_wave(wave);
        return;
    }
    wave->next_spare = runner->spare_waves;
    runner->spare_waves = wave;
    runner->spare_wave_count++;
}

wj_runner *wj_runner_create(void) {
    return wj_allocate(1, sizeof(wj_runner));
}

void wj_runner_destroy(wj_runner *runner) {
    while (runner->spare_waves)
        destroy_wave(wj_runner_take_wave(runner, 0));
    wj_workgroup_free(runner->spare_workgroup);
    free(runner->watch);
    free(runner);
}
