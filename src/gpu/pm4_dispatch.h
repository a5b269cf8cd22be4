// Launches the kernel that a PM4 queue's registers describe.
#pragma once

#include "gpu/queue.h"

// Returns false if that has failed the queue.
bool wj_pm4_dispatch(wj_queue *queue, const uint32_t size[3], uint32_t initiator);
