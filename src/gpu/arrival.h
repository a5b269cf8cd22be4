// Hardware starts on work as its doorbell rings, so a brief kernel is over before what another
// queue is given a little later. Programs rely on that: RCCL 5.4 clears its table of peers on one
// stream and fills it on another. A busy host may give the workers no time between the two. So an
// idle queue starts only when those of its GPU that rang earlier have had that time, are done, or
// wait for something.
//
// Nor does a ring cost a thread its core, so the calls that follow a launch come before the
// kernel's effects. PyTorch relies on that to raise a device assertion at the wait, and not at the
// launch. Here the worker that wakes may take that very core. So an idle queue also waits until its
// ringer has run a little further, has gone to sleep, or waits for the GPU.
//
// All of this needs the pool's lock.
#pragma once

#include "gpu/queue.h"

// Notes whether the queue is idle, and takes `time`, or with 0 the present, for that of new work.
void wj_arrival_look(wj_queue *queue, uint64_t time);

// After that look, on the thread that rings.
void wj_arrival_rang(wj_queue *queue);

// Whether the queue must leave its ringer more time.
bool wj_arrival_is_early(wj_queue *queue);

// The queue for which this one must wait before it takes its next packet, or NULL.
wj_queue *wj_queue_ahead_of(wj_queue *queue);

// After a turn that took `nanoseconds`.
void wj_arrival_ran(wj_queue *queue, uint64_t nanoseconds);

// For a queue that is waiting, perhaps for one that is behind it.
void wj_arrival_waits(wj_queue *queue);
