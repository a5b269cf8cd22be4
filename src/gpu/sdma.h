// The copy engine.
#pragma once

#include "gpu/queue.h"

// Gives the pool a task when the queue can move. Returns whether it did. It needs the pool's lock.
bool wj_sdma_poll(wj_queue *queue);
