// Turns requests into executable code, from the disk cache or the compiler process. There is one
// service in a process, and any thread may call it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wj_job wj_job;

typedef struct {
    // Stays NULL until the code is ready, and for good if it cannot be made.
    _Atomic(void *) code;
    // How often the code has been wanted since it was asked for. The caller counts.
    atomic_uint demand;
    wj_job *job; // The service's.
} wj_order;

typedef struct {
    void *bytes; // From malloc; the service frees them. Equal bytes give equal code.
    size_t size;
    uint32_t instructions; // GPU instructions in it.
    const char *name;      // For perf and dumps. It is copied.
} wj_request;

// Returns at once. Cached code arrives soon; the rest is compiled when its demand justifies that.
void wj_service_order(wj_order *order, wj_request request);

// Returns when the code is ready. Ends the process with the cause if it cannot be made.
void wj_service_order_now(wj_order *order, wj_request request);

// Frees the code, or forgets the request. No thread may run the code any more.
void wj_service_cancel(wj_order *order);

// Counts GPU instructions that ran as compiled code, which earns time for more compiling.
void wj_service_credit(uint64_t instructions);

extern atomic_bool wj_service_awaits_work;
void wj_service_wake(void);

// Says that kernels are running, so that demand may be changing. It costs one load.
static inline void wj_service_notice_work(void) {
    if (atomic_load_explicit(&wj_service_awaits_work, memory_order_relaxed))
        wj_service_wake();
}

typedef enum { WJ_UNIT_COMPILED, WJ_UNIT_CACHED, WJ_UNIT_FAILED, WJ_UNIT_FATES } wj_unit_fate;

// For --stats.
extern struct wj_service_totals {
    _Atomic uint64_t units[WJ_UNIT_FATES], instructions[WJ_UNIT_FATES];
    _Atomic uint64_t compile_time;
} wj_service_totals;
