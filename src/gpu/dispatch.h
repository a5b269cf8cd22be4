// A queue's side of a running kernel. It admits the launch, hands it to a back end, and then
// completes the packet or reports the fault. All of this needs the pool's lock.
#pragma once

#include "check/records.h"
#include "exec/backend.h"
#include "gpu/packet.h"
#include "gpu/queue.h"

typedef struct wj_queued_dispatch {
    wj_dispatch dispatch;
    wj_backend *backend;
    wj_queue *queue;
    TAILQ_ENTRY(wj_queued_dispatch) link;
    wj_packet *slot;
    void (*complete)(const struct wj_queued_dispatch *ended);
    wj_span_record *span;
    uint64_t ran; // At the last poll.
    max_align_t state[];
} wj_queued_dispatch;

// Returns false for a launch that fails the queue, or that must be tried again later. `complete`
// is optional. It is called once the kernel has left the queue, unless the queue has stopped.
bool wj_dispatch_start(wj_queue *queue, const wj_launch *launch, wj_packet *slot,
                       void (*complete)(const wj_queued_dispatch *ended));

// Whether all its workgroups have.
bool wj_dispatch_has_started(wj_queued_dispatch *queued);

// Polls the queue's kernels that run outside the pool. Returns whether any has ended.
bool wj_dispatch_poll_asynchronous(wj_queue *queue);
