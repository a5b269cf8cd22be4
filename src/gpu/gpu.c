#include "gpu/gpu.h"

#include "base/code_object.h"
#include "base/shuffle.h"
#include "base/util.h"
#include "check/originals.h"
#include "gpu/device.h"
#include "gpu/futex.h"
#include "gpu/pool.h"
#include "gpu/streams.h"
#include "gpu/wait.h"

#include <stdlib.h>
#include <string.h>

// The payload may hold only part of an event id, so it is of no use.
static void interrupt(void *context, uint32_t payload) {
    (void)payload;
    const wj_gpu_callbacks *callbacks = &((wj_gpu *)context)->config.callbacks;
    callbacks->scan_mailboxes(callbacks->context);
    wj_wake_all_waiters();
    // The wave now waits for the host's answer, which will come soon.
    wj_pool_nudge();
}

static void name_code(void *context, uint64_t pc, char *name, size_t size) {
    wj_name_code(((wj_gpu *)context)->config.memory, pc, name, size);
}

wj_gpu *wj_gpu_create(const wj_gpu_config *config) {
    wj_gpu *gpu = wj_allocate(1, sizeof *gpu);
    gpu->config = *config;
    gpu->shuffles = wj_schedule_seed(&gpu->seed);
    if (gpu->shuffles) // Two threads would not repeat an order.
        wj_pool_set_threads(1);
    wj_originals_prepare();
    gpu->engine = wj_engine_create(&(wj_engine_config){
        .target = config->target,
        .gpu = config->index,
        .memory = config->memory,
        .lds_aperture = config->lds_aperture,
        .scratch_aperture = config->scratch_aperture,
        .compute_units = config->compute_units,
        .lds_bytes = config->lds_bytes,
        .shader_clock_hz = config->shader_clock_hz,
        .wall_clock_hz = config->wall_clock_hz,
        .interrupt = interrupt,
        .name_code = name_code,
        .context = gpu,
    });
    return gpu;
}

void wj_gpu_destroy(wj_gpu *gpu) {
    wj_engine_destroy(gpu->engine);
    free(gpu);
}

uint64_t wj_gpu_clock(const wj_gpu *gpu, uint64_t now) {
    uint64_t hz = gpu->config.wall_clock_hz;
    return now / WJ_SECOND * hz + now % WJ_SECOND * hz / WJ_SECOND;
}

wj_kernel_notes *wj_gpu_notes(wj_gpu *gpu, uint64_t descriptor) {
    // Descriptors are 64 bytes apart within a code object, and code objects are pages apart.
    wj_kernel_notes *notes =
        &gpu->notes[(descriptor >> 6 ^ descriptor >> 14) % WJ_COUNT(gpu->notes)];
    if (notes->descriptor != descriptor)
        *notes = (wj_kernel_notes){.descriptor = descriptor};
    return notes;
}

void wj_gpu_invalidate_code(wj_gpu *gpu) {
    memset(gpu->notes, 0, sizeof gpu->notes);
    wj_engine_invalidate_code(gpu->engine);
}

void wj_gpu_set_threads(unsigned count) {
    wj_pool_set_threads(count);
}

void wj_gpu_expect_work(void) {
    wj_pool_nudge();
}

void wj_gpu_reset_after_fork(void) {
    wj_pool_reset_after_fork();
    wj_forget_waiters();
    wj_forget_streams();
}
