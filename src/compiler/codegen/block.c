// Lays out the stages of a block.
#include "compiler/codegen/emitter.h"

#include <stdlib.h>

typedef struct {
    LLVMBasicBlockRef header, after;
    wj_llvm state; // The strip's first lane, or where strips are skipped, the lanes that are left.
} strip_loop;

static strip_loop open_loop(wj_emitter *e) {
    strip_loop loop = {.header = wj_new_block(e), .after = wj_new_block(e)};
    wj_llvm start = wj_i64(e, 0);
    e->preheader = LLVMGetInsertBlock(e->builder);
    if (e->stage->skips) {
        start = wj_resize(e, wj_scalar(e, e->plan->exec), e->i64, false);
        LLVMBuildCondBr(e->builder, wj_nonzero(e, start), loop.header, loop.after);
    } else {
        LLVMBuildBr(e->builder, loop.header);
    }
    LLVMPositionBuilderAtEnd(e->builder, loop.header);
    e->lane = loop.state = LLVMBuildPhi(e->builder, e->i64, "");
    LLVMAddIncoming(loop.state, &start, &e->preheader, 1);
    if (e->stage->skips) {
        wj_llvm first =
            wj_intrinsic(e, "llvm.cttz", (wj_llvm[]){loop.state, LLVMConstAllOnes(e->i1)}, 2);
        e->lane = wj_binary_k(e, LLVMAnd, first, -(uint64_t)e->stage->width);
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
        again = wj_test(e, next, LLVMIntNE, wj_i64(e, e->block->lanes));
    }
    LLVMAddIncoming(loop->state, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(e->builder)}, 1);
    LLVMBuildCondBr(e->builder, again, loop->header, loop->after);
    LLVMPositionBuilderAtEnd(e->builder, loop->after);
    e->preheader = NULL;
}

static void start_conditions(wj_emitter *e, const wj_value *nodes, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (!e->plan->nodes[nodes[i]].kept || wj_node_at(e, nodes[i])->dwords)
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

static void emit_nodes(wj_emitter *e, unsigned first, unsigned last) {
    const wj_plan *plan = e->plan;
    for (unsigned end; first < last; first = end) {
        const wj_planned *planned = &plan->nodes[plan->order[first]];
        end = first + 1;
        if (planned->role == WJ_ROLE_UNIFORM) {
            wj_emit_uniform(e, plan->order[first]);
        } else if (planned->role == WJ_ROLE_CALL) {
            wj_emit_call(e, plan->order[first]);
        } else {
            while (end < last && plan->nodes[plan->order[end]].position == planned->position)
                end++;
            emit_stage(e, wj_stage_of(plan, plan->order[first]), plan->order + first, end - first);
        }
    }
}

static void emit_for_each_wave(wj_emitter *e, unsigned first) {
    unsigned lanes = e->block->lanes;
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder), header = wj_new_block(e);
    LLVMBuildBr(e->builder, header);
    LLVMPositionBuilderAtEnd(e->builder, header);
    wj_llvm item = LLVMBuildPhi(e->builder, e->i64, "");
    LLVMAddIncoming(item, &e->first_item, &before, 1);
    e->first_item = item;
    // For the report of a fault.
    wj_store(e, wj_resize(e, wj_binary_k(e, LLVMUDiv, item, lanes), e->i32, false),
             wj_in_wave(e, wj_scalar_offset(WJ_SREG_WAVE_INDEX)));
    emit_nodes(e, first, e->plan->order_count);
    wj_llvm next = wj_binary_k(e, LLVMAdd, item, lanes);
    LLVMAddIncoming(item, &next, &(LLVMBasicBlockRef){LLVMGetInsertBlock(e->builder)}, 1);
    LLVMBasicBlockRef after = wj_new_block(e);
    wj_llvm last = wj_test(e, next, LLVMIntEQ, wj_i64(e, (uint64_t)lanes * e->waves));
    LLVMBuildCondBr(e->builder, last, after, header);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

wj_llvm wj_emit_block(wj_emitter *e, const wj_block *block, const wj_registers *live, bool full) {
    wj_plan plan = wj_plan_block(block, live, full, e->host);
    e->block = block;
    e->plan = &plan;
    e->slots = wj_allocate(plan.slot_count + 1, sizeof *e->slots);
    e->stage = NULL;
    e->next_scalar = offsetof(wj_wave, scalar_temporaries) + WJ_CALL_PLACES * WJ_CALL_PLACE_BYTES;
    find_writes(e);
    unsigned guards = 0;
    while (guards < plan.order_count && !plan.nodes[plan.order[guards]].position)
        guards++;
    e->first_item = wj_i64(e, 0);
    emit_nodes(e, 0, guards);
    if (e->waves)
        emit_for_each_wave(e, guards);
    else
        emit_nodes(e, guards, plan.order_count);
    wj_llvm value = block->exit.value ? wj_resize(e, wj_scalar(e, block->exit.value), e->i64, false)
                                      : wj_i64(e, 0);
    free(e->slots);
    wj_plan_free(&plan);
    return value;
}
