// Groups the nodes of a block into phases, which keep several waves in step. It needs the nodes in
// the order of their positions, where no loop holds two accesses that conflict.
//
//     phase 0, once          @1 = TRANSLATE lds ...
//     phase 1, each wave     %2 = LOAD @1 ...;  %3 = FADD %2 ...
//     phase 2, each wave     STORE @1 %3 ...
//
// Phase 0 has the guards, so that all waves pass them before any has an effect.
#include "compiler/plan/plan.h"
#include "util/util.h"

static unsigned end_of_piece(const wj_plan *plan, unsigned first) {
    const wj_planned *start = &plan->nodes[plan->order[first]];
    unsigned end = first + 1;
    while (start->role == WJ_ROLE_LANES && end < plan->order_count &&
           plan->nodes[plan->order[end]].position == start->position)
        end++;
    return end;
}

static bool starts_phase(const wj_plan *plan, wj_footprint *phase, unsigned first, unsigned end) {
    wj_footprint own = {0};
    bool starts = false;
    for (unsigned i = first; i < end; i++) {
        starts |= wj_starts_phase(phase, &plan->block->nodes[plan->order[i]]);
        wj_starts_phase(&own, &plan->block->nodes[plan->order[i]]);
    }
    *phase = starts ? own : *phase;
    return starts;
}

static void note_use(wj_plan *plan, wj_value value, unsigned phase) {
    plan->nodes[value].last_phase = (uint16_t)WJ_MAX(plan->nodes[value].last_phase, phase);
}

static void find_last_uses(wj_plan *plan) {
    const wj_block *block = plan->block;
    note_use(plan, block->exit.value, plan->phase_count - 1);
    note_use(plan, plan->exec, plan->phase_count - 1);
    for (unsigned i = 1; i < block->node_count; i++)
        if (plan->nodes[i].direct)
            note_use(plan, block->nodes[plan->nodes[i].direct].arg[1], plan->nodes[i].phase);
    for (unsigned i = 0; i < plan->order_count; i++)
        note_use(plan, plan->nodes[plan->order[i]].range, plan->nodes[plan->order[i]].phase);
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        const wj_planned *planned = &plan->nodes[i];
        bool only_names =
            planned->role == WJ_ROLE_VIEW || (node->op == WJ_OP_PACK && node->uniform);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            note_use(plan, node->arg[a], only_names ? planned->last_phase : planned->phase);
    }
}

static bool has_guards(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (block->nodes[i].op == WJ_OP_GUARD || block->nodes[i].op == WJ_OP_TRANSLATE)
            return true;
    return false;
}

void wj_plan_phases(wj_plan *plan, wj_scope scope) {
    unsigned number = scope == WJ_SCOPE_COHORT && !has_guards(plan->block);
    wj_footprint phase = {0};
    for (unsigned first = 0, end; first < plan->order_count && scope != WJ_SCOPE_WAVE;
         first = end) {
        end = end_of_piece(plan, first);
        if (plan->nodes[plan->order[first]].position &&
            (starts_phase(plan, &phase, first, end) || !number))
            number++;
        for (unsigned i = first; i < end; i++)
            plan->nodes[plan->order[i]].phase = (uint16_t)number;
    }
    plan->phase_count = number + 1;
    find_last_uses(plan);
}
