// HIP and OpenCL ring a doorbell by storing to its signal. These stand in front of ROCr's functions
// and pass every call on. They tell the GPUs when each ring came, and wake them on hosts that
// refuse what gpu/doorbell.h needs, as containers do.
#include "driver/process.h"
#include "object/hsa_runtime.h"

// The start of amd_signal_t. An hsa_signal_t is its address, and is passed as that integer is.
typedef struct {
    int64_t kind; // Negative for a doorbell.
    uint64_t others[5];
    uint64_t queue;
} signal_record;

typedef void store_function(const signal_record *signal, int64_t value);

__attribute__((visibility("default"))) store_function hsa_signal_store_screlease;
__attribute__((visibility("default"))) store_function hsa_signal_store_relaxed;

static void store(wj_hsa_import *function, const signal_record *signal, int64_t value) {
    store_function *real = wj_hsa_require(function);
    if (signal && signal->kind < 0 && wj_process_peek())
        wj_gpu_ring(signal->queue);
    real(signal, value);
}

void hsa_signal_store_screlease(const signal_record *signal, int64_t value) {
    static wj_hsa_import real = {.name = "hsa_signal_store_screlease"};
    store(&real, signal, value);
}

void hsa_signal_store_relaxed(const signal_record *signal, int64_t value) {
    static wj_hsa_import real = {.name = "hsa_signal_store_relaxed"};
    store(&real, signal, value);
}
