#include "compiler/plan/calls.h"

#include "exec/signature.h"

static uint32_t move(wj_call *call, wj_move_kind kind, wj_value value, uint32_t offset) {
    call->moves[call->move_count++] = (wj_move){kind, value, offset};
    return offset;
}

static uint32_t pass_condition(const wj_plan *plan, wj_call *call, wj_value condition,
                               uint32_t place) {
    return wj_always_holds(&plan->block->nodes[condition])
               ? offsetof(wj_wave, all_lanes)
               : move(call, WJ_MOVE_MASK, condition, place);
}

static uint32_t pass(const wj_plan *plan, wj_call *call, const wj_node *node, unsigned index,
                     uint32_t *spare) {
    wj_value value = node->arg[index];
    const wj_node *argument = &plan->block->nodes[value];
    uint32_t place = WJ_FIRST_CALL_PLACE + index * WJ_CALL_PLACE_BYTES, rows = *spare;
    if (!argument->dwords)
        return pass_condition(plan, call, value, place);
    if (!argument->uniform)
        return wj_row_of(plan, (wj_piece){value, 0});
    if (!wj_takes_rows(plan->block, node, index))
        return move(call, WJ_MOVE_SCALARS, value, place);
    *spare += argument->dwords * WJ_ROW_BYTES;
    return move(call, WJ_MOVE_TO_ROWS, value, rows);
}

wj_call wj_plan_call(const wj_plan *plan, wj_value value) {
    const wj_node *node = &plan->block->nodes[value];
    const wj_planned *planned = &plan->nodes[value];
    wj_call call = {.step = wj_step_for(plan->block, node)};
    wj_step *step = &call.step;
    uint32_t spare = plan->spare_rows;
    for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++)
        if (node->arg[i])
            step->arg[i] = pass(plan, &call, node, i, &spare);
    step->instruction = planned->instruction;
    if (node->op == WJ_OP_SET_VECTOR_AT)
        step->mask = step->arg[1];
    if (planned->direct) {
        const wj_node *write = &plan->block->nodes[planned->direct];
        step->result = wj_vector_offset((unsigned)write->imm);
        step->mask = pass_condition(plan, &call, write->arg[1], WJ_CALL_MASK);
    } else if (node->op != WJ_OP_ATOMIC || planned->kept) {
        step->result = wj_in_rows(node) ? planned->home : WJ_CALL_RESULT;
    }
    return call;
}
