// Lays out the phases of a block.
#include "compiler/plan/sharing.h"
#include "compiler/x86/emitter.h"

#include <stdlib.h>

static void emit_nodes(wj_quick *q, unsigned first, unsigned last) {
    const wj_plan *plan = q->plan;
    for (unsigned end; first < last; first = end) {
        wj_value value = plan->order[first];
        end = wj_end_of_piece(plan, first);
        if (plan->nodes[value].role == WJ_ROLE_LANES)
            wj_quick_stage(q, plan->order + first, end - first);
        else if (plan->nodes[value].role == WJ_ROLE_CALL)
            wj_quick_call(q, value);
        else if (!wj_is_shared_write(plan, value))
            wj_quick_uniform(q, value);
    }
}

static void find_exit_value(wj_quick *q) {
    wj_value value = q->block->exit.value;
    unsigned dwords = wj_quick_node(q, value)->dwords;
    wj_x86(&q->code, MOV | (dwords == 2 ? WIDE : 0), RAX, wj_home_of(q, value));
    if (!dwords)
        wj_x86_k(&q->code, AND_K, wj_in(RAX), 1);
}

static void call_twin_helper(wj_quick *q, int32_t member, const wj_row_set *rows) {
    wj_x86(&q->code, MOV | WIDE, RDI, WJ_IN_FRAME(cohort));
    wj_x86(&q->code, LEA, RSI, wj_constant_bytes(q, rows, sizeof *rows));
    wj_x86(&q->code, MOV | WIDE, RAX, WJ_IN_FRAME(place));
    wj_call_pointer(q, wj_from(RAX, member));
}

static void emit_phase(wj_quick *q, unsigned phase, wj_phase_work work) {
    wj_bytes *code = &q->code;
    if (!phase && q->unit->scope == WJ_SCOPE_WORKGROUP) {
        emit_nodes(q, work.first, work.end);
        work.first = work.end;
        if (!work.parts)
            return;
    }
    wj_twin_rows twins = work.has_twins ? wj_rows_of_twins(q->plan, work) : (wj_twin_rows){0};
    if (work.has_twins)
        call_twin_helper(q, offsetof(wj_unit_place, compare_twins), &twins.compared);
    wj_quick_loop loop = wj_begin_waves(q, 0);
    loop.has_twins = work.has_twins;
    if (work.range) {
        wj_x86_k(code, CMP_K | (q->block->lanes == 64 ? WIDE : 0), wj_home_of(q, work.range), 0);
        wj_jump_if(code, EQUAL, &loop.next);
    }
    if (!phase && loop.is_open) {
        wj_x86(code, MOV | WIDE, RAX, WJ_IN_FRAME(cohort));
        wj_x86(code, STORE, WAVE_INDEX, wj_from(RAX, offsetof(wj_cohort, guarded)));
    }
    if (work.has_calls) {
        wj_x86(code, MOV | WIDE, RAX, WJ_IN_FRAME(place));
        wj_x86(code, MOV | WIDE, RAX, wj_from(RAX, offsetof(wj_unit_place, pc)));
        wj_x86(code, STORE | WIDE, RAX, WJ_IN_WAVE(WAVE, pc));
    }
    emit_nodes(q, work.first, work.end);
    if (work.parts) {
        find_exit_value(q);
        wj_x86(code, STORE | WIDE, RAX, WJ_IN_WAVE(WAVE, exit_value));
    }
    wj_end_waves(q, &loop);
    if (work.has_twins)
        call_twin_helper(q, offsetof(wj_unit_place, copy_to_twins), &twins.copied);
}

// The first wave gets them all, and the others those that they may read before a loop ends.
static void emit_shared_writes(wj_quick *q) {
    wj_quick_loop loop = {0};
    for (unsigned others = 0; others < 2; others++) {
        for (unsigned i = 1; i < q->block->node_count; i++) {
            if (!wj_is_shared_write(q->plan, (wj_value)i) ||
                (others &&
                 wj_stays_with_leader(wj_quick_node(q, (wj_value)i), &q->leaders_scalars)))
                continue;
            if (others && !loop.is_open)
                loop = wj_begin_waves(q, 1);
            wj_quick_uniform(q, (wj_value)i);
        }
    }
    wj_end_waves(q, &loop);
}

bool wj_quick_block(wj_quick *q, const wj_block *block, const wj_registers *live) {
    wj_host host = {.lanes = WJ_STRIP_LANES, .has_one_vector = true};
    wj_plan plan = wj_plan_block(block, live, q->unit, host);
    if (!plan.fits) {
        q->overflows = true;
        wj_plan_free(&plan);
        return false;
    }
    q->block = block;
    q->plan = &plan;
    q->slots = wj_allocate(plan.slot_count + 1, sizeof *q->slots);
    q->next_scalar = WJ_AFTER_CALL_PLACES;
    q->frame_bytes = sizeof(wj_frame);
    wj_phase_work work = {0};
    for (unsigned phase = 0; phase < plan.phase_count; phase++)
        if ((work = wj_work_of_phase(&plan, phase, work.end)).has_work)
            emit_phase(q, phase, work);
    emit_shared_writes(q);
    bool has_value = !wj_may_part(&plan);
    if (has_value)
        find_exit_value(q);
    free(q->slots);
    wj_plan_free(&plan);
    return has_value;
}
