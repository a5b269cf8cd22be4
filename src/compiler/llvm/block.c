// Lays out the phases and stages of a block.
#include "compiler/llvm/emitter.h"
#include "util/log.h"

#include <stdlib.h>

typedef struct {
    LLVMBasicBlockRef header, after;
    wj_llvm state; // The strip's first lane, or where strips are skipped, the lanes that are left.
    wj_llvm end;
} strip_loop;

static strip_loop open_loop(wj_emitter *e) {
    const wj_stage *stage = e->stage;
    strip_loop loop = {.end = wj_i64(e, e->block->lanes)};
    wj_llvm start = wj_i64(e, 0), any = NULL;
    if (wj_has_whole_waves(e->block, stage->range)) {
        wj_llvm first = wj_range_item(e, stage->range, false);
        any = wj_test(e, wj_binary(e, LLVMSub, e->first_item, first), LLVMIntULT,
                      wj_binary(e, LLVMSub, wj_range_item(e, stage->range, true), first));
    } else if (stage->range) {
        start =
            wj_binary_k(e, LLVMAnd, wj_range_lane(e, stage->range, false), -(uint64_t)stage->width);
        loop.end = wj_range_lane(e, stage->range, true);
        any = wj_test(e, start, LLVMIntULT, loop.end);
        e->range_bits = wj_range_bits(e, stage->range);
    } else if (stage->skips) {
        start = wj_resize(e, wj_scalar(e, e->plan->exec), e->i64, false);
        any = wj_nonzero(e, start);
    }
    loop.header = wj_new_block(e);
    loop.after = wj_new_block(e);
    e->preheader = LLVMGetInsertBlock(e->builder);
    if (any)
        LLVMBuildCondBr(e->builder, any, loop.header, loop.after);
    else
        LLVMBuildBr(e->builder, loop.header);
    LLVMPositionBuilderAtEnd(e->builder, loop.header);
    // With one strip, all that depends on its place is constant.
    if (!stage->skips && LLVMIsAConstantInt(start) && LLVMIsAConstantInt(loop.end) &&
        LLVMConstIntGetZExtValue(loop.end) <= LLVMConstIntGetZExtValue(start) + stage->width) {
        e->lane = start;
        return loop;
    }
    e->lane = loop.state = LLVMBuildPhi(e->builder, e->i64, "");
    LLVMAddIncoming(loop.state, &start, &e->preheader, 1);
    if (stage->skips) {
        wj_llvm first =
            wj_intrinsic(e, "llvm.cttz", (wj_llvm[]){loop.state, LLVMConstAllOnes(e->i1)}, 2);
        e->lane = wj_binary_k(e, LLVMAnd, first, -(uint64_t)stage->width);
    }
    return loop;
}

static void repeat_loop(wj_emitter *e, const strip_loop *loop) {
    unsigned width = e->stage->width;
    wj_llvm next, again;
    if (e->stage->skips) {
        next = wj_binary(e, LLVMAnd, loop->state,
                         wj_binary(e, LLVMShl, wj_i64(e, ~wj_low_bits(width)), e->lane));
        again = wj_nonzero(e, next);
    } else {
        next = wj_binary_k(e, LLVMAdd, loop->state, width);
        again = wj_test(e, next, LLVMIntULT, loop->end);
    }
    LLVMAddIncoming(loop->state, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(e->builder)}, 1);
    LLVMBuildCondBr(e->builder, again, loop->header, loop->after);
}

static void close_loop(wj_emitter *e, const strip_loop *loop) {
    if (loop->state)
        repeat_loop(e, loop);
    else
        LLVMBuildBr(e->builder, loop->after);
    LLVMPositionBuilderAtEnd(e->builder, loop->after);
    e->preheader = NULL;
    e->range_bits = NULL;
}

static void start_conditions(wj_emitter *e, const wj_value *nodes, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const wj_planned *planned = &e->plan->nodes[nodes[i]];
        if (!planned->kept || !planned->needs_bits || wj_node_at(e, nodes[i])->dwords)
            continue;
        wj_slot *slot = wj_slot_of(e, (wj_piece){nodes[i], 0});
        slot->bits = wj_variable(e, e->i64);
        LLVMBuildStore(e->builder, wj_i64(e, 0), slot->bits);
    }
}

static void emit_stage(wj_emitter *e, const wj_stage *stage, const wj_value *nodes,
                       unsigned count) {
    if (!e->stage || e->stage->region != stage->region)
        e->epoch = ++e->epochs;
    e->stage = stage;
    e->parts = stage->width / e->host.lanes;
    e->lane = wj_i64(e, 0);
    start_conditions(e, nodes, count);
    strip_loop loop =
        stage->width < e->block->lanes || stage->range ? open_loop(e) : (strip_loop){0};
    for (unsigned i = 0; i < count; i++)
        wj_emit_lanes(e, nodes[i]);
    if (loop.header)
        close_loop(e, &loop);
}

