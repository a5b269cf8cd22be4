// Reads buffer descriptors.
#pragma once

#include "exec/step.h"

// A buffer descriptor, with the instruction's scalar offset applied.
typedef struct {
    uint64_t base;
    uint64_t records; // An access is in range if its index is below this...
    uint64_t limit;   // ...and it ends at this offset or before.
    uint32_t stride;
    uint32_t interleave; // Records that share a run of elements, or 0 without swizzling.
    uint32_t element;    // In bytes.
    uint32_t format_word;
    bool limits_place; // The limit applies to the offset after swizzling.
    bool adds_lane;
} wj_buffer;

// Returning one would copy it in wider pieces than it was just written in, which stalls the host.
void wj_read_buffer(wj_wave *wave, const wj_step *step, wj_buffer *buffer);
