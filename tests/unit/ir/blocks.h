// What the IR's tests share.
#pragma once

#include "ir/builder.h"
#include "util/util.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static inline wj_block finish(wj_builder *ir) {
    return wj_ir_finish(ir, (wj_exit){.kind = WJ_EXIT_END}, 4);
}

static inline unsigned count_of(const wj_block *block, wj_op op) {
    unsigned count = 0;
    for (unsigned i = 1; i < block->node_count; i++)
        count += block->nodes[i].op == op;
    return count;
}

static inline uint32_t next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*seed >> 32);
}
