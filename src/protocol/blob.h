// Compiled code, before it is given an address.
#pragma once

#include <stdint.h>

enum { WJ_CODE_ALIGNMENT = 64 };

typedef struct {
    uint8_t *bytes; // From malloc.
    uint32_t size;
    uint32_t entry;
} wj_blob;

// Names a request: a hash of its bytes and of the builds that would compile and run it.
typedef struct {
    uint64_t low;
    uint64_t high;
} wj_key;
