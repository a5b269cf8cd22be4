// The program and the libraries that the host's loader has mapped.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path;     // As it was loaded. The program's is empty.
    uintptr_t bias;       // What the loader has added to its addresses.
    uintptr_t start, end; // Of the segment.
} wj_host_module;

// Unlike dladdr, it does not wait for a thread in dlopen, which may be waiting for this one.
bool wj_host_module_at(const void *address, wj_host_module *found);
