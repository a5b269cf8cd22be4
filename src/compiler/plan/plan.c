#include "compiler/plan/plan.h"

#include "compiler/plan/sharing.h"
#include "exec/wave.h"
#include "ir/lane_use.h"

#include <stdlib.h>

bool wj_write_merges(const wj_plan *plan, wj_value write) {
    wj_value mask = plan->block->nodes[write].arg[1];
    if (wj_always_holds(&plan->block->nodes[mask]))
        return false;
    return !(plan->nodes[mask].use & WJ_IS_ACTIVE) || !wj_stage_of(plan, write)->skips;
}

wj_piece wj_scalar_source(const wj_block *block, wj_piece piece) {
    for (;;) {
        piece = wj_past_parts(block, piece);
        const wj_node *node = &block->nodes[piece.value];
        if (node->op != WJ_OP_PACK)
            return piece;
        unsigned split = block->nodes[node->arg[0]].dwords;
        piece = piece.dword < split ? (wj_piece){node->arg[0], piece.dword}
                                    : (wj_piece){node->arg[1], piece.dword - split};
    }
}

uint32_t wj_row_of(const wj_plan *plan, wj_piece piece) {
    piece = wj_past_parts(plan->block, piece);
    const wj_node *node = &plan->block->nodes[piece.value];
    const wj_planned *planned = &plan->nodes[piece.value];
    bool in_register = node->op == WJ_OP_GET_VECTOR && planned->role == WJ_ROLE_VIEW;
    return (in_register ? wj_vector_offset((unsigned)node->imm) : planned->home) +
           piece.dword * WJ_ROW_BYTES;
}

unsigned wj_reach_of(const wj_block *block, const wj_node *gather) {
    enum { SMALLEST_REACH = 8 };
    const wj_lane_table *table = &block->tables[block->nodes[gather->arg[1]].imm];
    unsigned reach = SMALLEST_REACH, lanes = block->lanes;
    for (unsigned lane = 0; lane < lanes && reach < lanes; lane++) {
        unsigned first = table->lane[lane % reach] % lanes;
        if (first >= reach || table->lane[lane] % lanes != first + lane / reach * reach) {
            reach *= 2;
            lane = (unsigned)-1;
        }
    }
    return reach;
}

bool wj_is_shared_write(const wj_plan *plan, wj_value value) {
    const wj_node *node = &plan->block->nodes[value];
    return node->op == WJ_OP_SET_SCALAR && wj_writes_shared(plan->block, node, &plan->own_scalars);
}

bool wj_may_part(const wj_plan *plan) {
    const wj_node *value = &plan->block->nodes[plan->block->exit.value];
    return plan->scope != WJ_SCOPE_WAVE && value->op != WJ_OP_CONSTANT && !value->shared;
}

unsigned wj_end_of_piece(const wj_plan *plan, unsigned first) {
    const wj_planned *start = &plan->nodes[plan->order[first]];
    unsigned end = first + 1;
    while (start->role == WJ_ROLE_LANES && end < plan->order_count &&
           plan->nodes[plan->order[end]].position == start->position)
        end++;
    return end;
}

void wj_plan_free(wj_plan *plan) {
    free(plan->nodes);
    free(plan->writers);
    free(plan->stages);
    free(plan->order);
}
