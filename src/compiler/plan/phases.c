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

void wj_plan_phases(wj_plan *plan) {
    wj_scope scope = plan->scope;
    unsigned number = scope == WJ_SCOPE_COHORT && !has_guards(plan->block);
    wj_footprint phase = {0};
    bool was_twin = false;
    for (unsigned first = 0, end; first < plan->order_count && scope != WJ_SCOPE_WAVE;
         first = end) {
        end = wj_end_of_piece(plan, first);
        const wj_planned *piece = &plan->nodes[plan->order[first]];
        if (piece->position &&
            (starts_phase(plan, &phase, first, end) || !number || piece->is_twin != was_twin))
            number++;
        was_twin = piece->is_twin;
        for (unsigned i = first; i < end; i++)
            plan->nodes[plan->order[i]].phase = (uint16_t)number;
    }
    plan->phase_count = number + 1 + was_twin; // Each wave may need an exit value.
    find_last_uses(plan);
}

static wj_value range_of_phase(const wj_plan *plan, unsigned first, unsigned end) {
    wj_value range = WJ_NONE;
    for (unsigned i = first; i < end; i++) {
        wj_value value = plan->order[i];
        const wj_node *node = &plan->block->nodes[value];
        const wj_planned *planned = &plan->nodes[value];
        bool is_local = planned->last_phase <= planned->phase;
        if (wj_is_shared_write(plan, value) ||
            (node->uniform && wj_op_kind_of(node->op) != WJ_KIND_EFFECT && is_local))
            continue;
        range = range ? wj_join_ranges(plan->block, range, planned->range) : planned->range;
        if (!range || (!node->dwords && !is_local))
            return WJ_NONE;
    }
    return range;
}

wj_phase_work wj_work_of_phase(const wj_plan *plan, unsigned phase, unsigned first) {
    wj_phase_work work = {first, first,
                          .parts = phase + 1 == plan->phase_count && wj_may_part(plan)};
    work.has_work = work.parts;
    for (; work.end < plan->order_count && plan->nodes[plan->order[work.end]].phase == phase;
         work.end++) {
        work.has_work |= !wj_is_shared_write(plan, plan->order[work.end]);
        work.has_twins |= plan->nodes[plan->order[work.end]].is_twin;
        work.has_calls |= plan->nodes[plan->order[work.end]].role == WJ_ROLE_CALL;
    }
    if (plan->scope == WJ_SCOPE_WORKGROUP && phase && !work.parts)
        work.range = range_of_phase(plan, first, work.end);
    return work;
}
