// How a unit ends. Every way on has a jump of its own, which then nearly always has one target.
#include "compiler/codegen/emitter.h"

bool wj_can_stall(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (wj_footprint_of(&block->nodes[i]).writes && block->nodes[i].op != WJ_OP_STORE)
            return true;
    return false;
}

static wj_llvm pointer_in(wj_emitter *e, wj_llvm record, size_t offset) {
    return wj_load_member(e, record, offset, e->pointer);
}

void wj_emit_return(wj_emitter *e, wj_llvm value, wj_llvm status) {
    wj_store(e, e->wave, wj_member(e, e->turn, offsetof(wj_turn, wave)));
    wj_store(e, e->variant, wj_member(e, e->turn, offsetof(wj_turn, variant)));
    LLVMBuildAggregateRet(e->builder, (wj_llvm[]){value, status}, 2);
}

static void jump(wj_emitter *e, wj_llvm code, wj_llvm wave, wj_llvm variant) {
    wj_llvm call = LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(e->function), code,
                                  (wj_llvm[]){wave, variant, e->turn}, 3, "");
    LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
    LLVMBuildRet(e->builder, call);
}

static wj_llvm present(wj_emitter *e, wj_llvm pointer, LLVMBasicBlockRef otherwise) {
    wj_leave_unless(e, wj_nonzero(e, pointer), otherwise);
    return pointer;
}

static wj_llvm code_of(wj_emitter *e, wj_llvm variant, LLVMBasicBlockRef otherwise) {
    return present(e, pointer_in(e, variant, offsetof(wj_variant, order.code)), otherwise);
}

// Goes on in the block for `when`, and gives the other one.
static LLVMBasicBlockRef fork_on(wj_emitter *e, wj_llvm when) {
    LLVMBasicBlockRef yes = wj_new_block(e), no = wj_new_block(e);
    LLVMBuildCondBr(e->builder, when, yes, no);
    LLVMPositionBuilderAtEnd(e->builder, yes);
    return no;
}

static bool stays_full(const wj_unit *unit) {
    const wj_block *body = &unit->body;
    for (unsigned i = 1; i < body->node_count; i++) {
        const wj_node *node = &body->nodes[i], *value = &body->nodes[node->arg[0]];
        bool fills = value->op == WJ_OP_CONSTANT && value->imm == wj_low_bits(32 * value->dwords);
        if (node->op == WJ_OP_SET_SCALAR && node->imm < WJ_SREG_EXEC + body->lanes / 32 &&
            node->imm + value->dwords > WJ_SREG_EXEC && !fills)
            return false;
    }
    return unit->full;
}

static wj_llvm is_full(wj_emitter *e, const wj_unit *unit) {
    if (stays_full(unit))
        return LLVMConstAllOnes(e->i1);
    LLVMTypeRef bits = LLVMIntTypeInContext(e->context, unit->body.lanes);
    wj_llvm exec = wj_load(e, bits, wj_in_wave(e, wj_scalar_offset(WJ_SREG_EXEC)));
    return wj_test(e, exec, LLVMIntEQ, LLVMConstAllOnes(bits));
}

static wj_llvm link_of(wj_emitter *e, unsigned side) {
    return pointer_in(e, e->variant, offsetof(wj_variant, links) + side * sizeof(wj_variant *));
}

static void jump_to_block(wj_emitter *e, const wj_unit *unit, unsigned side,
                          LLVMBasicBlockRef stop) {
    wj_llvm variants = link_of(e, side), full = wj_member(e, variants, sizeof(wj_variant));
    LLVMBasicBlockRef partial = stays_full(unit) ? NULL : fork_on(e, is_full(e, unit));
    jump(e, code_of(e, full, stop), e->wave, full);
    if (!partial)
        return;
    LLVMPositionBuilderAtEnd(e->builder, partial);
    jump(e, code_of(e, variants, stop), e->wave, variants);
}

// Wave 0 is the last.
static wj_llvm place_in_ring(wj_emitter *e, wj_llvm wave) {
    wj_llvm index = wj_load(e, e->i32, wj_member(e, wave, wj_scalar_offset(WJ_SREG_WAVE_INDEX)));
    return LLVMBuildSub(e->builder, index, wj_k(index, 1), "");
}

