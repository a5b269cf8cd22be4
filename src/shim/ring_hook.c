// HIP and OpenCL ring a doorbell by storing to its signal. These stand in front of ROCr's functions
// and pass every call on. They tell the GPUs when each ring came, and wake them on hosts that
// refuse what gpu/doorbell.h needs, as containers do. A worker can find a packet before its ring,
// so taking a slot for one counts as a ring too.
#include "check/journal.h"
#include "check/streams/signals.h"
#include "check/streams/streams.h"
#include "driver/process.h"
#include "object/rocm.h"
#include "shim/pool_hook.h"
#include "shim/signal_hook.h"

// The start of amd_signal_t. An hsa_signal_t is its address, and is passed as that integer is.
typedef struct {
    int64_t kind; // Negative for a doorbell.
    uint64_t others[5];
    uint64_t queue;
} signal_record;

// The start of hsa_queue_t.
typedef struct {
    uint64_t type_and_features;
    const uint32_t (*packets)[16];
    uint64_t doorbell;
    uint32_t size;
} queue_record;

typedef void store_function(const signal_record *signal, int64_t value);
typedef uint64_t add_function(const void *queue, uint64_t count);

__attribute__((visibility("default"))) store_function hsa_signal_store_screlease;
__attribute__((visibility("default"))) store_function hsa_signal_store_relaxed;
__attribute__((visibility("default"))) add_function hsa_queue_add_write_index_screlease;

// A worker may have cleared the header already. A barrier has zeros where a workgroup's size is.
static bool is_dispatch(const queue_record *queue, uint64_t index) {
    return queue->packets[index % queue->size][1];
}

static void store(wj_rocm_import *function, const signal_record *signal, int64_t value) {
    store_function *real = wj_rocm_require(function);
    bool rings = signal && signal->kind < 0 && wj_process_peek();
    if (rings && wj_run_watches(WJ_CHECK_RACE) &&
        is_dispatch(wj_user_pointer(signal->queue), (uint64_t)value))
        wj_call_gives_work();
    if (rings)
        wj_gpu_ring(signal->queue);
    real(signal, value);
    if (rings)
        wj_hold_submitter();
}

void hsa_signal_store_screlease(const signal_record *signal, int64_t value) {
    static wj_rocm_import real = {.name = "hsa_signal_store_screlease"};
    store(&real, signal, value);
}

void hsa_signal_store_relaxed(const signal_record *signal, int64_t value) {
    static wj_rocm_import real = {.name = "hsa_signal_store_relaxed"};
    store(&real, signal, value);
}

uint64_t hsa_queue_add_write_index_screlease(const void *queue, uint64_t count) {
    static wj_rocm_import function = {.name = "hsa_queue_add_write_index_screlease"};
    add_function *real = wj_rocm_require(&function);
    uint64_t index = real(queue, count);
    if (wj_run_watches(WJ_ANY_CHECK)) {
        wj_past past = wj_call_submits();
        wj_note_packets((uintptr_t)queue, index, count, wj_take_mark(), &past);
    }
    if (wj_process_peek())
        wj_gpu_ring((uintptr_t)queue);
    return index;
}
