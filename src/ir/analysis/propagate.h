// Gives each definition of a kernel its place in the lattice. It needs the kernel in SSA form, and
// what the launch puts in its registers.
//
// It starts by assuming the best of each phi, and goes round the blocks until nothing gets worse,
// as sparse constant propagation does:
//
//     d1 = 4 * the id         CONSTANT  0; 4, 8, ...
//     d2 = phi of d1 and d3   CONSTANT  0; 4, 8, ...   and then   WAVE  ?; 4, 8, ...
//     d3 = d2 + 1024          CONSTANT  1024; 4, ...   and then   WAVE  ?; 4, 8, ...
//
// A write of a vector register counts only where EXEC is proved to be full.
#pragma once

#include "ir/analysis/lattice.h"
#include "ir/kernel/kernel.h"

// What every workgroup of a launch starts with, if all its waves are full.
typedef struct {
    uint64_t pc;
    uint32_t mode;
    unsigned lanes, items;
    wj_registers launch_scalars, workgroup_scalars;
    unsigned arguments; // The first of the two scalar registers that point to them, or UINT8_MAX.
    unsigned id_rows;
    const uint32_t *ids; // For each wave, the lanes of its first vector registers.
} wj_launch_facts;

// By definition. The caller frees them.
wj_fact *wj_propagate(const wj_kernel_ir *kernel, const wj_launch_facts *launch);

// By the dwords of a block's nodes, from those of the definitions. The caller frees them.
wj_fact *wj_facts_in_block(const wj_kernel_ir *kernel, const wj_launch_facts *launch,
                           wj_fact *by_definition, const wj_kernel_block *block);