static void jump_to_neighbour(wj_emitter *e, const wj_unit *unit, wj_llvm budget,
                              LLVMBasicBlockRef stop) {
    wj_llvm neighbour = present(e, pointer_in(e, e->wave, offsetof(wj_wave, neighbour)), stop);
    wj_llvm skipped = wj_choose(e, is_full(e, unit), wj_i64(e, sizeof(wj_variant)), wj_i64(e, 0));
    wj_store(e, wj_offset(e, link_of(e, 0), skipped), wj_in_wave(e, offsetof(wj_wave, resume)));
    wj_store(e, budget, wj_member(e, neighbour, offsetof(wj_wave, budget)));
    wj_llvm variant = pointer_in(e, neighbour, offsetof(wj_wave, resume));
    wj_llvm code = code_of(e, variant, stop);
    wj_llvm is_later =
        wj_test(e, place_in_ring(e, neighbour), LLVMIntUGT, place_in_ring(e, e->wave));
    wj_llvm news = wj_member(e, neighbour, wj_scalar_offset(WJ_SREG_BARRIER));
    // All but the last wave hand over to one that is where they were.
    LLVMBasicBlockRef last = fork_on(e, is_later);
    wj_store(e, wj_k(budget, WJ_OTHERS_SIGNALLED), news);
    jump(e, code, neighbour, variant);
    LLVMPositionBuilderAtEnd(e->builder, last);
    wj_store(e, wj_k(budget, WJ_NONE_SIGNALLED), news);
    jump(e, code, neighbour, variant);
}

static void go_on(wj_emitter *e, const wj_unit *unit, wj_llvm value, LLVMBasicBlockRef stop) {
    wj_llvm budget = wj_load(e, e->i32, wj_in_wave(e, offsetof(wj_wave, budget)));
    wj_leave_unless(e, wj_test(e, budget, LLVMIntSGT, wj_k(budget, 0)), stop);
    if (wj_can_stall(&unit->body)) {
        wj_llvm stalled = wj_load(e, e->i8, wj_in_wave(e, offsetof(wj_wave, stalled)));
        wj_leave_unless(e, LLVMBuildIsNull(e->builder, stalled, ""), stop);
    }
    if (unit->exit_kind == WJ_EXIT_BARRIER) {
        jump_to_neighbour(e, unit, budget, stop);
        return;
    }
    LLVMBasicBlockRef not_taken =
        unit->exit_kind == WJ_EXIT_BRANCH ? fork_on(e, wj_nonzero(e, value)) : NULL;
    jump_to_block(e, unit, 1, stop);
    if (!not_taken)
        return;
    LLVMPositionBuilderAtEnd(e->builder, not_taken);
    jump_to_block(e, unit, 0, stop);
}

void wj_emit_exit(wj_emitter *e, const wj_unit *unit, wj_llvm value) {
    if (unit->exit_kind <= WJ_EXIT_BRANCH || unit->exit_kind == WJ_EXIT_BARRIER) {
        LLVMBasicBlockRef stop = wj_new_block(e);
        go_on(e, unit, value, stop);
        LLVMPositionBuilderAtEnd(e->builder, stop);
    }
    wj_emit_return(e, value, wj_i64(e, WJ_OUTCOME_DONE));
}

void wj_emit_miss(wj_emitter *e) {
    LLVMBasicBlockRef stop = wj_new_block(e);
    wj_llvm status = LLVMBuildLoad2(e->builder, e->i64, e->outcome_status, "");
    wj_leave_unless(e, wj_test(e, status, LLVMIntEQ, wj_i64(e, WJ_OUTCOME_MISSED)), stop);
    wj_llvm next = present(e, pointer_in(e, e->variant, offsetof(wj_variant, next)), stop);
    jump(e, code_of(e, next, stop), e->wave, next);
    LLVMPositionBuilderAtEnd(e->builder, stop);
    wj_emit_return(e, LLVMBuildLoad2(e->builder, e->i64, e->outcome_value, ""), status);
}
