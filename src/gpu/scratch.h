// A back end supplies private memory itself, which saves a round trip to the runtime. But on
// hardware it is VRAM, and may be refused. So when a launch would be short of it, the queue stops
// and asks ROCr, as firmware does. ROCr then trims its caches, draws on its reserve, or fails the
// queue, just as it would there. All of this needs the pool's lock.
#pragma once

#include "exec/launch.h"
#include "gpu/queue.h"

// Returns false if the launch has to be tried again later, or has failed the queue.
bool wj_scratch_secure(wj_queue *queue, const wj_launch *launch, uint32_t lanes,
                       uint32_t waves_in_workgroup);

void wj_scratch_kernel_ended(wj_queue *queue);

// ROCr refuses by pausing the queue.
void wj_scratch_queue_paused(wj_queue *queue);
