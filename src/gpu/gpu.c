#include "gpu/gpu.h"

#include "base/futex.h"
#include "base/pool.h"
#include "base/util.h"
#include "check/originals.h"
#include "gpu/device.h"
#include "gpu/doorbell.h"
#include "gpu/streams.h"
#include "gpu/wait.h"
#include "object/loaded.h"
#include "protocol/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

void wj_gpu_note_work(wj_gpu *gpu, uint64_t nanoseconds) {
    const uint64_t report_time = WJ_MILLISECOND / 2, lease_time = 16 * WJ_MILLISECOND;
    const wj_gpu_callbacks *callbacks = &gpu->config.callbacks;
    uint64_t before = atomic_fetch_add(&gpu->work_time, nanoseconds), after = before + nanoseconds;
    if (before / report_time != after / report_time && callbacks->worked)
        callbacks->worked(callbacks->context);
    if (before / lease_time != after / lease_time)
        wj_address_map_expire(gpu->config.memory);
}

void wj_gpu_set_threads(unsigned count) {
    wj_pool_set_threads(count);
}

void wj_gpu_expect_work(void) {
    wj_pool_nudge();
}

static void ring_any(void) {
    wj_pool_ring(0);
}

// Only pages that are present and private can be write-protected on every kernel.
void *wj_gpu_map_doorbells(void *address, size_t size, int protection, int flags) {
    flags = (flags & ~MAP_TYPE) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    void *pages = mmap(address, size, protection, flags, -1, 0);
    if (pages == MAP_FAILED)
        return pages;
    wj_pool_set_alarm(wj_doorbells_arm);
    wj_doorbells_watch(pages, size, ring_any);
    return pages;
}

void wj_gpu_ring(uint64_t queue) {
    wj_pool_ring(queue);
}

bool wj_gpu_is_quiet(void) {
    return wj_pool_is_quiet();
}

void wj_gpu_reset_after_fork(void) {
    wj_doorbells_forget_after_fork();
    wj_pool_reset_after_fork();
    wj_forget_waiters();
    wj_forget_streams();
}
