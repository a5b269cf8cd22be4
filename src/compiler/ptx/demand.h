// Finds which values of a kernel are needed, and in which form. It needs the kernel's traits.
//
// A scalar register that holds a mask has two forms: its bits, and each thread's own bit as a
// predicate. Compares make the second, logic keeps it, and EXEC uses it, so most masks never need a
// vote or a register:
//
//     vcc = BALLOT %1                   the predicate is %1
//     EXEC = AND EXEC vcc               one and.pred
//     STORE (LANE_BIT EXEC) ...         @predicate st
#pragma once

#include "ir/analysis/traits.h"

enum { WJ_NEEDS_BITS = 1, WJ_NEEDS_OWN_BIT = 2 };

typedef struct {
    uint8_t *by_definition;
    uint8_t **by_block; // By the dwords of its nodes.
} wj_demand;

// Whether a node compares a mask with 0, which it then does by a vote.
bool wj_tests_mask(const wj_kernel_block *block, const wj_traits *traits, const wj_node *node);

static inline bool wj_is_logic(const wj_node *node) {
    return node->op == WJ_OP_AND || node->op == WJ_OP_OR || node->op == WJ_OP_XOR;
}

wj_demand wj_find_demand(const wj_kernel_ir *kernel, const wj_kernel_traits *traits);
void wj_demand_free(wj_demand *demand, const wj_kernel_ir *kernel);
