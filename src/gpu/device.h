// What this folder keeps for one GPU.
#pragma once

#include "gpu/config.h"

#include <sys/queue.h>

struct wj_gpu {
    wj_gpu_config config;
    wj_backend *backends[WJ_MAX_BACKENDS];
    unsigned backend_count;
    size_t state_bytes; // The most that any of them keeps for a dispatch.
    LIST_HEAD(, wj_queue) queues;
    _Atomic uint64_t work_time;    // That kernels have run for, on all threads.
    _Atomic uint64_t leases_since; // By wj_now().
    struct {
        uint64_t descriptor;
        const char *symbol;
    } symbols[UINT8_MAX + 1];
};

// A timestamp for `now`, a value of wj_now().
uint64_t wj_gpu_ticks(const wj_gpu *gpu, uint64_t now);

// These need the pool's lock. The first is wj_kernel_symbol, with a cache.
const char *wj_gpu_kernel_symbol(wj_gpu *gpu, uint64_t descriptor);
void wj_gpu_invalidate_code(wj_gpu *gpu);

// For a thread that has run kernels for a while, and does not hold the lock.
void wj_gpu_note_work(wj_gpu *gpu, uint64_t nanoseconds);
