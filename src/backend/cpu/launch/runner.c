#include "backend/cpu/launch/runner.h"

#include "backend/cpu/launch/workgroup.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_SPARE_WAVES = 64 };
// Waves in step use the same registers, which must not all fall in the same sets of the host's
// cache.
enum { PAGE_BYTES = 4096, STAGGER = 5 * WJ_ROW_BYTES };

static wj_wave *create_wave(void) {
    static atomic_uint made;
    uint8_t *pages = wj_reserve(sizeof(wj_wave) + PAGE_BYTES, "a wave");
    wj_wave *wave = (wj_wave *)(pages + made++ * STAGGER % PAGE_BYTES);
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
    munmap((uint8_t *)wave - (uintptr_t)wave % PAGE_BYTES, sizeof *wave + PAGE_BYTES);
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

void wj_workgroup_free(wj_workgroup *group) {
    if (group)
        wj_group_watch_free(group->watch);
    free(group);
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
