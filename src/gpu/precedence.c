#include "gpu/precedence.h"

#include "base/util.h"
#include "gpu/futex.h"
#include "gpu/queue.h"

#define HEAD_START (8 * WJ_MILLISECOND)
// A turn that seems longer has usually lost its core for a while.
#define LONGEST_TURN WJ_MILLISECOND

static uint64_t backlog(const wj_queue *queue) {
    uint64_t end = atomic_load_explicit(queue->write_pointer, memory_order_relaxed);
    return end > queue->next ? end - queue->next : 0;
}

static void note_arrivals(wj_gpu *gpu) {
    gpu->arrivals++;
    wj_queue *queue;
    LIST_FOREACH(queue, &gpu->queues, in_gpu) {
        if (queue->precedence.arrival || !backlog(queue))
            continue;
        queue->precedence = (wj_precedence){.arrival = gpu->arrivals};
        if (queue->kind == WJ_QUEUE_AQL) {
            queue->precedence.packets = backlog(queue);
            queue->precedence.head_start = HEAD_START;
        }
    }
}

// Of work that was found together, the longest run of packets probably began first.
static bool precedes(wj_precedence a, wj_precedence b) {
    return a.arrival < b.arrival || (a.arrival == b.arrival && a.packets > b.packets);
}

wj_queue *wj_queue_ahead_of(wj_queue *queue) {
    wj_precedence *own = &queue->precedence;
    if (!queue->running && !backlog(queue)) {
        *own = (wj_precedence){0};
        return NULL;
    }
    if (own->begun)
        return NULL;
    if (!own->arrival)
        note_arrivals(queue->gpu);
    wj_queue *other;
    LIST_FOREACH(other, &queue->gpu->queues, in_gpu) {
        if (other->precedence.head_start && !other->paused && !other->stopped &&
            precedes(other->precedence, *own))
            return other;
    }
    own->begun = true;
    return NULL;
}

void wj_spend_head_start(wj_queue *queue, uint64_t nanoseconds) {
    uint64_t *left = &queue->precedence.head_start;
    *left -= WJ_MIN(WJ_MIN(nanoseconds, LONGEST_TURN), *left);
}

void wj_forfeit_head_start(wj_queue *queue) {
    queue->precedence.head_start = 0;
}
