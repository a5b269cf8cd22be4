#include "gpu/device.h"

#include "object/loaded.h"
#include "util/futex.h"
#include "util/util.h"

#include <stdatomic.h>
#include <string.h>

uint64_t wj_gpu_ticks(const wj_gpu *gpu, uint64_t now) {
    uint64_t hz = gpu->config.wall_clock_hz;
    return now / WJ_SECOND * hz + now % WJ_SECOND * hz / WJ_SECOND;
}

const char *wj_gpu_kernel_symbol(wj_gpu *gpu, uint64_t descriptor) {
    uint8_t at = wj_descriptor_hash(descriptor);
    if (!gpu->symbols[at].symbol || gpu->symbols[at].descriptor != descriptor) {
        gpu->symbols[at].descriptor = descriptor;
        gpu->symbols[at].symbol = wj_kernel_symbol(gpu->config.memory, descriptor);
    }
    return gpu->symbols[at].symbol;
}

void wj_gpu_invalidate_code(wj_gpu *gpu) {
    memset(gpu->symbols, 0, sizeof gpu->symbols);
    for (unsigned i = 0; i < gpu->backend_count; i++)
        gpu->backends[i]->invalidate_code(gpu->backends[i]);
}

void wj_gpu_note_work(wj_gpu *gpu, uint64_t nanoseconds) {
    const uint64_t report_time = WJ_MILLISECOND / 2, lease_time = 16 * WJ_MILLISECOND;
    const wj_gpu_callbacks *callbacks = &gpu->config.callbacks;
    uint64_t before = atomic_fetch_add(&gpu->work_time, nanoseconds), after = before + nanoseconds;
    if (before / report_time != after / report_time && callbacks->worked)
        callbacks->worked(callbacks->context);
    uint64_t now = wj_now();
    if (now - gpu->leases_since > lease_time) {
        gpu->leases_since = now;
        wj_address_map_expire(gpu->config.memory);
    }
}
