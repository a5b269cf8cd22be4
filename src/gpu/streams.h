// Tells the race check what a queue's packets can know of other queues' kernels. The emulator may
// start a packet long after it was submitted, and what happened in between does not order it.
// These need the pool's lock, and do nothing unless the run has the check.
#pragma once

#include "gpu/packet.h"
#include "gpu/queue.h"

void wj_stream_open(wj_queue *queue);
void wj_stream_close(wj_queue *queue);

// Call it before the packet's signal changes.
void wj_stream_retire(wj_queue *queue, const wj_packet *packet);
// The time, as check/race/order.h counts it, up to which the queue's next packet knows of others.
uint64_t wj_stream_horizon(wj_queue *queue);

// For a forked child, without the lock.
void wj_forget_streams(void);
