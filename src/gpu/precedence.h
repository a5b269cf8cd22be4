// Hardware starts work within microseconds, and programs, RCCL among them, rely on that to order a
// brief kernel before what they send to another queue much later. Polling may find both at once, so
// the queue whose work came first has a head start. All of this needs the pool's lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct wj_queue wj_queue;

// Of the work that a queue has had since it was last idle.
typedef struct {
    uint64_t arrival; // Counts up on each GPU, and is 0 while the queue is idle.
    uint64_t packets; // Those that were found together.
    uint64_t head_start;
    bool begun;
} wj_precedence;

// The queue for which this one must wait before it takes its next packet, or NULL.
wj_queue *wj_queue_ahead_of(wj_queue *queue);

// After a turn that took `nanoseconds`.
void wj_spend_head_start(wj_queue *queue, uint64_t nanoseconds);

// For a queue that is waiting, perhaps for one that is behind it.
void wj_forfeit_head_start(wj_queue *queue);
