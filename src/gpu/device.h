// What this folder keeps for one GPU.
#pragma once

#include "engine/engine.h"
#include "gpu/gpu.h"

#include <sys/queue.h>

// What earlier launches taught about a kernel.
typedef struct {
    uint64_t descriptor;
    const char *name;        // In the loaded code object, or NULL until it is needed.
    uint64_t workgroup_time; // In nanoseconds, or 0 until it is known.
} wj_kernel_notes;

struct wj_gpu {
    wj_gpu_config config;
    wj_engine *engine;
    bool shuffles; // The schedule is random, by this seed.
    uint64_t seed;
    LIST_HEAD(, wj_queue) queues;
    _Atomic uint64_t work_time; // That kernels have run for, on all threads.
    wj_kernel_notes notes[256];
};

// These need the pool's lock. Notes are a cache: they last until the next call of either.
wj_kernel_notes *wj_gpu_notes(wj_gpu *gpu, uint64_t descriptor);
void wj_gpu_invalidate_code(wj_gpu *gpu);

// For a thread that has run kernels for a while, and does not hold the lock.
void wj_gpu_note_work(wj_gpu *gpu, uint64_t nanoseconds);
