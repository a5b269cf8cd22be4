// Makes and ends queues, and hands each ring to the packet processor of its kind.
#include "exec/debugging.h"
#include "gpu/aql.h"
#include "gpu/arrival.h"
#include "gpu/dispatch.h"
#include "gpu/gpu.h"
#include "gpu/pm4.h"
#include "gpu/scratch.h"
#include "gpu/sdma.h"
#include "gpu/streams.h"
#include "util/host_fault.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>

// A queue's ring and pointers may be host memory, which the program can unmap at any time.
typedef struct {
    wj_queue *queue;
    uint64_t time;
    bool is_rung; // By this thread.
    bool progress;
    uintptr_t lost;
} visit;

static bool explain_host_fault(void *context, uintptr_t host, bool write) {
    (void)write;
    visit *now = context;
    const wj_queue *queue = now->queue;
    now->lost = host;
    return host == (uintptr_t)queue->write_pointer || host == (uintptr_t)queue->read_pointer ||
           host - (uintptr_t)queue->ring < queue->ring_bytes;
}

// Without its write pointer a queue gets no work, as when Linux has evicted it.
static bool attempt(void (*work)(void *), visit now) {
    if (wj_attempt_run(&(wj_attempt){work, explain_host_fault, &now}))
        return now.progress;
    wj_queue *queue = now.queue;
    if (now.lost == (uintptr_t)queue->write_pointer) {
        wj_arrival_waits(queue);
        return false;
    }
    wj_queue_fail_access(queue, queue->ring_address, false,
                         "memory fault: the queue whose ring is at 0x%" PRIx64
                         " lies in host memory that has been unmapped or protected",
                         queue->ring_address);
    return true;
}

// Queues call on those that are ahead of them.
static bool poll_queue(wj_source *source);

static bool advance(wj_queue *queue) {
    bool progress = queue->asynchronous && wj_dispatch_poll_asynchronous(queue);
    if (queue->paused || queue->is_suspended || queue->stopped)
        return progress;
    wj_arrival_look(queue, 0);
    if (wj_arrival_is_early(queue))
        return progress;
    for (wj_queue *ahead; (ahead = wj_queue_ahead_of(queue));) {
        progress |= poll_queue(&ahead->source); // It may turn out to be blocked.
        if (wj_queue_ahead_of(queue) == ahead)
            return progress;
    }
    static bool (*const polls[])(wj_queue *queue) = {
        [WJ_QUEUE_AQL] = wj_aql_poll, [WJ_QUEUE_SDMA] = wj_sdma_poll, [WJ_QUEUE_PM4] = wj_pm4_poll};
    progress |= polls[queue->kind](queue);
    if (!queue->running)
        wj_arrival_waits(queue);
    wj_arrival_look(queue, 0);
    return progress;
}

static void poll_once(void *context) {
    visit *now = context;
    now->progress = advance(now->queue);
}

static bool poll_queue(wj_source *source) {
    return attempt(poll_once, (visit){.queue = (wj_queue *)source});
}

static void look_once(void *context) {
    const visit *now = context;
    wj_arrival_look(now->queue, now->time);
    if (now->is_rung)
        wj_arrival_rang(now->queue);
}

// Work on any other queue than the one that rings was there before, unannounced.
static void look_at_queue(wj_source *source, uint64_t ringing, uint64_t now, uint64_t last_look) {
    wj_queue *queue = (wj_queue *)source;
    bool rings = !ringing || queue->header_address == ringing;
    attempt(look_once,
            (visit){.queue = queue, .time = rings ? now : last_look, .is_rung = rings && ringing});
}

static bool set_ring(wj_queue *queue, uint64_t address, uint64_t bytes) {
    if (bytes < sizeof(wj_packet) || (bytes & (bytes - 1)) || address % sizeof(wj_packet))
        return false;
    // Only AQL packets are written back.
    uint8_t *ring = wj_address_map_translate(queue->gpu->config.memory, address, bytes,
                                             queue->kind == WJ_QUEUE_AQL);
    if (!ring)
        return false;
    queue->ring = ring;
    queue->ring_address = address;
    queue->ring_bytes = bytes;
    return true;
}

static void *find_pointer(wj_gpu *gpu, uint64_t address, bool write) {
    if (address % sizeof(uint64_t))
        return NULL;
    return wj_address_map_translate(gpu->config.memory, address, sizeof(uint64_t), write);
}

wj_queue *wj_queue_create(wj_gpu *gpu, const wj_queue_config *config) {
    wj_queue *queue = wj_allocate(1, sizeof *queue);
    queue->source = (wj_source){.poll = poll_queue, .look = look_at_queue};
    queue->gpu = gpu;
    queue->kind = config->kind;
    queue->config = *config;
    queue->exceptions = WJ_EXCEPTION(WJ_EC_QUEUE_NEW);
    queue->read_pointer = find_pointer(gpu, config->read_pointer, true);
    queue->write_pointer = find_pointer(gpu, config->write_pointer, false);
    if (!queue->read_pointer || !queue->write_pointer ||
        !set_ring(queue, config->ring, config->ring_bytes)) {
        free(queue);
        return NULL;
    }
    queue->next = *queue->read_pointer;
    TAILQ_INIT(&queue->dispatches);
    queue->header_address = config->ring;
    if (queue->kind == WJ_QUEUE_AQL) {
        queue->header_address = config->read_pointer - offsetof(wj_queue_header, read_index);
        queue->header = wj_address_map_translate(gpu->config.memory, queue->header_address,
                                                 sizeof *queue->header, false);
    }
    wj_pool_lock();
    LIST_INSERT_HEAD(&gpu->queues, queue, in_gpu);
    wj_watch_queue(queue);
    wj_pool_add_source(&queue->source);
    wj_pool_unlock();
    return queue;
}

bool wj_queue_update(wj_queue *queue, uint64_t ring, uint64_t ring_bytes, bool active) {
    wj_pool_lock();
    bool was_paused = queue->paused;
    queue->paused = true;
    // A transfer reads the ring without the lock.
    while (queue->kind == WJ_QUEUE_SDMA && queue->running)
        wj_pool_await_turn();
    bool valid = !active || set_ring(queue, ring, ring_bytes);
    queue->paused = valid ? !active : was_paused;
    if (!active && !was_paused)
        wj_scratch_queue_paused(queue);
    wj_pool_unlock();
    wj_pool_nudge();
    return valid;
}

void wj_queue_destroy(wj_queue *queue) {
    wj_pool_lock();
    while (queue->is_suspended)
        wj_pool_await_turn();
    queue->is_going = true;
    wj_queue_stop(queue);
    wj_queue_cancel_kernels(queue);
    while (queue->running)
        wj_pool_await_turn();
    LIST_REMOVE(queue, in_gpu);
    wj_unwatch_queue(queue);
    wj_pool_remove_source(&queue->source);
    wj_pool_unlock();
    free(queue);
}
