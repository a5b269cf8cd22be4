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
} wj_kernel_code;
