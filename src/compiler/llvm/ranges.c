// An ITEM_RANGE, worked out afresh for the wave at hand wherever it is used.
// Mutual recursion with compiler/llvm/scalars.c: a range is a scalar, and so are its bounds.
#include "compiler/llvm/emitter.h"

wj_llvm wj_range_item(wj_emitter *e, wj_value range, bool end) {
    return wj_resize(e, wj_scalar(e, wj_node_at(e, range)->arg[end]), e->i64, false);
}

wj_llvm wj_range_lane(wj_emitter *e, wj_value range, bool end) {
    wj_llvm item = wj_range_item(e, range, end), none = wj_i64(e, 0),
            all = wj_i64(e, e->block->lanes);
    if (item == none)
        return none;
    wj_llvm lane = wj_binary(e, LLVMSub, item, e->first_item);
    lane = wj_choose(e, wj_test(e, lane, LLVMIntSLT, none), none, lane);
    return wj_choose(e, wj_test(e, lane, LLVMIntSGT, all), all, lane);
}

static wj_llvm bits_below(wj_emitter *e, wj_llvm lane) {
    wj_llvm ones = wj_i64(e, UINT64_MAX);
    wj_llvm above = wj_binary(e, LLVMShl, ones, wj_binary_k(e, LLVMAnd, lane, WJ_MAX_LANES - 1));
    return wj_choose(e, wj_test(e, lane, LLVMIntEQ, wj_i64(e, WJ_MAX_LANES)), ones,
                     wj_binary(e, LLVMXor, above, ones));
}

wj_llvm wj_range_bits(wj_emitter *e, wj_value range) {
    if (e->range_bits && range == e->stage->range)
        return e->range_bits;
    wj_llvm before = bits_below(e, wj_range_lane(e, range, false));
    return wj_binary(e, LLVMAnd, bits_below(e, wj_range_lane(e, range, true)),
                     wj_binary_k(e, LLVMXor, before, UINT64_MAX));
}
