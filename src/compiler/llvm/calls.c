// Hands a node to the interpreter's handler for it.
#include "compiler/llvm/emitter.h"
#include "exec/signature.h"

// The first scalar temporaries hold a call's arguments, its mask and its result.
enum { MASK_PLACE = WJ_MAX_ARGUMENTS, RESULT_PLACE };

static uint32_t scalar_place(unsigned index) {
    return (uint32_t)offsetof(wj_wave, scalar_temporaries) + index * WJ_CALL_PLACE_BYTES;
}

static uint32_t pass_condition(wj_emitter *e, wj_value condition, unsigned place) {
    if (wj_always_holds(wj_node_at(e, condition)))
        return offsetof(wj_wave, all_lanes);
    wj_store(e, wj_lane_bits(e, condition), wj_in_wave(e, scalar_place(place)));
    return scalar_place(place);
}

static uint32_t spread(wj_emitter *e, wj_value value, uint32_t *spare) {
    uint32_t first = *spare;
    for (unsigned i = 0; i < wj_node_at(e, value)->dwords; i++, *spare += WJ_ROW_BYTES) {
        wj_llvm dword = wj_scalar_piece(e, (wj_piece){value, i}, false);
        wj_store(e, wj_splat(e, dword, WJ_MAX_LANES), wj_in_wave(e, *spare));
    }
    return first;
}

static uint32_t pass(wj_emitter *e, const wj_node *node, unsigned index, uint32_t *spare) {
    wj_value value = node->arg[index];
    if (!wj_node_at(e, value)->dwords)
        return pass_condition(e, value, index);
    if (!wj_node_at(e, value)->uniform)
        return wj_rows_of(e, value);
    if (wj_takes_rows(e->block, node, index))
        return spread(e, value, spare);
    wj_write_scalars(e, value, scalar_place(index));
    return scalar_place(index);
}

static wj_step step_of(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    const wj_planned *planned = &e->plan->nodes[value];
    wj_step step = wj_step_for(e->block, node);
    uint32_t spare = e->plan->spare_rows;
    for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++)
        if (node->arg[i])
            step.arg[i] = pass(e, node, i, &spare);
    step.instruction = planned->instruction;
    if (node->op == WJ_OP_SET_VECTOR_AT)
        step.mask = step.arg[1];
    if (planned->direct) {
        const wj_node *write = wj_node_at(e, planned->direct);
        step.result = wj_vector_offset((unsigned)write->imm);
        step.mask = pass_condition(e, write->arg[1], MASK_PLACE);
    } else if (node->op != WJ_OP_ATOMIC || planned->kept) {
        step.result = wj_in_rows(node) ? planned->home : scalar_place(RESULT_PLACE);
    }
    return step;
}

static wj_llvm call_handler(wj_emitter *e, wj_value value) {
    wj_step step = step_of(e, value);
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
    wj_llvm wanted = wj_scalar(e, node->arg[0]), result = wj_in_wave(e, scalar_place(RESULT_PLACE));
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
    wj_llvm result = wj_in_wave(e, scalar_place(RESULT_PLACE));
    if (node->dwords)
        wj_read_scalars(e, value, result, false);
    else
        wj_slot_of(e, (wj_piece){value, 0})->scalar = wj_nonzero(e, wj_load(e, e->i64, result));
}
