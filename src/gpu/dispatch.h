// A queue's side of a running kernel. It admits the launch, hands it to a back end, and then
// completes the packet or reports the fault. All of this needs the pool's lock.
#pragma once

#include "gpu/queue.h"

// Returns false for a launch that fails the queue, or that must be tried again later. `complete`
// is optional. It is called once the kernel has left the queue, unless the queue has stopped.
bool wj_dispatch_start(wj_queue *queue, const wj_launch *launch, wj_packet *slot,
                       void (*complete)(const wj_queued_dispatch *ended));

// Whether all its workgroups have.
bool wj_dispatch_has_started(wj_queued_dispatch *queued);

// Polls the queue's kernels that run outside the pool. Returns whether any has ended.
bool wj_dispatch_poll_asynchronous(wj_queue *queue);
