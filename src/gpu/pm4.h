// PM4, the command processor's own packets. They come in a ring of their own, or in a buffer that
// an AQL vendor packet names. Each waits for those before it. All of this needs the pool's lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct wj_queue;
enum { WJ_COMPUTE_REGISTERS = 0x100, WJ_DEEPEST_BUFFER = 2 };

typedef struct {
    uint32_t registers[WJ_COMPUTE_REGISTERS];
    unsigned depth;
    struct {
        uint64_t address;
        uint32_t left; // In dwords.
    } buffers[WJ_DEEPEST_BUFFER];
} wj_pm4;

// Runs what it can of a PM4 queue. Says whether anything started.
bool wj_pm4_poll(struct wj_queue *queue);

// Runs or resumes the buffer that an INDIRECT_BUFFER packet names. Says whether it is finished.
bool wj_pm4_run_buffer(struct wj_queue *queue, const uint32_t jump[4]);
