// The hazard check's part that the code alone decides. A kernel is read once, before it first runs.
// If nothing in it is suspect, it then runs as if unchecked. Otherwise each block says that it has
// run, so that only what a wave really does is reported.
#pragma once

#include "check/findings.h"
#include "exec/launch.h"

// Also true if it jumps through a register, since what it finds there cannot be read beforehand.
bool wj_may_have_hazards(const wj_kernel_info *kernel, uint64_t entry);

// The suspects of the last blocks that a wave has run. It starts as zeros.
enum { WJ_TRAIL_BLOCKS = 4 };
typedef struct {
    const struct wj_suspects *blocks[WJ_TRAIL_BLOCKS];
} wj_trail;

// `wave` has the address of the block.
void wj_check_block_for_hazards(const wj_kernel_info *kernel, wj_trail *trail, wj_side wave,
                                uint32_t bytes);
