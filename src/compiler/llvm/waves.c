// Loops over the waves of a cohort.
#include "compiler/llvm/emitter.h"
#include "util/log.h"

wj_llvm wj_wave_at(wj_emitter *e, wj_llvm index) {
    wj_llvm waves = wj_load_member(e, e->cohort, offsetof(wj_cohort, waves), e->pointer);
    return wj_load(e, e->pointer,
                   wj_offset(e, waves, wj_binary_k(e, LLVMMul, index, sizeof(wj_wave *))));
}

wj_llvm wj_wave_count(wj_emitter *e) {
    return e->unit->scope == WJ_SCOPE_COHORT
               ? wj_load_member(e, e->cohort, offsetof(wj_cohort, count), e->i32)
               : LLVMConstInt(e->i32, e->unit->waves, false);
}

static bool is_one(wj_llvm count) {
    return LLVMIsAConstantInt(count) && LLVMConstIntGetZExtValue(count) == 1;
}

static wj_wave_loop open_loop(wj_emitter *e, wj_llvm first, wj_llvm end, bool may_be_empty) {
    wj_wave_loop loop = {
        .index = first, .end = end, .outer_wave = e->wave, .outer_first_item = e->first_item};
    if (!LLVMIsConstant(first) || !LLVMIsConstant(end) ||
        !is_one(wj_binary(e, LLVMSub, end, first))) {
        LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
        loop.header = wj_new_block(e);
        loop.after = wj_new_block(e);
        if (may_be_empty)
            LLVMBuildCondBr(e->builder, wj_test(e, first, LLVMIntULT, end), loop.header,
                            loop.after);
        else
            LLVMBuildBr(e->builder, loop.header);
        LLVMPositionBuilderAtEnd(e->builder, loop.header);
        loop.index = LLVMBuildPhi(e->builder, e->i64, "");
        LLVMAddIncoming(loop.index, &first, &before, 1);
    }
    e->wave = LLVMIsConstant(loop.index) && LLVMIsNull(loop.index) ? e->leader
                                                                   : wj_wave_at(e, loop.index);
    if (e->unit->scope == WJ_SCOPE_WORKGROUP)
        e->first_item = wj_binary_k(e, LLVMMul, loop.index, e->unit->body.lanes);
    return loop;
}

wj_wave_loop wj_open_wave_loop(wj_emitter *e, unsigned first) {
    if (e->unit->scope == WJ_SCOPE_WAVE)
        return (wj_wave_loop){0};
    return open_loop(e, wj_i64(e, first), wj_resize(e, wj_wave_count(e), e->i64, false), false);
}

wj_wave_loop wj_open_range_loop(wj_emitter *e, wj_value range) {
    unsigned lanes = e->block->lanes;
    wj_llvm first = wj_binary_k(e, LLVMUDiv, wj_range_item(e, range, false), lanes);
    wj_llvm end = wj_binary_k(e, LLVMAdd, wj_range_item(e, range, true), lanes - 1);
    return open_loop(e, first, wj_binary_k(e, LLVMUDiv, end, lanes), true);
}

static void call_helper(wj_emitter *e, size_t member, const wj_row_set *rows) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->context),
                                        (LLVMTypeRef[]){e->pointer, e->pointer}, 2, false);
    LLVMBuildCall2(e->builder, type, wj_load_member(e, e->place, member, e->pointer),
                   (wj_llvm[]){e->cohort, wj_data(e, rows, sizeof *rows)}, 2, "");
}

wj_wave_loop wj_open_twin_loop(wj_emitter *e, const wj_row_set *compared) {
    call_helper(e, offsetof(wj_unit_place, compare_twins), compared);
    wj_llvm end = wj_load_member(e, e->cohort, offsetof(wj_cohort, distinct), e->i32);
    return open_loop(e, wj_i64(e, 0), wj_resize(e, end, e->i64, false), false);
}

void wj_spread_rows(wj_emitter *e, const wj_row_set *copied) {
    call_helper(e, offsetof(wj_unit_place, copy_to_twins), copied);
}

