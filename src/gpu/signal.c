#include "gpu/signal.h"

#include "gpu/wait.h"
#include "util/util.h"

#define PROFILING_PROPERTY (1U << 3)

// amd_signal_t.
typedef struct {
    int64_t kind;
    _Atomic int64_t value;
    uint64_t mailbox;
    uint32_t event_id;
    uint32_t reserved;
    uint64_t start;
    uint64_t end;
} signal_record;

// Whom to tell of a change. It is read first, because the program may free a signal that changed.
typedef struct {
    _Atomic uint64_t *mailbox;
    uint32_t event_id;
} listener;

static void *access_words(wj_queue *queue, uint64_t address, size_t size, bool write,
                          const char *what) {
    if (address % sizeof(uint64_t) == 0)
        return wj_queue_access(queue, address, size, write, what);
    wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "%s is not aligned to 8 bytes", what);
    return NULL;
}

static signal_record *find(wj_queue *queue, uint64_t signal, bool write) {
    return access_words(queue, signal, sizeof(signal_record), write, "a packet's signal");
}

static listener listener_of(wj_queue *queue, const signal_record *record) {
    if (!record->mailbox)
        return (listener){0};
    return (listener){
        access_words(queue, record->mailbox, sizeof(uint64_t), true, "a signal's mailbox"),
        record->event_id};
}

static void announce(wj_queue *queue, uint64_t signal, listener whom) {
    wj_wake_waiters(signal);
    if (whom.mailbox) {
        const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
        *whom.mailbox = whom.event_id;
        callbacks->wake_event(callbacks->context, whom.event_id);
    }
}

bool wj_signal_load(wj_queue *queue, uint64_t signal, int64_t *value) {
    signal_record *record = find(queue, signal, false);
    if (record)
        *value = record->value;
    return record != NULL;
}

bool wj_signal_store(wj_queue *queue, uint64_t signal, int64_t value) {
    signal_record *record = signal ? find(queue, signal, true) : NULL;
    if (!record)
        return false;
    listener whom = listener_of(queue, record);
    record->value = value;
    announce(queue, signal, whom);
    return true;
}

void wj_signal_complete(wj_queue *queue, uint64_t signal, uint64_t start) {
    signal_record *record = signal ? find(queue, signal, true) : NULL;
    if (!record)
        return;
    if (queue->header && (queue->header->properties & PROFILING_PROPERTY)) {
        record->start = wj_gpu_ticks(queue->gpu, start);
        record->end = wj_gpu_ticks(queue->gpu, wj_now());
    }
    listener whom = listener_of(queue, record);
    record->value--;
    announce(queue, signal, whom);
}
