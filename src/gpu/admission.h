// What hardware asks of a launch before it starts any wave. This needs the pool's lock.
#pragma once

#include "gpu/queue.h"

// Returns how many of its workgroups the GPU can hold at once. That is 0 for a launch that has
// failed the queue, or that must be tried again later.
uint32_t wj_admit(wj_queue *queue, const wj_launch *launch);
