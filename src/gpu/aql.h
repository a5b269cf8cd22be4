// The packet processor of a compute queue. It runs under the pool's lock.
#pragma once

#include "gpu/packet.h"
#include "gpu/queue.h"

// Starts every packet that can start. Returns whether any did.
bool wj_aql_poll(wj_queue *queue);
