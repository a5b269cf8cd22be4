// Finds which scalar registers a block keeps once for a whole workgroup, and which each wave has
// its own of. It needs the nodes' `shared` bits.
//
//     @1 = GET_SCALAR #4          a shared read, from the first wave
//     SET_SCALAR (@1 >> 1) #4     a shared write, which in a loop only the first wave needs
//     SET_SCALAR (BALLOT ...) #6  each wave's own
#pragma once

#include "ir/registers.h"

typedef struct {
    wj_registers shared_reads; // Apart from a loop's state.
    wj_registers own_writes;   // And shared writes that have to stay in order with them.
    wj_registers leaders;      // Written for all, and never read by a wave for itself.
} wj_sharing;

wj_sharing wj_sharing_of(const wj_block *block);

// Of a SET_SCALAR.
static inline bool wj_writes_shared(const wj_block *block, const wj_node *write,
                                    const wj_registers *own_writes) {
    const wj_node *value = &block->nodes[write->arg[0]];
    return value->shared && !wj_registers_any(own_writes, (unsigned)write->imm, value->dwords);
}

// Whether the other waves can do without a shared write for now. A loop gives its `leaders`.
static inline bool wj_stays_with_leader(const wj_node *write, const wj_registers *leaders) {
    return wj_is_loop_state((unsigned)write->imm) ||
           wj_registers_any(leaders, (unsigned)write->imm, 1);
}
