// What a caller hands to the service, and where the code arrives.
#pragma once

#include "exec/request.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wj_job wj_job;

typedef struct {
    // Stays NULL until the code is ready, and for good if it cannot be made. LLVM's code later
    // takes the place of quick code, which stays valid.
    _Atomic(void *) code;
    // What the quick code has counted.
    atomic_uint demand;
    wj_job *job; // The service's.
} wj_order;

typedef struct {
    void *bytes; // From malloc; the service frees them. Equal bytes give equal code.
    size_t size;
    uint32_t instructions; // GPU instructions in it.
    const char *name;      // For perf and dumps. It is copied.
    const wj_unit *unit;   // For quick code, during the call. It may be NULL.
} wj_request;
