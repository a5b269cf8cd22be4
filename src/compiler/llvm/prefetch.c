// Asks for the memory that a direct access will want next. The host's own prefetcher is late for
// stores, and loses track when a wave touches many rows.
//
// In a loop that is where the next round goes, if it moves as far as the last did. Otherwise it is
// what follows the lanes, since workgroups run in the order of x.
#include "compiler/llvm/emitter.h"

enum { CACHE_LINE = 64, VECTORS_AHEAD = 64, LANES_AHEAD_IN_TILE = 64 };
enum { DENSE_BYTES_PER_LANE = 16, SHORTEST_RUN = 32, VECTOR_BITS = 3 };

void wj_note_advance(wj_emitter *e, wj_value translate, wj_llvm host) {
    if (!e->unit->loops || wj_node_at(e, translate)->window.space != WJ_SPACE_GLOBAL)
        return;
    wj_llvm variable = wj_variable(e, e->i64);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderBefore(e->builder, LLVMGetNextInstruction(variable));
    LLVMBuildStore(e->builder, wj_i64(e, 0), variable);
    LLVMPositionBuilderAtEnd(e->builder, here);
    wj_llvm last = LLVMBuildLoad2(e->builder, e->i64, variable, "");
    LLVMBuildStore(e->builder, host, variable);
    wj_slot_of(e, (wj_piece){translate, 0})->advance =
        wj_choose(e, wj_nonzero(e, last), wj_binary(e, LLVMSub, host, last), last);
}

// Whether lanes that differ in these bits of their numbers lie close together.
static bool is_dense(const wj_llvm_form *form, unsigned first, unsigned end) {
    for (unsigned bit = first; bit < end; bit++)
        if (!LLVMIsAConstantInt(form->step[bit]) ||
            LLVMConstIntGetSExtValue(form->step[bit]) > DENSE_BYTES_PER_LANE << bit)
            return false;
    return true;
}

void wj_prefetch_after(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                       unsigned run_bits, unsigned lane, wj_llvm address) {
    unsigned bytes = node->access.bytes;
    if (node->access.space != WJ_SPACE_GLOBAL || LLVMIsNull(form->step[0]))
        return;
    bool has_rows = !is_dense(form, run_bits, (unsigned)__builtin_ctz(e->block->lanes));
    wj_llvm advance = wj_slot_of(e, (wj_piece){node->arg[WJ_ARG_BASE], 0})->advance;
    bool follows_loop = advance && has_rows;
    if (follows_loop ? bytes << run_bits < SHORTEST_RUN : run_bits < VECTOR_BITS)
        return;
    // A run that follows on from another may be in the same line.
    wj_llvm skipped = wj_form_ahead(e, form, lane % WJ_MAX(CACHE_LINE / bytes, 1), e->i64);
    if (LLVMIsAConstantInt(skipped) && LLVMConstIntGetZExtValue(skipped) - 1 < CACHE_LINE - 1)
        return;
    unsigned lanes_ahead = has_rows ? LANES_AHEAD_IN_TILE : VECTORS_AHEAD * e->host.lanes;
    address = wj_offset(e, address, follows_loop ? advance : wj_i64(e, lanes_ahead * bytes));
    for (unsigned line = 0; line < bytes << run_bits; line += CACHE_LINE)
        wj_prefetch(e, wj_member(e, address, line));
}
