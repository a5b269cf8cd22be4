// What a debugger does to queues, which it knows by their ids. One thread at a time may call these.
// A suspended queue starts nothing, its waves are in its save area, and it cannot be destroyed.
#pragma once

#include "gpu/config.h"

// It may change the exceptions that a queue has raised.
typedef void wj_queue_visitor(void *context, const wj_queue_config *queue, uint64_t *exceptions);
void wj_visit_queues(wj_gpu *gpu, wj_queue_visitor *visit, void *context);

// These give 0, ENOENT if the GPU has no such queue, or EIO.
int wj_suspend_queue(wj_gpu *gpu, uint32_t id, uint64_t cleared_exceptions);
int wj_resume_queue(wj_gpu *gpu, uint32_t id);
// The queue fails, as it would have with no debugger.
int wj_pass_exception_on(wj_gpu *gpu, uint32_t id);

// For when a debugger has gone. Every queue and wave goes on, at full speed unless it `steps`.
void wj_free_queues(wj_gpu *gpu);
