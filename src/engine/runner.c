#include "engine/runner.h"

#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_SPARE_WAVES = 64 };

static void *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        wj_fatal("cannot reserve %zu bytes for a wave: %s", bytes, strerror(errno));
    madvise(memory, bytes, MADV_NOHUGEPAGE); // Most of it is never touched.
    return memory;
}

static wj_wave *create_wave(void) {
    wj_wave *wave = reserve(sizeof *wave);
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
        wave->scratch = reserve(scratch_bytes);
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
    free(runner->spare_workgroup);
    free(runner);
}
