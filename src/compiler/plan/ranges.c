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

bool wj_fixed_items(const wj_block *block, wj_value range, wj_items *items) {
    if (!range || range == EVERYWHERE)
        return false;
    const wj_node *first = &block->nodes[block->nodes[range].arg[0]];
    const wj_node *end = &block->nodes[block->nodes[range].arg[1]];
    *items = (wj_items){(unsigned)first->imm, (unsigned)end->imm};
    return first->op == WJ_OP_CONSTANT && end->op == WJ_OP_CONSTANT;
}

bool wj_has_whole_waves(const wj_block *block, wj_value range) {
    wj_items items;
    return wj_fixed_items(block, range, &items) && (items.first | items.end) % block->lanes == 0;
}

// One whose bounds are not constant counts as a wave long.
static uint64_t length_of(const wj_block *block, wj_value range) {
    wj_items items;
    return wj_fixed_items(block, range, &items) ? items.end - items.first
           : range                              ? block->lanes
                                                : UINT64_MAX;
}

// The shortest range of the block that has these items, and starts and ends at multiples of `unit`.
static wj_value range_around(const wj_block *block, wj_items inner, unsigned unit) {
    wj_value best = WJ_NONE;
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_items items;
        if (block->nodes[i].op == WJ_OP_ITEM_RANGE && block->nodes[i].imm &&
            wj_fixed_items(block, (wj_value)i, &items) && items.first <= inner.first &&
            inner.end <= items.end && (items.first | items.end) % unit == 0 &&
            items.end - items.first < length_of(block, best))
            best = (wj_value)i;
    }
    return best;
}

wj_value wj_join_ranges(const wj_block *block, wj_value a, wj_value b) {
    wj_items x, y;
    if (a == b)
        return a;
    if (!wj_fixed_items(block, a, &x) || !wj_fixed_items(block, b, &y))
        return WJ_NONE;
    return range_around(block, (wj_items){WJ_MIN(x.first, y.first), WJ_MAX(x.end, y.end)}, 1);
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

static wj_value range_of(const wj_block *block, const wj_node *node, wj_value own_bound,
                         const wj_value *bounds, wj_value needed) {
    if (node->uniform)
        return WJ_NONE;
    if (node->op == WJ_OP_SET_VECTOR)
        return bounds[node->arg[1]];
    if (wj_op_accesses(node->op) && !(node->op == WJ_OP_LOAD && wj_is_direct(node)))
        return bounds[node->arg[WJ_ARG_MASK]];
    wj_items items;
    if (node->op == WJ_OP_GATHER_LANES)
        return wj_fixed_items(block, needed, &items) ? range_around(block, items, block->lanes)
                                                     : WJ_NONE;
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
            wj_value joined = *theirs ? wj_join_ranges(block, *theirs, passed) : passed;
            *theirs = is_whole || !joined ? EVERYWHERE : joined;
        }
        if (plan->nodes[i].direct)
            needed[block->nodes[plan->nodes[i].direct].arg[1]] = EVERYWHERE;
    }
    free(needed);
    free(bounds);
}

bool wj_holds_in_stage(const wj_plan *plan, const wj_stage *stage, wj_value condition) {
    const wj_node *node = &plan->block->nodes[condition];
    wj_items visited, held;
    return wj_always_holds(node) ||
           (node->op == WJ_OP_LANE_BIT && plan->block->nodes[node->arg[0]].op == WJ_OP_ITEM_RANGE &&
            wj_fixed_items(plan->block, node->arg[0], &held) &&
            wj_fixed_items(plan->block, stage->range, &visited) &&
            held.first <= visited.first / stage->width * stage->width &&
            wj_round_up(visited.end, stage->width) <= held.end);
}
