// The thread that compiles waiting jobs, the most rewarding first, as the budget allows.
#pragma once

#include "backend/cpu/jit/order.h"

#include <pthread.h>
#include <stdbool.h>

extern atomic_bool wj_service_awaits_work;
void wj_service_wake(void);

// Says that kernels are running, so that demand may be changing. It costs one load.
static inline void wj_service_notice_work(void) {
    if (atomic_load_explicit(&wj_service_awaits_work, memory_order_relaxed))
        wj_service_wake();
}

// The rest is for the service. This lock is over all its jobs.
extern pthread_mutex_t wj_service_lock;

typedef struct {
    uint64_t cpu_time;
    uint64_t wait_time;
} wj_job_cost;

// Takes a job off the queue and compiles it, with the lock dropped meanwhile. The job may be freed.
typedef wj_job_cost wj_job_compiler(wj_job *job);

// Call it once, before any job is added.
void wj_background_prepare(wj_job_compiler *compile);
// These three need the lock.
void wj_background_call(void);
void wj_background_add(wj_job *job);
void wj_background_remove(wj_job *job);
void wj_background_reset_after_fork(void);