void wj_close_wave_loop(wj_emitter *e, const wj_wave_loop *loop) {
    if (loop->header) {
        wj_llvm next = wj_binary_k(e, LLVMAdd, loop->index, 1);
        LLVMAddIncoming(loop->index, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(e->builder)},
                        1);
        LLVMBuildCondBr(e->builder, wj_test(e, next, LLVMIntULT, loop->end), loop->header,
                        loop->after);
        LLVMPositionBuilderAtEnd(e->builder, loop->after);
    }
    if (loop->index) {
        e->wave = loop->outer_wave;
        e->first_item = loop->outer_first_item;
    }
}

void wj_put_aside(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    const wj_planned *planned = &e->plan->nodes[value];
    wj_slot *slot = wj_slot_of(e, (wj_piece){value, 0});
    bool is_scalar = node->uniform ? node->op != WJ_OP_PACK : slot->bits != NULL;
    if (!is_scalar || node->shared || planned->last_phase <= planned->phase)
        return;
    slot->has_home = true;
    if (node->op == WJ_OP_GET_SCALAR &&
        !wj_registers_any(&e->plan->scalar_writes, (unsigned)node->imm, node->dwords)) {
        slot->home = wj_scalar_offset((unsigned)node->imm);
        return;
    }
    slot->home = e->next_scalar;
    e->next_scalar += (uint32_t)wj_round_up(4 * WJ_MAX(node->dwords, 1U), sizeof(uint64_t));
    if (e->next_scalar > sizeof(wj_wave))
        wj_fatal("internal error: a unit needs too many temporaries");
    if (node->dwords)
        wj_write_scalars(e, value, slot->home);
    else
        wj_store(e, wj_lane_bits(e, value), wj_in_wave(e, slot->home));
}

void wj_take_up(wj_emitter *e, unsigned phase) {
    for (unsigned value = 1; value < e->block->node_count; value++) {
        const wj_node *node = wj_node_at(e, (wj_value)value);
        wj_slot *slot = wj_slot_of(e, (wj_piece){(wj_value)value, 0});
        if (!slot->has_home || e->plan->nodes[value].last_phase < phase)
            continue;
        wj_llvm home = wj_in_wave(e, slot->home);
        if (node->dwords)
            wj_read_scalars(e, (wj_value)value, home, true);
        else if (node->uniform)
            slot->scalar = wj_nonzero(e, wj_load(e, e->i64, home));
        else
            LLVMBuildStore(e->builder, wj_load(e, e->i64, home), slot->bits);
    }
}

void wj_guard_agreement(wj_emitter *e, const wj_registers *scalars) {
    if (!wj_registers_any(scalars, 0, WJ_SCALAR_REGISTERS))
        return;
    wj_wave_loop loop = wj_open_wave_loop(e, 1);
    wj_llvm differences = LLVMConstNull(e->i32);
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++) {
        if (!wj_registers_any(scalars, i, 1))
            continue;
        wj_llvm own = wj_load_member(e, e->wave, wj_scalar_offset(i), e->i32);
        wj_llvm leaders = wj_load_member(e, e->leader, wj_scalar_offset(i), e->i32);
        differences = wj_binary(e, LLVMOr, wj_binary(e, LLVMXor, own, leaders), differences);
    }
    wj_leave_unless(e, LLVMBuildIsNull(e->builder, differences, ""), e->miss);
    wj_close_wave_loop(e, &loop);
}

void wj_spread_scalars(wj_emitter *e, const wj_registers *scalars) {
    wj_wave_loop loop = wj_open_wave_loop(e, 1);
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++) {
        if (!wj_registers_any(scalars, i, 1))
            continue;
        bool is_pair = i % 2 == 0 && wj_registers_any(scalars, i + 1, 1);
        wj_store(e, wj_load_member(e, e->leader, wj_scalar_offset(i), is_pair ? e->i64 : e->i32),
                 wj_in_wave(e, wj_scalar_offset(i)));
        i += is_pair;
    }
    wj_close_wave_loop(e, &loop);
}
