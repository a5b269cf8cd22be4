// What the service keeps for one distinct request, shared by its two halves: service.c, which takes
// orders and fills them, and background.c, which decides what to compile next.
#pragma once

#include "backend/cpu/jit/order.h"
#include "protocol/blob.h"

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
    char *quick;
    size_t quick_size;
    LIST_ENTRY(wj_job) in_bucket;

    // While it waits.
    LIST_ENTRY(wj_job) in_queue;
    unsigned seen_demand; // The sum over its orders, which wraps.
    uint64_t demand;
    double heat; // Demand, of which the old counts less.
};
