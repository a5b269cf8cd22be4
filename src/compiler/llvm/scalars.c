// Uniform values. All are made in prologues, so they can be used anywhere later.
#include "compiler/llvm/emitter.h"

static bool follows(wj_piece low, wj_piece high) {
    return low.value == high.value && low.dword + 1 == high.dword;
}

static wj_llvm dword_of(wj_emitter *e, wj_piece piece) {
    const wj_node *node = wj_node_at(e, piece.value);
    if (node->op == WJ_OP_ITEM_RANGE)
        return wj_resize(e,
                         wj_binary_k(e, LLVMLShr, wj_range_bits(e, piece.value), 32 * piece.dword),
                         e->i32, false);
    if (node->op == WJ_OP_CONSTANT)
        return node->dwords ? LLVMConstInt(e->i32, (uint32_t)(node->imm >> 32 * piece.dword), false)
                            : LLVMConstInt(e->i1, node->imm & 1, false);
    if (wj_slot_of(e, piece)->scalar)
        return wj_slot_of(e, piece)->scalar;
    wj_llvm pair = wj_slot_of(e, (wj_piece){piece.value, 0})->scalar_pair;
    return wj_resize(e, wj_binary_k(e, LLVMLShr, pair, 32 * piece.dword), e->i32, false);
}

wj_llvm wj_scalar_piece(wj_emitter *e, wj_piece piece, bool pair) {
    wj_piece low = wj_scalar_source(e->block, piece);
    if (!pair)
        return dword_of(e, low);
    wj_piece high = wj_scalar_source(e->block, (wj_piece){piece.value, piece.dword + 1});
    if (follows(low, high) && wj_node_at(e, low.value)->op == WJ_OP_ITEM_RANGE)
        return wj_range_bits(e, low.value);
    if (follows(low, high) && wj_slot_of(e, low)->scalar_pair)
        return wj_slot_of(e, low)->scalar_pair;
    const wj_node *top = wj_node_at(e, high.value), *count = wj_node_at(e, top->arg[1]);
    if (top->op == WJ_OP_SHR_S && top->dwords == 1 && count->op == WJ_OP_CONSTANT &&
        count->imm == 31 &&
        wj_scalar_source(e->block, (wj_piece){top->arg[0], 0}).value == low.value &&
        wj_scalar_source(e->block, (wj_piece){top->arg[0], 0}).dword == low.dword)
        return wj_resize(e, dword_of(e, low), e->i64, true);
    wj_llvm upper = dword_of(e, high);
    return wj_pair_of(e, dword_of(e, low), upper);
}

wj_llvm wj_scalar(wj_emitter *e, wj_value value) {
    return wj_scalar_piece(e, (wj_piece){value, 0}, wj_node_at(e, value)->dwords == 2);
}

// Loops broadcast from memory where they use a value, which costs no host register.
static wj_llvm spill(wj_emitter *e, wj_piece piece, bool pair) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderBefore(e->builder, LLVMGetBasicBlockTerminator(e->preheader));
    wj_llvm address = wj_in_wave(e, e->next_scalar);
    wj_store(e, wj_scalar_piece(e, piece, pair), address);
    e->next_scalar += sizeof(uint64_t);
    LLVMPositionBuilderAtEnd(e->builder, here);
    return address;
}

wj_llvm wj_broadcast(wj_emitter *e, wj_piece piece, bool pair) {
    wj_piece low = wj_scalar_source(e->block, piece);
    wj_piece high =
        pair ? wj_scalar_source(e->block, (wj_piece){piece.value, piece.dword + 1}) : low;
    wj_slot *slot = wj_slot_of(e, low), scattered = {0};
    if ((pair && !follows(low, high)) || wj_node_at(e, low.value)->op == WJ_OP_ITEM_RANGE)
        slot = &scattered;
    wj_llvm *address = pair ? &slot->pair_address : &slot->address;
    bool constant = wj_node_at(e, low.value)->op == WJ_OP_CONSTANT &&
                    wj_node_at(e, high.value)->op == WJ_OP_CONSTANT;
    if (!*address && !constant && e->preheader && e->next_scalar < sizeof(wj_wave) - WJ_ROW_BYTES)
        *address = spill(e, piece, pair);
    wj_llvm scalar =
        *address ? wj_load(e, pair ? e->i64 : e->i32, *address) : wj_scalar_piece(e, piece, pair);
    return wj_splat(e, scalar, e->host.lanes);
}

wj_llvm wj_lane_bits(wj_emitter *e, wj_value condition) {
    const wj_node *node = wj_node_at(e, condition);
    if (node->op == WJ_OP_LANE_BIT)
        return wj_resize(e, wj_scalar(e, node->arg[0]), e->i64, false);
    if (node->uniform)
        return wj_resize(e, wj_scalar(e, condition), e->i64, true);
    return LLVMBuildLoad2(e->builder, e->i64, wj_slot_of(e, (wj_piece){condition, 0})->bits, "");
}

// A loop mostly adds to a pointer a dword at a time, and the host is slow to load at once what it
// has just stored in halves. One is atomic, or LLVM would join them again.
static wj_llvm load_pair(wj_emitter *e, const wj_node *node, unsigned dword, wj_llvm at) {
    if (node->op != WJ_OP_GET_SCALAR ||
        !wj_registers_any(&e->plan->lone_writes, (unsigned)node->imm + dword, 2))
        return wj_load(e, e->i64, at);
    wj_llvm low = wj_load(e, e->i32, at), high = wj_load_member(e, at, 4, e->i32);
    LLVMSetOrdering(low, LLVMAtomicOrderingUnordered);
    LLVMSetAlignment(low, 4);
    return wj_pair_of(e, low, high);
}

// Loads every dword and pair, and leaves it to LLVM to drop those that are not used.
void wj_read_scalars(wj_emitter *e, wj_value value, wj_llvm address, bool stays) {
    const wj_node *node = wj_node_at(e, value);
    wj_llvm pair = NULL;
    for (unsigned i = 0; i < node->dwords; i++) {
        wj_slot *slot = wj_slot_of(e, (wj_piece){value, i});
        wj_llvm at = wj_offset(e, address, wj_i64(e, 4 * i));
        if (i % 2 == 0)
            pair = slot->scalar_pair = i + 1 < node->dwords ? load_pair(e, node, i, at) : NULL;
        // Another thread may write memory, and a guard must see the same value as what it guards.
        slot->scalar = pair && wj_is_direct(node)
                           ? wj_resize(e, wj_binary_k(e, LLVMLShr, pair, i % 2 * 32), e->i32, false)
                           : wj_load(e, e->i32, at);
        slot->address = slot->pair_address = stays ? at : NULL;
    }
}

// Pairs are stored whole, since loading one that was stored in halves is slow.
void wj_write_scalars(wj_emitter *e, wj_value value, uint32_t offset) {
    unsigned dwords = wj_node_at(e, value)->dwords;
    for (unsigned i = 0; i < dwords; i += 2)
        wj_store(e, wj_scalar_piece(e, (wj_piece){value, i}, i + 1 < dwords),
                 wj_in_wave(e, offset + 4 * i));
}
