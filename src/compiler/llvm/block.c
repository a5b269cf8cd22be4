// Lays out the phases and stages of a block.
#include "compiler/llvm/emitter.h"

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
    if (stage->range) {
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
    e->lane = loop.state = LLVMBuildPhi(e->builder, e->i64, "");
    LLVMAddIncoming(loop.state, &start, &e->preheader, 1);
    if (stage->skips) {
        wj_llvm first =
            wj_intrinsic(e, "llvm.cttz", (wj_llvm[]){loop.state, LLVMConstAllOnes(e->i1)}, 2);
        e->lane = wj_binary_k(e, LLVMAnd, first, -(uint64_t)stage->width);
    }
    return loop;
}

static void close_loop(wj_emitter *e, const strip_loop *loop) {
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
    strip_loop loop = stage->width < e->block->lanes ? open_loop(e) : (strip_loop){0};
    for (unsigned i = 0; i < count; i++)
        wj_emit_lanes(e, nodes[i]);
    if (loop.header)
        close_loop(e, &loop);
}

static void find_writes(wj_emitter *e) {
    e->scalar_writes = (wj_registers){0};
    e->memory_writes = 0;
    for (unsigned i = 1; i < e->block->node_count; i++) {
        const wj_node *node = &e->block->nodes[i];
        e->memory_writes |= wj_footprint_of(node).writes;
        if (node->op == WJ_OP_SET_SCALAR)
            wj_registers_put(&e->scalar_writes, (unsigned)node->imm,
                             wj_node_at(e, node->arg[0])->dwords, true);
        if (node->op == WJ_OP_SET_SCALAR_AT)
            wj_registers_put(&e->scalar_writes, node->imm & WJ_SREG_SHADOWS, WJ_INDEXED_SCALARS,
                             true);
    }
}

// Such a write waits until the block's end.
static bool is_shared_write(const wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    return node->op == WJ_OP_SET_SCALAR && wj_writes_shared(e->block, node, &e->own_scalars);
}

static void emit_nodes(wj_emitter *e, unsigned first, unsigned last) {
    const wj_plan *plan = e->plan;
    for (unsigned end; first < last; first = end) {
        const wj_planned *planned = &plan->nodes[plan->order[first]];
        end = first + 1;
        if (planned->role == WJ_ROLE_UNIFORM) {
            if (!is_shared_write(e, plan->order[first]))
                wj_emit_uniform(e, plan->order[first]);
        } else if (planned->role == WJ_ROLE_CALL) {
            wj_emit_call(e, plan->order[first]);
        } else {
            while (end < last && plan->nodes[plan->order[end]].position == planned->position)
                end++;
            emit_stage(e, wj_stage_of(plan, plan->order[first]), plan->order + first, end - first);
        }
        for (unsigned i = first; i < end; i++)
            wj_put_aside(e, plan->order[i]);
    }
}

static bool needs_pc(const wj_emitter *e, unsigned first, unsigned end) {
    for (unsigned i = first; i < end; i++)
        if (e->plan->nodes[e->plan->order[i]].role == WJ_ROLE_CALL)
            return true;
    return false;
}

static wj_llvm exit_value(wj_emitter *e) {
    wj_value value = e->block->exit.value;
    return value ? wj_resize(e, wj_scalar(e, value), e->i64, false) : wj_i64(e, 0);
}

static bool may_part(const wj_emitter *e) {
    const wj_node *value = wj_node_at(e, e->block->exit.value);
    return e->unit->scope != WJ_SCOPE_WAVE && value->op != WJ_OP_CONSTANT && !value->shared;
}

// The range outside which waves have nothing to do in a phase, if there is one.
static wj_value range_of_phase(const wj_emitter *e, unsigned first, unsigned end) {
    wj_value range = WJ_NONE;
    for (unsigned i = first; i < end; i++) {
        wj_value value = e->plan->order[i];
        const wj_node *node = wj_node_at(e, value);
        const wj_planned *planned = &e->plan->nodes[value];
        bool is_local = planned->last_phase <= planned->phase;
        if (is_shared_write(e, value) ||
            (node->uniform && wj_op_kind_of(node->op) != WJ_KIND_EFFECT && is_local))
            continue;
        if (!planned->range || (range && planned->range != range) || (!node->dwords && !is_local))
            return WJ_NONE;
        range = planned->range;
    }
    return range;
}

static void emit_phase(wj_emitter *e, unsigned phase, unsigned first, unsigned end) {
    bool parts = phase + 1 == e->plan->phase_count && may_part(e), has_work = parts;
    bool is_whole = e->unit->scope == WJ_SCOPE_WORKGROUP;
    for (unsigned i = first; i < end; i++)
        has_work |= !is_shared_write(e, e->plan->order[i]);
    if (!has_work)
        return;
    if (!phase && is_whole) {
        emit_nodes(e, first, end);
        first = end;
        if (!parts)
            return;
    }
    wj_value range = is_whole && !parts ? range_of_phase(e, first, end) : WJ_NONE;
    wj_wave_loop loop = range ? wj_open_range_loop(e, range) : wj_open_wave_loop(e, 0);
    if (!phase && loop.index)
        wj_store(e, wj_resize(e, loop.index, e->i32, false),
                 wj_member(e, e->cohort, offsetof(wj_cohort, guarded)));
    if (needs_pc(e, first, end))
        wj_store(e, wj_load_member(e, e->place, offsetof(wj_unit_place, pc), e->i64),
                 wj_in_wave(e, offsetof(wj_wave, pc)));
    wj_take_up(e, phase);
    emit_nodes(e, first, end);
    if (parts)
        wj_store(e, exit_value(e), wj_in_wave(e, offsetof(wj_wave, exit_value)));
    wj_close_wave_loop(e, &loop);
    // Such a loop may not have run, so later phases cannot use the copies that it has made.
    for (unsigned i = 0; range && i < e->plan->slot_count; i++)
        e->slots[i].address = e->slots[i].pair_address = NULL;
}

// The first wave gets them all, and the others those that they may read before a loop ends.
static void emit_shared_writes(wj_emitter *e) {
    for (unsigned others = 0; others < 2; others++) {
        wj_wave_loop loop = {0};
        for (unsigned i = 1; i < e->block->node_count; i++) {
            const wj_node *node = wj_node_at(e, (wj_value)i);
            if (!is_shared_write(e, (wj_value)i) ||
                (others && (wj_is_loop_state((unsigned)node->imm) ||
                            wj_registers_any(&e->leaders_scalars, (unsigned)node->imm, 1))))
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
    e->block = block;
    e->plan = &plan;
    e->slots = wj_allocate(plan.slot_count + 1, sizeof *e->slots);
    e->stage = NULL;
    e->next_scalar = offsetof(wj_wave, scalar_temporaries) + WJ_CALL_PLACES * WJ_CALL_PLACE_BYTES;
    find_writes(e);
    e->own_scalars = wj_sharing_of(block).own_writes;
    for (unsigned phase = 0, first = 0, end = 0; phase < plan.phase_count; phase++, first = end) {
        while (end < plan.order_count && plan.nodes[plan.order[end]].phase == phase)
            end++;
        emit_phase(e, phase, first, end);
    }
    wj_llvm value = may_part(e) ? NULL : exit_value(e);
    emit_shared_writes(e);
    free(e->slots);
    wj_plan_free(&plan);
    return value;
}
