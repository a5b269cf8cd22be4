// Forms of two dwords from those of one, and back.
#include "ir/passes/specialise/form.h"

wj_form wj_form_pack(wj_guesser *g, wj_form low, wj_form high) {
    if (!low.base || !high.base)
        return wj_no_form;
    wj_form whole = {.base = wj_apply(g, WJ_OP_PACK, low.base, high.base)};
    if (wj_form_is_uniform(low) && wj_form_is_uniform(high))
        return whole;
    if (wj_ir_dwords(g->ir, whole.base) != 2 || !wj_form_never_wraps(g, low, false))
        return wj_no_form;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        wj_value above = wj_apply(g, WJ_OP_PACK, wj_ir_u32(g->ir, 0), wj_form_step(g, high, bit));
        wj_form_set_step(g, &whole, bit,
                         wj_apply(g, WJ_OP_ADD, wj_wide_step(g, wj_form_step(g, low, bit)), above));
    }
    return whole;
}

wj_form wj_form_widen(wj_guesser *g, wj_form a, bool is_signed) {
    if (!a.base || !wj_form_never_wraps(g, a, is_signed))
        return wj_no_form;
    wj_form wide = {.base = wj_ir_widen(g->ir, a.base, is_signed)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        wide.step[bit] = a.step[bit] ? wj_wide_step(g, a.step[bit]) : WJ_NONE;
    return wide;
}

// NOLINTNEXTLINE(misc-no-recursion): once, for the high dword.
wj_form wj_form_dword(wj_guesser *g, wj_form a, unsigned index) {
    if (index && a.base && !wj_form_is_uniform(a))
        return wj_form_dword(g, wj_form_shift_right(g, WJ_OP_SHR_S, a, wj_ir_u32(g->ir, 32)), 0);
    if (!a.base)
        return a;
    wj_form dword = {.base = wj_ir_part(g->ir, a.base, index, 1)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (a.step[bit])
            wj_form_set_step(g, &dword, bit, wj_ir_part(g->ir, a.step[bit], 0, 1));
    return dword;
}

wj_value wj_form_encode(wj_guesser *g, wj_form form) {
    form = wj_form_dword(g, form, 0);
    wj_value steps = wj_form_step(g, form, 0);
    for (unsigned bit = 1; 1U << bit < wj_items_of(g->sample); bit++)
        steps = wj_apply(g, WJ_OP_PACK, steps, wj_form_step(g, form, bit));
    return wj_apply(g, WJ_OP_PACK, form.base, steps);
}

wj_value wj_form_value(wj_guesser *g, wj_form form) {
    if (wj_form_is_uniform(form))
        return form.base;
    return wj_ir_append(
        g->ir, (wj_node){.op = WJ_OP_LINEAR, .arg = {wj_form_encode(g, form)}, .dwords = 1});
}
