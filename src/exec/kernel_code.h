// The code that one launch runs.
#pragma once

#include "target/target.h"
#include "util/address_map.h"

typedef struct {
    wj_address_map *memory;
    wj_target target;
    uint32_t lanes;
    uint32_t gpu;
    uint64_t descriptor;
    uint64_t version; // No two loads of code at one address have the same.
    uint32_t workgroups[3];
    // The rest is only for the checks, and for showing variables.
    uint64_t entry;
    bool scales_stack;    // Its stack pointer counts the bytes of all lanes.
    bool keeps_registers; // Every one is in its place between any two instructions.
    bool follows_global;  // Its waves may have different caches, and meet with accesses in flight.
    uint64_t identity;    // Of its code object at its address. Other loads leave this as it is.
    const struct wj_host_stack *launched_by;
    const char *agent; // For what is no kernel, such as "a copy".
} wj_kernel_code;

// Where the functions that a wave is in will return to. Only the outermost are kept.
enum { WJ_MOST_CALLS = 32 };
typedef struct {
    uint32_t depth;
    uint64_t returns[WJ_MOST_CALLS];
    uint32_t stack_pointers[WJ_MOST_CALLS]; // At each call.
    const struct wj_wave *wave;             // NULL in a copy, or once it has moved on.
} wj_calls;
