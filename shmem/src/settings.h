// What the environment says: the launcher's account of the job, and the user's settings.
#pragma once
#include "amd_limits.h"

#include <rocshmem/common.h>

struct wj_settings {
    int my_pe, n_pes;
    uint64_t job; // The same for all PEs of a job, and for no others.
    size_t heap_size;
    int start_seconds;
    uint32_t pool_sizes[WJ_POOLS];
};

// With no `attr`, the job is the launcher's, or this process alone.
bool wj_read_settings(const char *call, const rocshmem_init_attr_t *attr,
                      struct wj_settings *settings);
