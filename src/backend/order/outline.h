// The blocks and branches of one function, found by decoding alone. That is many times cheaper than
// lifting, so it suits a kernel of any size, of which little may run. A call is stepped over.
#pragma once

#include "exec/kernel_code.h"

typedef struct {
    uint64_t start, end;
    unsigned next[2], next_count;
} wj_outline_block;

typedef struct {
    wj_outline_block *blocks; // By address. There is at least one.
    unsigned count, entry;
    uint64_t *callees; // Those whose addresses stand in the code just before the call.
    unsigned callee_count;
} wj_outline;

wj_outline wj_outline_function(const wj_kernel_code *kernel, uint64_t entry);
void wj_outline_free(wj_outline *function);
