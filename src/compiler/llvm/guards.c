// The guards that look at more than scalars.
#include "compiler/llvm/emitter.h"

static void find_site_unless(wj_emitter *e, wj_llvm holds, wj_llvm address, unsigned site) {
    LLVMBasicBlockRef lost = wj_new_block(e);
    wj_leave_unless(e, holds, lost);
    LLVMBasicBlockRef found = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, lost);
    LLVMBuildStore(e->builder, address, e->outcome_value);
    LLVMBuildStore(e->builder, wj_i64(e, WJ_OUTCOME_LOST + site), e->outcome_status);
    LLVMBuildBr(e->builder, e->miss);
    LLVMPositionBuilderAtEnd(e->builder, found);
}

static wj_llvm size_in_wave(wj_emitter *e, size_t offset) {
    return wj_resize(e, wj_load_member(e, e->wave, offset, e->i32), e->i64, false);
}

wj_llvm wj_translate(wj_emitter *e, const wj_node *node) {
    wj_window window = node->window;
    wj_llvm address = wj_scalar(e, node->arg[0]), host, size;
    wj_llvm first = wj_binary_k(e, LLVMAdd, address, (uint64_t)window.first), offset = first;
    if (window.space == WJ_SPACE_GLOBAL) {
        unsigned index = e->site_count++;
        wj_llvm site = wj_offset(e, e->sites, wj_i64(e, index * sizeof(wj_region)));
        offset = wj_binary(e, LLVMSub, first,
                           wj_load_member(e, site, offsetof(wj_region, base), e->i64));
        size = wj_load_member(e, site, offsetof(wj_region, size), e->i64);
        find_site_unless(e, wj_test(e, offset, LLVMIntULT, size), first, index);
        wj_llvm writable = wj_load_member(e, site, offsetof(wj_region, writable), e->i8);
        if (window.write)
            wj_leave_unless(e, wj_nonzero(e, writable), e->miss);
        host = wj_load_member(e, site, offsetof(wj_region, host), e->i64);
    } else {
        bool lds = window.space == WJ_SPACE_LDS;
        size =
            size_in_wave(e, lds ? offsetof(wj_wave, lds_bytes) : offsetof(wj_wave, private_bytes));
        size = wj_binary_k(e, LLVMMul, size, lds ? 1 : e->block->lanes);
        uint64_t margin = lds && !window.write ? WJ_LDS_MARGIN : 0;
        size = wj_binary_k(e, LLVMAdd, size, 2 * margin);
        offset = wj_binary_k(e, LLVMAdd, address, (uint64_t)window.first + margin);
        wj_leave_unless(e, wj_test(e, offset, LLVMIntULT, size), e->miss);
        host = wj_load_member(e, e->wave, lds ? offsetof(wj_wave, lds) : offsetof(wj_wave, scratch),
                              e->i64);
        host = wj_binary_k(e, LLVMSub, host, margin);
    }
    // Neither the offset nor the span of a form is large enough for this to wrap.
    wj_llvm end = wj_binary_k(e, LLVMAdd, wj_scalar(e, node->arg[1]), window.bytes);
    wj_leave_unless(e, wj_test(e, wj_binary(e, LLVMAdd, offset, end), LLVMIntULE, size), e->miss);
    return wj_binary_k(e, LLVMSub, wj_binary(e, LLVMAdd, host, offset), (uint64_t)window.first);
}

// For the wave at hand.
static wj_llvm find_differences(wj_emitter *e, const wj_node *node) {
    unsigned width = e->host.lanes;
    wj_llvm_form form = wj_form_in(e, node->arg[1]);
    wj_llvm mask = wj_scalar(e, node->arg[2]), none = LLVMConstNull(LLVMVectorType(e->i32, width));
    wj_llvm wrong = none, start = wj_form_at(e, &form, e->first_item, e->block->lanes, e->i32);
    LLVMTypeRef bits = LLVMIntTypeInContext(e->context, width);
    for (unsigned lane = 0; lane < e->block->lanes; lane += width) {
        wj_llvm row = wj_in_wave(e, wj_rows_of(e, node->arg[0]) + 4 * lane);
        wj_llvm difference = wj_binary(e, LLVMXor, wj_form_vector(e, &form, start, lane / width),
                                       wj_load(e, LLVMTypeOf(none), row));
        wj_llvm active = wj_resize(e, wj_binary_k(e, LLVMLShr, mask, lane), bits, false);
        if (!LLVMIsConstant(mask))
            difference = wj_choose(e, wj_recast(e, active, e->i1), difference, none);
        wrong = wj_binary(e, LLVMOr, difference, wrong);
    }
    return wrong;
}

static wj_llvm find_table_differences(wj_emitter *e, const wj_node *node) {
    wj_llvm wrong = LLVMConstNull(LLVMVectorType(e->i32, e->host.lanes));
    uint32_t numbers[WJ_MAX_LANES];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        numbers[lane] = (uint32_t)e->block->tables[node->imm].lane[lane]
                        << wj_node_at(e, node->arg[1])->imm % 32;
    for (unsigned lane = 0; lane < e->block->lanes; lane += e->host.lanes) {
        wj_llvm row =
            wj_load(e, LLVMTypeOf(wrong), wj_in_wave(e, wj_rows_of(e, node->arg[0]) + 4 * lane));
        wrong = wj_binary(e, LLVMOr,
                          wj_binary(e, LLVMXor, row, wj_numbers(e, numbers + lane, e->host.lanes)),
                          wrong);
    }
    return wrong;
}

wj_llvm wj_test_row(wj_emitter *e, const wj_node *node) {
    LLVMTypeRef type = LLVMVectorType(e->i32, e->host.lanes);
    wj_llvm all = wj_variable(e, type);
    LLVMBuildStore(e->builder, LLVMConstNull(type), all);
    wj_wave_loop loop = node->shared ? wj_open_wave_loop(e, 0) : (wj_wave_loop){0};
    wj_llvm wrong =
        (node->op == WJ_OP_IS_LINEAR ? find_differences : find_table_differences)(e, node);
    wrong = wj_binary(e, LLVMOr, wrong, LLVMBuildLoad2(e->builder, type, all, ""));
    LLVMBuildStore(e->builder, wrong, all);
    wj_close_wave_loop(e, &loop);
    wrong = LLVMBuildBitCast(e->builder, wj_nonzero(e, wrong),
                             LLVMIntTypeInContext(e->context, e->host.lanes), "");
    return wj_test(e, wrong, LLVMIntEQ, wj_k(wrong, 0));
}
