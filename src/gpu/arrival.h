// Hardware starts on work as its doorbell rings, so a brief kernel is over before what another
// queue is given a little later. Programs rely on that: RCCL 5.4 clears its table of peers on one
// stream and fills it on another. A busy host may give the workers no time between the two. So an
// idle queue starts only when those of its GPU that rang earlier have had that time, are done, or
// wait for something. All of this needs the pool's lock.
#pragma once

#include "gpu/queue.h"

// Notes whether the queue is idle, and takes `time`, or with 0 the present, for that of new work.
void wj_arrival_look(wj_queue *queue, uint64_t time);

// The queue for which this one must wait before it takes its next packet, or NULL.
wj_queue *wj_queue_ahead_of(wj_queue *queue);

// After a turn that took `nanoseconds`.
void wj_arrival_ran(wj_queue *queue, uint64_t nanoseconds);

// For a queue that is waiting, perhaps for one that is behind it.
void wj_arrival_waits(wj_queue *queue);
