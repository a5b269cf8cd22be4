// Tells the race check what a queue's packets can know of other queues' kernels. The emulator may
// start a packet long after it was submitted, and what happened in between does not order it.
// These need the pool's lock, and do nothing unless the run has the check.
#pragma once

#include "gpu/packet.h"

#include <stdint.h>
#include <sys/queue.h>

struct wj_queue;
enum { WJ_SUBMISSIONS = 16 };

typedef struct wj_stream {
    struct wj_queue *queue; // NULL until it is open.
    LIST_ENTRY(wj_stream) link;
    uint64_t waited_until; // When its last barrier packet ended.
    unsigned count;
    struct {
        uint64_t end, time; // The packets below `end` had been submitted by then.
    } submissions[WJ_SUBMISSIONS];
} wj_stream;

void wj_stream_open(struct wj_queue *queue);
void wj_stream_close(struct wj_queue *queue);

// Call it before the packet's signal changes.
void wj_stream_retire(struct wj_queue *queue, const wj_packet *packet);
// The time, as check/order.h counts it, up to which the queue's next packet knows of others.
uint64_t wj_stream_horizon(struct wj_queue *queue);

// For a forked child, without the lock.
void wj_forget_streams(void);
