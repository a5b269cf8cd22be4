// What the service keeps for one distinct request, shared by its two halves: service.c, which takes
// orders and fills them, and background.c, which decides what to compile next.
#pragma once

#include "engine/service/blob.h"
#include "engine/service/service.h"

#include <pthread.h>
#include <sys/queue.h>

typedef enum { WJ_JOB_BUSY, WJ_JOB_WAITING, WJ_JOB_READY, WJ_JOB_FAILED } wj_job_state;

struct wj_job {
    wj_key key;
    wj_job_state state; // The thread that makes a job busy may use its request without the lock.
    unsigned generation;
    wj_request request;
    wj_order **orders;
    unsigned order_count;
    unsigned attempts;
    unsigned deaths; // Of a compiler that had this request.
    char *problem;
    char *memory;
    wj_blob placed; // With no bytes.
    LIST_ENTRY(wj_job) in_bucket;

    // While it waits.
    LIST_ENTRY(wj_job) in_queue;
    unsigned seen_demand; // The sum over its orders, which wraps.
    uint64_t runs;
    double heat; // Runs, of which the old count less.
};

extern pthread_mutex_t wj_service_lock;

typedef struct {
    uint64_t cpu_time;
    uint64_t wait_time;
} wj_job_cost;

// All of these need the lock.

// Compiles a waiting job, with the lock dropped meanwhile. The job may be freed.
wj_job_cost wj_job_compile(wj_job *job);

void wj_background_add(wj_job *job);
void wj_background_remove(wj_job *job);
void wj_background_reset_after_fork(void);
