#include "gpu/arrival.h"

#include "util/futex.h"
#include "util/thread.h"
#include "util/util.h"

#define LONGEST_LEAD (8 * WJ_MILLISECOND)
// A turn that seems longer has usually lost its core for a while.
#define LONGEST_TURN WJ_MILLISECOND
// A head start is counted in the ringer's CPU time. Code that has not run lately is slow, with its
// cache misses and page faults, so it gets a fraction of the time since the queue's last.
#define SHORTEST_HEAD_START (100 * WJ_MICROSECOND)
#define LONGEST_HEAD_START (750 * WJ_MICROSECOND)
#define HEAD_START_FRACTION 8
#define PATIENCE (WJ_SECOND / 2) // For a ringer that gets no core.
// A ringer that is found asleep once may only be waiting for the lock that the finder holds. One
// that polls for its result runs a little between all looks, and is found asleep again and again.
#define MOST_NAPS 3

void wj_arrival_look(wj_queue *queue, uint64_t time) {
    if (!queue->running &&
        atomic_load_explicit(queue->write_pointer, memory_order_relaxed) == queue->next)
        queue->arrival = (wj_arrival){0};
    else if (!queue->arrival.time)
        queue->arrival.time = time ? time : wj_now();
}

void wj_arrival_rang(wj_queue *queue) {
    wj_arrival *own = &queue->arrival;
    if (!own->time || queue->running || own->ringer.next_look ||
        pthread_getcpuclockid(pthread_self(), &own->ringer.clock) != 0)
        return;
    uint64_t length = (own->time - queue->last_head_start) / HEAD_START_FRACTION;
    length = WJ_MIN(WJ_MAX(length, SHORTEST_HEAD_START), LONGEST_HEAD_START);
    queue->last_head_start = own->time;
    own->ringer.id = gettid();
    own->ringer.used = wj_read_clock(own->ringer.clock);
    own->ringer.end = own->ringer.used + length;
    own->ringer.last_look = own->time;
    own->ringer.next_look = own->time + SHORTEST_HEAD_START;
}

// Looking at a thread takes system calls, so it is not done at every poll.
static bool ringer_needs_more(wj_arrival *own) {
    uint64_t now = wj_now();
    if (wj_pool_last_visit() >= own->time || now - own->time > PATIENCE)
        return false;
    if (now < own->ringer.next_look)
        return true;
    own->ringer.next_look = now + SHORTEST_HEAD_START / 2;
    uint64_t before = own->ringer.used, used = own->ringer.used = wj_read_clock(own->ringer.clock);
    if (used >= own->ringer.end)
        return false;
    bool has_mostly_run = used - before > (now - own->ringer.last_look) / 2;
    own->ringer.last_look = now;
    return has_mostly_run || wj_thread_wants_a_core(own->ringer.id) ||
           ++own->ringer.naps < MOST_NAPS;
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
        if (earlier->time && earlier->time < own->time && !other->paused && !other->is_suspended &&
            !other->stopped && earlier->ran < WJ_MIN(own->time - earlier->time, LONGEST_LEAD))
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
