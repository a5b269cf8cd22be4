#include "gpu/arrival.h"

#include "util/futex.h"
#include "util/util.h"

#define LONGEST_LEAD (8 * WJ_MILLISECOND)
// A turn that seems longer has usually lost its core for a while.
#define LONGEST_TURN WJ_MILLISECOND

void wj_arrival_look(wj_queue *queue, uint64_t time) {
    if (!queue->running &&
        atomic_load_explicit(queue->write_pointer, memory_order_relaxed) == queue->next)
        queue->arrival = (wj_arrival){0};
    else if (!queue->arrival.time)
        queue->arrival.time = time ? time : wj_now();
}

wj_queue *wj_queue_ahead_of(wj_queue *queue) {
    wj_arrival *own = &queue->arrival;
    if (!own->time || own->has_begun)
        return NULL;
    wj_queue *other;
    LIST_FOREACH(other, &queue->gpu->queues, in_gpu) {
        const wj_arrival *earlier = &other->arrival;
        if (earlier->time && earlier->time < own->time && !other->paused && !other->stopped &&
            earlier->ran < WJ_MIN(own->time - earlier->time, LONGEST_LEAD))
            return other;
    }
    own->has_begun = true;
    return NULL;
}

void wj_arrival_ran(wj_queue *queue, uint64_t nanoseconds) {
    queue->arrival.ran += WJ_MIN(nanoseconds, LONGEST_TURN);
}

void wj_arrival_waits(wj_queue *queue) {
    queue->arrival.ran = LONGEST_LEAD;
}
