#include "gpu/gpu.h"

#include "check/originals.h"
#include "check/race/guards.h"
#include "check/streams/streams.h"
#include "gpu/device.h"
#include "gpu/doorbell.h"
#include "gpu/wait.h"
#include "object/loaded.h"
#include "util/pool.h"
#include "util/untraced.h"
#include "util/util.h"

#include <stdlib.h>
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

static void worked(void *context, uint64_t nanoseconds) {
    wj_gpu_note_work(context, nanoseconds);
}

static bool is_blank(void *context, const uint8_t *host, uint64_t size) {
    const wj_gpu_callbacks *callbacks = &((wj_gpu *)context)->config.callbacks;
    return callbacks->is_blank(callbacks->context, host, size);
}

wj_gpu *wj_gpu_create(const wj_gpu_config *config) {
    wj_gpu *gpu = wj_allocate(1, sizeof *gpu);
    gpu->config = *config;
    wj_originals_prepare();
    const wj_backend_config emulated = {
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
        .worked = worked,
        .is_blank = config->callbacks.is_blank ? is_blank : NULL,
        .context = gpu,
    };
    for (unsigned i = 0; i < WJ_MAX_BACKENDS && config->backends[i]; i++) {
        wj_backend *backend = gpu->backends[gpu->backend_count++] = config->backends[i](&emulated);
        gpu->state_bytes = WJ_MAX(gpu->state_bytes, backend->state_bytes);
    }
    return gpu;
}

void wj_gpu_destroy(wj_gpu *gpu) {
    for (unsigned i = 0; i < gpu->backend_count; i++)
        gpu->backends[i]->destroy(gpu->backends[i]);
    free(gpu);
}

uint64_t wj_gpu_clock(const wj_gpu *gpu, uint64_t now) {
    return wj_gpu_ticks(gpu, now);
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

// Only pages that are present and private can be write-protected on every kernel. Under a debugger
// they go without, since a thread that it has stopped might hold their lock.
void *wj_gpu_map_doorbells(void *address, size_t size, int protection, int flags) {
    flags = (flags & ~MAP_TYPE) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    void *pages = mmap(address, size, protection, flags, -1, 0);
    if (pages == MAP_FAILED || wj_threads_are_hidden())
        return pages;
    wj_pool_set_alarm(wj_doorbells_arm);
    wj_doorbells_watch(pages, size, ring_any);
    return pages;
}

void wj_gpu_ring(uint64_t queue) {
    wj_pool_ring(queue);
    if (!wj_begin_stoppable_work())
        return;
    wj_doorbells_disarm();
    wj_end_stoppable_work();
}

bool wj_gpu_is_quiet(void) {
    return wj_pool_is_quiet();
}

void wj_gpu_reset_after_fork(void) {
    wj_doorbells_forget_after_fork();
    wj_pool_reset_after_fork();
    wj_forget_waiters();
    wj_streams_forget();
    wj_guards_forget();
}
