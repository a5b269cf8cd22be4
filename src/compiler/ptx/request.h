// What a kernel's PTX depends on, beside its code, and what a launch must then know of it.
#pragma once

#include "compiler/ptx/abi.h"
#include "exec/setup.h"

// It compares as bytes, so it starts as zeros.
typedef struct {
    // Without what the launch passes as parameters. `private_bytes` is only 0 or not, and the user
    // scalars hold only the descriptor of scratch.
    wj_setup setup;
    uint64_t lds_aperture, scratch_aperture;
    wj_target target;
    uint32_t lanes, vector_registers;
    uint32_t workgroup[3];
    uint32_t has_partial_workgroups, has_time_limit;
    uint32_t has_aliases; // Two of its pointers lead into the same memory.
    uint32_t compute_units;
    uint32_t shader_clock_hz, wall_clock_hz;
} wj_ptx_request;

// The code around a kernel's entry.
typedef struct {
    const uint32_t *words;           // At the entry.
    int64_t first, end;              // The offsets between which memory goes on.
    int64_t first_code, end_of_code; // Likewise the code object's instructions.
    // Rises in the program's order (docs/schedule.md).
    uint64_t (*position_of)(const void *context, int64_t offset);
    const void *context;
} wj_ptx_code;

// Accesses whose addresses are made from one of some pointers look first in that pointer's memory.
typedef struct {
    uint64_t origins;
    bool writes;
} wj_ptx_window;

typedef struct {
    wj_ptx_window windows[WJ_PTX_MOST_WINDOWS];
    unsigned window_count;
    uint16_t origins[64];    // Where each pointer lies in the parameters, by byte.
    uint32_t argument_bytes; // That it reads as parameters.
    uint32_t registers;      // That a thread may have, in the kernel and in what it calls.
    bool observes;           // It may look at the stores of a kernel that runs at the same time.
    bool releases;           // It orders its own stores only if WJ_PTX_IS_OBSERVED says so.
    bool may_wait;           // For other workgroups or kernels, or for the host.
} wj_ptx_needs;

static inline unsigned wj_ptx_waves(const wj_ptx_request *request) {
    const uint32_t *size = request->workgroup;
    return (size[0] * size[1] * size[2] - 1) / request->lanes + 1;
}
