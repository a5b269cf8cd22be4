// The nodes of a prologue, apart from calls.
#include "compiler/llvm/emitter.h"

static wj_llvm read_lane(wj_emitter *e, const wj_node *node) {
    wj_llvm lane = wj_binary_k(e, LLVMAnd, wj_scalar(e, node->arg[1]), e->block->lanes - 1);
    wj_llvm bytes = wj_binary_k(e, LLVMShl, wj_resize(e, lane, e->i64, false), 2);
    return wj_load(e, e->i32, wj_offset(e, wj_in_wave(e, wj_rows_of(e, node->arg[0])), bytes));
}

static wj_llvm read_item(wj_emitter *e, const wj_node *node) {
    unsigned index = (unsigned)node->imm / e->block->lanes, lane = node->imm % e->block->lanes;
    wj_llvm wave = index ? wj_wave_at(e, wj_i64(e, index)) : e->wave;
    return wj_load_member(e, wave, wj_rows_of(e, node->arg[0]) + 4 * lane, e->i32);
}

static wj_llvm arithmetic(wj_emitter *e, const wj_node *node) {
    wj_llvm arguments[3] = {0};
    for (unsigned i = 0; i < 3 && node->arg[i]; i++)
        arguments[i] = wj_scalar(e, node->arg[i]);
    return wj_integer(e, node, arguments);
}

static wj_llvm compute(wj_emitter *e, const wj_node *node) {
    switch (node->op) {
    case WJ_OP_PC:
        return wj_binary_k(e, LLVMAdd,
                           wj_load_member(e, e->place, offsetof(wj_unit_place, pc), e->i64),
                           node->imm);
    case WJ_OP_BALLOT:
        return wj_resize(e, wj_lane_bits(e, node->arg[0]), node->dwords == 2 ? e->i64 : e->i32,
                         false);
    case WJ_OP_READ_LANE: return read_lane(e, node);
    case WJ_OP_READ_ITEM: return read_item(e, node);
    case WJ_OP_IS_LINEAR:
    case WJ_OP_IS_TABLE: return wj_test_row(e, node);
    case WJ_OP_TRANSLATE: return wj_translate(e, node);
    default: return arithmetic(e, node);
    }
}

void wj_emit_uniform(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    unsigned first = (unsigned)node->imm;
    switch (node->op) {
    case WJ_OP_PACK: break;
    case WJ_OP_GET_SCALAR:
        wj_read_scalars(e, value, wj_in_wave(e, wj_scalar_offset(first)),
                        !wj_registers_any(&e->plan->scalar_writes, first, node->dwords));
        break;
    case WJ_OP_SET_SCALAR: wj_write_scalars(e, node->arg[0], wj_scalar_offset(first)); break;
    case WJ_OP_LOAD:
        wj_read_scalars(e, value, wj_direct_address(e, node, NULL, NULL),
                        !(e->plan->memory_writes >> node->access.space & 1));
        break;
    case WJ_OP_FENCE:
        LLVMBuildFence(e->builder, LLVMAtomicOrderingSequentiallyConsistent, false, "");
        break;
    case WJ_OP_GUARD: wj_leave_unless(e, wj_scalar(e, node->arg[0]), e->miss); break;
    default: {
        wj_slot *slot = wj_slot_of(e, (wj_piece){value, 0});
        *(node->dwords == 2 ? &slot->scalar_pair : &slot->scalar) = compute(e, node);
        if (node->op == WJ_OP_TRANSLATE)
            wj_note_advance(e, value, slot->scalar_pair);
    }
    }
}
