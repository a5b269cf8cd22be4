// Values that are linear in the bits of the lane number.
#include "compiler/llvm/emitter.h"

wj_llvm_form wj_form_in(wj_emitter *e, wj_value encoded) {
    wj_llvm_form form = {.base = wj_scalar_piece(e, (wj_piece){encoded, 0}, false)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        form.step[bit] = 1 + bit < wj_node_at(e, encoded)->dwords
                             ? wj_scalar_piece(e, (wj_piece){encoded, 1 + bit}, false)
                             : LLVMConstNull(e->i32);
    return form;
}

static unsigned item_count(const wj_emitter *e) {
    return e->block->lanes * e->unit->waves;
}

// The stride that the steps from `first` on add up to, if they are constant and have one.
static bool has_stride(const wj_emitter *e, const wj_llvm_form *form, unsigned first,
                       int64_t *stride) {
    for (unsigned bit = first; 1U << bit < item_count(e); bit++) {
        if (!LLVMIsAConstantInt(form->step[bit]))
            return false;
        int64_t step = LLVMConstIntGetSExtValue(form->step[bit]);
        if (bit == first)
            *stride = step / (1 << bit);
        if (step != *stride * (1 << bit))
            return false;
    }
    return true;
}

// The sum of an item's constant steps from `first` on.
static wj_llvm look_up_constants(wj_emitter *e, const wj_llvm_form *form, wj_llvm item,
                                 unsigned first, LLVMTypeRef type) {
    int64_t table[WJ_MAX_ITEMS / 8] = {0}, any = 0;
    unsigned count = 1;
    for (unsigned bit = first; 1U << bit < item_count(e); bit++, count *= 2) {
        int64_t step =
            LLVMIsAConstantInt(form->step[bit]) ? LLVMConstIntGetSExtValue(form->step[bit]) : 0;
        for (unsigned i = 0; i < count; i++)
            table[count + i] = table[i] + step;
        any |= step;
    }
    if (!any || LLVMIsAConstantInt(item))
        return LLVMConstInt(
            type, any ? (uint64_t)table[LLVMConstIntGetZExtValue(item) >> first] : 0, false);
    wj_llvm offset = wj_binary_k(e, LLVMLShr, item, first - 3); // Items are multiples of 8.
    return wj_load(e, type, wj_offset(e, wj_data(e, table, count * sizeof *table), offset));
}

wj_llvm wj_form_at(wj_emitter *e, const wj_llvm_form *form, wj_llvm item, unsigned multiple,
                   LLVMTypeRef type) {
    wj_llvm sum = wj_resize(e, form->base, type, true);
    wj_llvm lane = wj_resize(e, item, type, false);
    unsigned first = (unsigned)__builtin_ctz(multiple);
    int64_t stride = 0;
    if (has_stride(e, form, first, &stride))
        return stride ? wj_binary(e, LLVMAdd, wj_binary_k(e, LLVMMul, lane, (uint64_t)stride), sum)
                      : sum;
    sum = wj_binary(e, LLVMAdd, look_up_constants(e, form, item, first, type), sum);
    for (unsigned bit = first; 1U << bit < item_count(e); bit++) {
        if (LLVMIsAConstantInt(form->step[bit]))
            continue;
        wj_llvm is_set = wj_binary_k(e, LLVMAnd, wj_binary_k(e, LLVMLShr, lane, bit), 1);
        wj_llvm step = wj_resize(e, form->step[bit], type, true);
        sum = wj_binary(e, LLVMAdd, wj_binary(e, LLVMMul, is_set, step), sum);
    }
    return sum;
}

wj_llvm wj_form_at_strip(wj_emitter *e, const wj_llvm_form *form, LLVMTypeRef type) {
    return wj_form_at(e, form, wj_binary(e, LLVMAdd, e->lane, e->first_item), e->stage->width,
                      type);
}

wj_llvm wj_form_ahead(wj_emitter *e, const wj_llvm_form *form, unsigned lanes, LLVMTypeRef type) {
    wj_llvm sum = LLVMConstNull(type);
    for (unsigned bit = WJ_LANE_BITS; bit-- > 0;)
        if (lanes >> bit & 1)
            sum = wj_binary(e, LLVMAdd, wj_resize(e, form->step[bit], type, true), sum);
    return sum;
}

wj_llvm wj_form_vector(wj_emitter *e, const wj_llvm_form *form, wj_llvm start, unsigned part) {
    unsigned width = e->host.lanes;
    uint32_t numbers[WJ_MAX_LANES] = {0};
    for (unsigned i = 0; i < width; i++)
        numbers[i] = i;
    wj_llvm lanes = wj_numbers(e, numbers, width), sum = wj_k(lanes, 0);
    for (unsigned bit = 0; 1U << bit < width; bit++) {
        wj_llvm is_set = wj_binary_k(e, LLVMAShr, wj_binary_k(e, LLVMShl, lanes, 31 - bit), 31);
        wj_llvm step = wj_splat(e, form->step[bit], width);
        sum = wj_binary(e, LLVMAdd, wj_binary(e, LLVMAnd, step, is_set), sum);
    }
    wj_llvm ahead = wj_splat(e, wj_form_ahead(e, form, part * width, e->i32), width);
    if (LLVMIsConstant(sum) && LLVMIsConstant(ahead))
        return wj_binary(e, LLVMAdd, wj_splat(e, start, width), wj_binary(e, LLVMAdd, sum, ahead));
    return wj_binary(e, LLVMAdd, wj_binary(e, LLVMAdd, wj_splat(e, start, width), sum), ahead);
}
