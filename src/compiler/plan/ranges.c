// Finds the per-lane nodes that matter only within a range of work-items, so that their stages can
// skip the rest. It needs the nodes' roles.
//
//     @1 = ITEM_RANGE 0, 16
//     %2 = LOAD ...                       has range @1, like its only user
//     STORE (LANE_BIT @1) ... %2          has range @1, from its mask
#include "compiler/plan/plan.h"
#include "util/util.h"

#include <stdlib.h>

enum { EVERYWHERE = UINT16_MAX };

// One whose bounds are not constant counts as a wave long.
static uint64_t length_of(const wj_block *block, wj_value range) {
    const wj_node *first = &block->nodes[block->nodes[range].arg[0]];
    const wj_node *end = &block->nodes[block->nodes[range].arg[1]];
    if (!range)
        return UINT64_MAX;
    return first->op == WJ_OP_CONSTANT && end->op == WJ_OP_CONSTANT ? end->imm - first->imm
                                                                    : block->lanes;
}

// For each mask and condition, a range that it lies within.
static wj_value *find_bounds(const wj_block *block) {
    wj_value *bounds = wj_allocate(block->node_count, sizeof *bounds);
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        wj_value a = bounds[node->arg[0]], b = bounds[node->arg[1]];
        if (node->op == WJ_OP_ITEM_RANGE && node->imm)
            bounds[i] = (wj_value)i;
        else if (node->op == WJ_OP_LANE_BIT || node->op == WJ_OP_BALLOT)
            bounds[i] = a;
        else if (node->op == WJ_OP_AND && (node->uniform || !node->dwords))
            bounds[i] = a && length_of(block, a) <= length_of(block, b) ? a : b;
    }
    return bounds;
}

static bool is_lanewise(const wj_node *node) {
    wj_op_kind kind = wj_op_kind_of(node->op);
    return !node->uniform && (kind == WJ_KIND_INTEGER || kind == WJ_KIND_FLOAT ||
                              node->op == WJ_OP_SET_VECTOR || wj_op_accesses(node->op));
}

static bool has_whole_waves(const wj_block *block, wj_value range) {
    bool whole = range && range != EVERYWHERE;
    for (unsigned i = 0; whole && i < 2; i++) {
        const wj_node *bound = &block->nodes[block->nodes[range].arg[i]];
        whole = bound->op == WJ_OP_CONSTANT && bound->imm % block->lanes == 0;
    }
    return whole;
}

static wj_value range_of(const wj_block *block, const wj_node *node, wj_value own_bound,
                         const wj_value *bounds, wj_value needed) {
    if (node->uniform)
        return WJ_NONE;
    if (node->op == WJ_OP_SET_VECTOR)
        return bounds[node->arg[1]];
    if (wj_op_accesses(node->op) && !(node->op == WJ_OP_LOAD && wj_is_direct(node)))
        return bounds[node->arg[WJ_ARG_MASK]];
    if (node->op == WJ_OP_GATHER_LANES)
        return has_whole_waves(block, needed) ? needed : WJ_NONE;
    // A condition that is kept is false in the lanes that its stage skips.
    return needed == EVERYWHERE ? own_bound : needed;
}

void wj_plan_ranges(wj_plan *plan) {
    const wj_block *block = plan->block;
    wj_value *bounds = find_bounds(block);
    wj_value *needed = wj_allocate(block->node_count, sizeof *needed);
    wj_value bracket = WJ_NONE; // Its end.
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        wj_value range = bracket && !node->uniform
                             ? plan->nodes[bracket].range
                             : range_of(block, node, bounds[i], bounds, needed[i]);
        plan->nodes[i].range = range;
        if (node->op == WJ_OP_RARE_END || node->op == WJ_OP_RARE_BEGIN)
            bracket = node->op == WJ_OP_RARE_END ? (wj_value)i : WJ_NONE;
        wj_value passed =
            range && (is_lanewise(node) || node->op == WJ_OP_GATHER_LANES) ? range : EVERYWHERE;
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
            wj_value *theirs = &needed[node->arg[a]];
            // A call reads all of its mask.
            bool is_whole =
                plan->nodes[i].role == WJ_ROLE_CALL && !block->nodes[node->arg[a]].dwords;
            *theirs = is_whole || (*theirs && *theirs != passed) ? EVERYWHERE : passed;
        }
        if (plan->nodes[i].direct)
            needed[block->nodes[plan->nodes[i].direct].arg[1]] = EVERYWHERE;
    }
    free(needed);
    free(bounds);
}

bool wj_holds_in_stage(const wj_plan *plan, const wj_stage *stage, wj_value condition) {
    const wj_node *node = &plan->block->nodes[condition];
    return wj_always_holds(node) || (node->op == WJ_OP_LANE_BIT && node->arg[0] == stage->range &&
                                     has_whole_waves(plan->block, stage->range));
}
