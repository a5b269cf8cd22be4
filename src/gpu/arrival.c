#include "gpu/arrival.h"

#include "util/futex.h"
#include "util/thread.h"
#include "util/util.h"

#define LONGEST_LEAD (8 * WJ_MILLISECOND)
// A turn that seems longer has usually lost its core for a while.
#define LONGEST_TURN WJ_MILLISECOND
#define HEAD_START (100 * WJ_MICROSECOND) // Of the ringer's CPU time.
#define LONGEST_HEAD_START (WJ_SECOND / 2)

void wj_arrival_look(wj_queue *queue, uint64_t time) {
    if (!queue->running &&
        atomic_load_explicit(queue->write_pointer, memory_order_relaxed) == queue->next)
        queue->arrival = (wj_arrival){0};
    else if (!queue->arrival.time)
        queue->arrival.time = time ? time : wj_now();
}

void wj_arrival_rang(wj_queue *queue) {
    wj_arrival *own = &queue->arrival;
    if (!own->time || own->has_begun || own->ringer.next_look ||
        pthread_getcpuclockid(pthread_self(), &own->ringer.clock) != 0)
        return;
    own->ringer.id = gettid();
    own->ringer.cpu_time = wj_thread_time(own->ringer.clock);
    own->ringer.next_look = own->time + HEAD_START;
}

// Looking at a thread takes system calls, so it waits until the answer could have changed.
static bool ringer_needs_more(wj_arrival *own) {
    uint64_t now = wj_now();
    if (wj_pool_last_visit() >= own->time || now - own->time > LONGEST_HEAD_START)
        return false;
    if (now < own->ringer.next_look)
        return true;
    uint64_t used = wj_thread_time(own->ringer.clock) - own->ringer.cpu_time;
    own->ringer.next_look = now + HEAD_START - used;
    return used < HEAD_START && wj_thread_wants_a_core(own->ringer.id);
}

bool wj_arrival_is_early(wj_queue *queue) {
    wj_arrival *own = &queue->arrival;
    if (own->ringer.id && !ringer_needs_more(own))
        own->ringer.id = 0;
    return own->ringer.id;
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
