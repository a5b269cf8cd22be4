#include "ir/kernel/spills.h"

#include "util/util.h"

#include <stdlib.h>

// The place for the one lane in which a condition holds, or NULL.
static bool *lane_of(const wj_block *ir, wj_value condition, wj_own_addresses *own) {
    const wj_node *node = &ir->nodes[condition], *mask = &ir->nodes[node->arg[0]];
    bool is_one = node->op == WJ_OP_LANE_BIT && mask->op == WJ_OP_CONSTANT &&
                  __builtin_popcountll(mask->imm) == 1;
    return is_one ? &own->lanes[__builtin_ctzll(mask->imm)] : NULL;
}

static bool is_own(const wj_block *ir, const wj_node *node, const bool *values,
                   const wj_own_addresses *own) {
    const wj_node *second = &ir->nodes[node->arg[1]];
    bool all = true;
    switch (node->op) {
    case WJ_OP_PC:
    case WJ_OP_CONSTANT: return true;
    case WJ_OP_READ_LANE:
        return second->op == WJ_OP_CONSTANT && own->lanes[second->imm % ir->lanes];
    case WJ_OP_GET_SCALAR:
        for (uint64_t reg = node->imm; reg < node->imm + node->dwords; reg++)
            all &= reg < WJ_SREG_SHADOWS && own->scalars[reg];
        return all;
    default:
        for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++)
            all &= !node->arg[i] || values[node->arg[i]];
        return all && wj_op_kind_of(node->op) == WJ_KIND_INTEGER;
    }
}

bool wj_follow_addresses(const wj_block *ir, wj_own_addresses *own) {
    bool *values = wj_allocate(ir->node_count, sizeof *values);
    for (unsigned i = 1; i < ir->node_count; i++) {
        const wj_node *node = &ir->nodes[i];
        values[i] = is_own(ir, node, values, own);
        bool *lane = node->op == WJ_OP_SET_VECTOR ? lane_of(ir, node->arg[1], own) : NULL;
        if (lane)
            *lane = values[node->arg[0]];
        uint64_t end =
            node->op == WJ_OP_SET_SCALAR ? node->imm + ir->nodes[node->arg[0]].dwords : 0;
        for (uint64_t reg = node->imm; reg < WJ_MIN(end, WJ_SREG_SHADOWS); reg++)
            own->scalars[reg] = values[node->arg[0]];
    }
    bool leaves_by_own = values[ir->exit.value];
    free(values);
    return leaves_by_own;
}
