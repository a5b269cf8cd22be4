// How far the effect of a branch reaches. It needs a kernel's blocks and edges.
#pragma once

#include "ir/kernel/kernel.h"

typedef struct {
    uint32_t first, end;
} wj_block_range;

// The blocks that waves may run different numbers of times, once they have gone different ways at
// the end of this one. Waves that only go on to end do not count.
wj_block_range wj_region_of_branch(const wj_kernel_ir *kernel, uint32_t index);

// By block, whether one of its edges leaves a loop. The caller frees them.
bool *wj_find_loop_exits(const wj_kernel_ir *kernel);
