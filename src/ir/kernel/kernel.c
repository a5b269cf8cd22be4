#include "ir/kernel/kernel.h"

#include <stdlib.h>

const wj_kernel_block *wj_kernel_block_at(const wj_kernel_ir *kernel, wj_place place) {
    for (unsigned i = 1; i < kernel->block_count; i++)
        if (wj_same_place(kernel->blocks[i].place, place))
            return &kernel->blocks[i];
    return NULL;
}

void wj_kernel_ir_free(wj_kernel_ir *kernel) {
    for (wj_kernel_block *block = kernel->blocks; kernel->block_count;
         kernel->block_count--, block++) {
        if (block->owns_ir)
            wj_block_free(&block->ir);
        free(block->predecessors.blocks);
        free(block->successors.blocks);
        free(block->first_dword);
        free(block->defs);
        free(block->at_start);
    }
    free(kernel->blocks);
    free(kernel->definitions);
    free(kernel->operands);
    *kernel = (wj_kernel_ir){0};
}
