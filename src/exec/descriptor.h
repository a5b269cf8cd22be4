// The kernel descriptor, as LLVM's AMDGPUUsage lays it out. descriptor.c accounts for each field.
#pragma once

#include "target/target.h"

#include <stdint.h>

typedef struct {
    uint32_t lds_bytes;
    uint32_t private_bytes;
    uint32_t argument_bytes;
    uint32_t reserved;
    int64_t entry_offset;
    uint32_t reserved_more[5];
    uint32_t resources3;
    uint32_t resources1;
    uint32_t resources2;
    uint16_t properties;
    uint16_t preload;
    uint32_t reserved_last;
} wj_descriptor;
_Static_assert(sizeof(wj_descriptor) == 64, "the size that code objects give it");

enum { WJ_PROPERTY_WAVE32 = 1 << 10, WJ_MAX_USER_SCALARS = 16 };

enum { // In `resources2`.
    WJ_ENABLE_PRIVATE_SEGMENT = 1 << 0,
    WJ_ENABLE_WORKGROUP_X = 1 << 7,
    WJ_ENABLE_WORKGROUP_Y = 1 << 8,
    WJ_ENABLE_WORKGROUP_Z = 1 << 9,
    WJ_ENABLE_WORKGROUP_INFO = 1 << 10,
};

// Names the field that is invalid or not emulated, or returns NULL.
const char *wj_descriptor_problem(const wj_descriptor *d, uint64_t address, wj_target target);