static void emit_nodes(wj_emitter *e, unsigned first, unsigned last) {
    const wj_plan *plan = e->plan;
    for (unsigned end; first < last; first = end) {
        const wj_planned *planned = &plan->nodes[plan->order[first]];
        end = wj_end_of_piece(plan, first);
        if (planned->role == WJ_ROLE_UNIFORM) {
            if (!wj_is_shared_write(e->plan, plan->order[first]))
                wj_emit_uniform(e, plan->order[first]);
        } else if (planned->role == WJ_ROLE_CALL) {
            wj_emit_call(e, plan->order[first]);
        } else {
            emit_stage(e, wj_stage_of(plan, plan->order[first]), plan->order + first, end - first);
        }
        for (unsigned i = first; i < end; i++)
            wj_put_aside(e, plan->order[i]);
    }
}

static wj_llvm exit_value(wj_emitter *e) {
    wj_value value = e->block->exit.value;
    return value ? wj_resize(e, wj_scalar(e, value), e->i64, false) : wj_i64(e, 0);
}

static void emit_phase(wj_emitter *e, unsigned phase, wj_phase_work work) {
    if (!phase && e->unit->scope == WJ_SCOPE_WORKGROUP) {
        emit_nodes(e, work.first, work.end);
        work.first = work.end;
        if (!work.parts)
            return;
    }
    wj_twin_rows twins = work.has_twins ? wj_rows_of_twins(e->plan, work) : (wj_twin_rows){0};
    wj_wave_loop loop = work.has_twins ? wj_open_twin_loop(e, &twins.compared)
                        : work.range   ? wj_open_range_loop(e, work.range)
                                       : wj_open_wave_loop(e, 0);
    if (!phase && loop.index)
        wj_store(e, wj_resize(e, loop.index, e->i32, false),
                 wj_member(e, e->cohort, offsetof(wj_cohort, guarded)));
    if (work.has_calls)
        wj_store(e, wj_load_member(e, e->place, offsetof(wj_unit_place, pc), e->i64),
                 wj_in_wave(e, offsetof(wj_wave, pc)));
    wj_take_up(e, phase);
    emit_nodes(e, work.first, work.end);
    if (work.parts)
        wj_store(e, exit_value(e), wj_in_wave(e, offsetof(wj_wave, exit_value)));
    wj_close_wave_loop(e, &loop);
    if (work.has_twins)
        wj_spread_rows(e, &twins.copied);
    // Such a loop may not have run, so later phases cannot use the copies that it has made.
    for (unsigned i = 0; work.range && i < e->plan->slot_count; i++)
        e->slots[i].address = e->slots[i].pair_address = NULL;
}

// The first wave gets them all, and the others those that they may read before a loop ends.
static void emit_shared_writes(wj_emitter *e) {
    for (unsigned others = 0; others < 2; others++) {
        wj_wave_loop loop = {0};
        for (unsigned i = 1; i < e->block->node_count; i++) {
            const wj_node *node = wj_node_at(e, (wj_value)i);
            if (!wj_is_shared_write(e->plan, (wj_value)i) ||
                (others && wj_stays_with_leader(node, &e->leaders_scalars)))
                continue;
            if (others && !loop.index)
                loop = wj_open_wave_loop(e, 1);
            wj_emit_uniform(e, (wj_value)i);
        }
        wj_close_wave_loop(e, &loop);
    }
}

wj_llvm wj_emit_block(wj_emitter *e, const wj_block *block, const wj_registers *live) {
    wj_plan plan = wj_plan_block(block, live, e->unit, e->host);
    if (!plan.fits)
        wj_fatal("internal error: a unit needs too many temporaries");
    e->block = block;
    e->plan = &plan;
    e->slots = wj_allocate(plan.slot_count + 1, sizeof *e->slots);
    e->stage = NULL;
    e->next_scalar = WJ_AFTER_CALL_PLACES;
    wj_phase_work work = {0};
    for (unsigned phase = 0; phase < plan.phase_count; phase++) {
        work = wj_work_of_phase(&plan, phase, work.end);
        if (work.has_work)
            emit_phase(e, phase, work);
    }
    wj_llvm value = wj_may_part(&plan) ? NULL : exit_value(e);
    emit_shared_writes(e);
    free(e->slots);
    wj_plan_free(&plan);
    return value;
}
