#include "gpu/queue.h"

#include "exec/debugging.h"
#include "gpu/signal.h"
#include "gpu/wait.h"
#include "util/log.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

_Static_assert(offsetof(wj_queue_header, properties) == 180, "amd_queue_t");
_Static_assert(offsetof(wj_queue_header, inactive_signal) == 192, "amd_queue_t");

static const struct {
    uint32_t error;
    unsigned code;
} exceptions_of_errors[] = {
    {WJ_QUEUE_BAD_DIMENSIONS, WJ_EC_BAD_DIMENSIONS},
    {WJ_QUEUE_BAD_LDS_SIZE, WJ_EC_BAD_LDS_SIZE},
    {WJ_QUEUE_BAD_CODE, WJ_EC_BAD_CODE},
    {WJ_QUEUE_BAD_PACKET, WJ_EC_BAD_PACKET},
    {WJ_QUEUE_BAD_WORKGROUP_SIZE, WJ_EC_BAD_WORKGROUP_SIZE},
    {WJ_QUEUE_OUT_OF_REGISTERS, WJ_EC_BAD_REGISTERS},
    {WJ_QUEUE_BAD_VENDOR_PACKET, WJ_EC_BAD_VENDOR_PACKET},
    {WJ_QUEUE_BAD_APERTURE, WJ_EC_APERTURE_VIOLATION},
    {WJ_QUEUE_ILLEGAL_INSTRUCTION, WJ_EC_ILLEGAL_INSTRUCTION},
    {WJ_QUEUE_TRAP, WJ_EC_WAVE_ABORT},
};

void wj_queue_cancel_kernels(wj_queue *queue) {
    wj_queued_dispatch *each;
    TAILQ_FOREACH(each, &queue->dispatches, link) {
        if (wj_debugging.halts && !queue->is_going && each->backend->hold) {
            each->backend->hold(&each->dispatch, true);
        } else if (!each->is_cancelled) {
            each->is_cancelled = true;
            each->backend->cancel(&each->dispatch);
        }
    }
}

bool wj_queue_stop(wj_queue *queue) {
    if (atomic_exchange(&queue->stopped, true))
        return false;
    if (queue->kind != WJ_QUEUE_SDMA) // A launch may have been waiting to be ready.
        queue->source.works_elsewhere = queue->asynchronous;
    wj_queue_cancel_kernels(queue);
    return true;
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

static bool raise_exception(wj_queue *queue, uint32_t error) {
    const wj_gpu_config *gpu = &queue->gpu->config;
    const wj_save_area_header *area =
        queue->config.raises_exceptions
            ? wj_address_map_translate(gpu->memory, queue->config.save_area, sizeof *area, false)
            : NULL;
    _Atomic uint64_t *word =
        area && area->error_word % sizeof *word == 0
            ? wj_address_map_translate(gpu->memory, area->error_word, sizeof *word, true)
            : NULL;
    if (!word)
        return false;
    for (size_t i = 0; i < WJ_COUNT(exceptions_of_errors); i++)
        if (exceptions_of_errors[i].error == error)
            *word = WJ_EXCEPTION(exceptions_of_errors[i].code);
    wj_wake_all_waiters();
    gpu->callbacks.wake_event(gpu->callbacks.context, area->error_event);
    return true;
}

// Mutual recursion with gpu/signal.c: a failure is raised through a signal, and a bad signal is a
// failure. The queue has stopped by then, so the second ends at once.
void wj_queue_fail(wj_queue *queue, uint32_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bool first = stop(queue, format, arguments);
    va_end(arguments);
    if (!first || raise_exception(queue, error))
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

bool wj_queue_find(wj_queue *queue, uint64_t address, bool write, wj_memory_use use,
                   const char *what, wj_region *region) {
    bool mapped = wj_address_map_find_afresh(queue->gpu->config.memory, address, use, region);
    if (mapped && (region->writable || !write))
        return true;
    blame(queue, address, mapped, what);
    return false;
}

void *wj_queue_access(wj_queue *queue, uint64_t address, uint64_t size, bool write,
                      const char *what) {
    wj_region region;
    if (!wj_queue_find(queue, address, write, WJ_FOR_GOOD, what, &region))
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
