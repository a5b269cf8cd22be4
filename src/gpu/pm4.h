// PM4, the command processor's own packets. They come in a ring of their own, or in a buffer that
// an AQL vendor packet names. Each waits for those before it. All of this needs the pool's lock.
#pragma once

#include "gpu/queue.h"

// Runs what it can of a PM4 queue. Says whether anything started.
bool wj_pm4_poll(wj_queue *queue);

// Runs or resumes the buffer that an INDIRECT_BUFFER packet names. Says whether it is finished.
bool wj_pm4_run_buffer(wj_queue *queue, const uint32_t jump[4]);
