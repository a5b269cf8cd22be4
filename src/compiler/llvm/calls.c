// Hands a node to the interpreter's handler for it.
#include "compiler/llvm/emitter.h"

static void make_move(wj_emitter *e, wj_move move) {
    if (move.kind == WJ_MOVE_MASK)
        wj_store(e, wj_lane_bits(e, move.value), wj_in_wave(e, move.offset));
    else if (move.kind == WJ_MOVE_SCALARS)
        wj_write_scalars(e, move.value, move.offset);
    for (unsigned i = 0; move.kind == WJ_MOVE_TO_ROWS && i < wj_node_at(e, move.value)->dwords; i++)
        wj_store(e,
                 wj_splat(e, wj_scalar_piece(e, (wj_piece){move.value, i}, false), e->block->lanes),
                 wj_in_wave(e, move.offset + i * WJ_ROW_BYTES));
}

static wj_llvm call_handler(wj_emitter *e, wj_value value) {
    wj_call call = wj_plan_call(e->plan, value);
    wj_step step = call.step;
    for (unsigned i = 0; i < call.move_count; i++)
        make_move(e, call.moves[i]);
    wj_llvm handlers = wj_load(e, e->pointer, wj_in_wave(e, offsetof(wj_wave, handlers)));
    wj_llvm handler =
        wj_load(e, e->pointer, wj_offset(e, handlers, wj_i64(e, step.id * sizeof(wj_handler))));
    wj_llvm arguments[] = {e->wave, wj_data(e, &step, sizeof step)};
    LLVMTypeRef type =
        LLVMFunctionType(e->pointer, (LLVMTypeRef[]){e->pointer, e->pointer}, 2, false);
    return LLVMBuildCall2(e->builder, type, handler, arguments, 2, "");
}

// The arguments are worked out before the branch, so that later nodes can use them too.
static void emit_probe(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    wj_llvm wanted = wj_scalar(e, node->arg[0]), result = wj_in_wave(e, WJ_CALL_RESULT);
    if (node->arg[1])
        wj_scalar(e, node->arg[1]);
    LLVMBasicBlockRef after = wj_new_block(e);
    wj_store(e, wj_k(wanted, 0), result);
    wj_leave_unless(e, wj_nonzero(e, wanted), after);
    call_handler(e, value);
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    wj_read_scalars(e, value, result, false);
}

void wj_emit_call(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    if (node->op == WJ_OP_PROBE && wj_node_at(e, node->arg[0])->op != WJ_OP_CONSTANT) {
        emit_probe(e, value);
        return;
    }
    wj_llvm next = call_handler(e, value);
    if (wj_op_accesses(node->op))
        wj_leave_unless(e, wj_nonzero(e, next), e->fault);
    if (!node->uniform)
        return;
    wj_llvm result = wj_in_wave(e, WJ_CALL_RESULT);
    if (node->dwords)
        wj_read_scalars(e, value, result, false);
    else
        wj_slot_of(e, (wj_piece){value, 0})->scalar = wj_nonzero(e, wj_load(e, e->i64, result));
}
