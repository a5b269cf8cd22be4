#include "gpu/queue.h"

#include "base/log.h"
#include "base/util.h"
#include "gpu/aql.h"
#include "gpu/dispatch.h"
#include "gpu/sdma.h"
#include "gpu/signal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(offsetof(wj_queue_header, properties) == 180, "amd_queue_t");
_Static_assert(offsetof(wj_queue_header, inactive_signal) == 192, "amd_queue_t");

// NOLINTNEXTLINE(misc-no-recursion): to queues that are further ahead each time.
static bool poll_queue(wj_source *source) {
    wj_queue *queue = (wj_queue *)source;
    bool progress = queue->asynchronous && wj_dispatch_poll_asynchronous(queue);
    if (queue->paused || queue->stopped)
        return progress;
    wj_arrival_look(queue, 0);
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

// Work on any other queue than the one that rings was there before, unannounced.
static void look_at_queue(wj_source *source, uint64_t ringing, uint64_t now, uint64_t last_look) {
    wj_queue *queue = (wj_queue *)source;
    wj_arrival_look(queue, !ringing || queue->header_address == ringing ? now : last_look);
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
    wj_stream_open(queue);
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

bool wj_queue_stop(wj_queue *queue) {
    if (atomic_exchange(&queue->stopped, true))
        return false;
    wj_queued_dispatch *each;
    TAILQ_FOREACH(each, &queue->dispatches, link) {
        each->backend->cancel(&each->dispatch);
    }
    return true;
}

void wj_queue_destroy(wj_queue *queue) {
    wj_pool_lock();
    wj_queue_stop(queue);
    while (queue->running)
        wj_pool_await_turn();
    LIST_REMOVE(queue, in_gpu);
    wj_stream_close(queue);
    wj_pool_remove_source(&queue->source);
    wj_pool_unlock();
    free(queue);
}

__attribute__((format(printf, 2, 0))) static bool stop(wj_queue *queue, const char *format,
                                                       va_list arguments) {
    if (!wj_queue_stop(queue))
        return false;
    char message[WJ_LONGEST_FAILURE];
    vsnprintf(message, sizeof message, format, arguments);
    wj_log("GPU %" PRIu32 ": %s", queue->gpu->config.index, message);
    return true;
}

void wj_queue_fail(wj_queue *queue, uint32_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool first = stop(queue, format, arguments);
    va_end(arguments);
    if (!first)
        return;
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    if (!queue->header || !wj_signal_store(queue, queue->header->inactive_signal, error))
        callbacks->hang(callbacks->context);
}

void wj_queue_fail_access(wj_queue *queue, uint64_t address, bool read_only, const char *format,
                          ...) {
    va_list arguments;
    va_start(arguments, format);
    bool first = stop(queue, format, arguments);
    va_end(arguments);
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    if (first)
        callbacks->memory_fault(callbacks->context, address, read_only);
}

static void blame(wj_queue *queue, uint64_t address, bool read_only, const char *what) {
    wj_queue_fail_access(queue, address, read_only,
                         "memory fault: %s is at address 0x%" PRIx64 ", which is %s", what, address,
                         read_only ? "read-only" : "not mapped for this GPU");
}

bool wj_queue_find(wj_queue *queue, uint64_t address, bool write, const char *what,
                   wj_region *region) {
    bool mapped = wj_address_map_find_afresh(queue->gpu->config.memory, address, region);
    if (mapped && (region->writable || !write))
        return true;
    blame(queue, address, mapped, what);
    return false;
}

void *wj_queue_access(wj_queue *queue, uint64_t address, uint64_t size, bool write,
                      const char *what) {
    wj_region region;
    if (!wj_queue_find(queue, address, write, what, &region))
        return NULL;
    if (size <= region.size - (address - region.base))
        return region.host + (address - region.base);
    blame(queue, region.base + region.size, false, what);
    return NULL;
}

bool wj_queue_compare(wj_queue *queue, unsigned function, uint32_t value, uint32_t reference) {
    switch (function) {
    case 0: return true;
    case 1: return value < reference;
    case 2: return value <= reference;
    case 3: return value == reference;
    case 4: return value != reference;
    case 5: return value >= reference;
    case 6: return value > reference;
    default: wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "unknown poll function 7"); return false;
    }
}
