#include "ir/passes/specialise/form.h"

// Keeps the sum of the steps from wrapping, and each within a signed dword.
enum { LARGEST_STEP = (1 << 29) - 1 };

bool wj_form_is_uniform(wj_form form) {
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (form.step[bit])
            return false;
    return form.base;
}

void wj_form_set_step(wj_guesser *g, wj_form *form, unsigned bit, wj_value step) {
    uint64_t constant;
    form->step[bit] = wj_ir_is_constant(g->ir, step, &constant) && !constant ? WJ_NONE : step;
}

wj_value wj_form_step(wj_guesser *g, wj_form form, unsigned bit) {
    return form.step[bit] ? form.step[bit] : wj_constant_like(g, form.base, 0);
}

wj_value wj_wide_step(wj_guesser *g, wj_value step) {
    if (wj_ir_dwords(g->ir, step) == 2)
        return step;
    return wj_ir_widen(g->ir, step, wj_ir_is_constant(g->ir, step, NULL));
}

wj_reach wj_form_reach(wj_guesser *g, wj_form form) {
    uint64_t down = 0, up = 0;
    wj_value varying = wj_ir_u64(g->ir, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        wj_value step = form.step[bit];
        if (step && !wj_ir_is_constant(g->ir, step, NULL))
            varying = wj_apply(g, WJ_OP_ADD, varying, wj_wide_step(g, step));
        else if (step)
            *(wj_signed_sample_of(g, step) < 0 ? &down : &up) +=
                (uint64_t)wj_signed_sample_of(g, step);
    }
    return (wj_reach){(int64_t)down, wj_apply_k(g, WJ_OP_ADD, varying, up)};
}

wj_form wj_form_pin_steps(wj_guesser *g, wj_form form, int64_t stride, unsigned items) {
    for (unsigned bit = 0; 1U << bit < items; bit++) {
        int64_t sample = form.step[bit] ? wj_signed_sample_of(g, form.step[bit]) : 0;
        wj_value pinned = form.step[bit] && sample <= stride << bit && sample >= -(stride << bit)
                              ? wj_pin(g, form.step[bit])
                              : WJ_NONE;
        if (pinned)
            wj_form_set_step(g, &form, bit, pinned);
    }
    return form;
}

static wj_value steps_are_small(wj_guesser *g, wj_form form) {
    wj_value bits = wj_ir_u64(g->ir, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        wj_value step = form.step[bit];
        if (step && wj_ir_is_constant(g->ir, step, NULL) && wj_signed_sample_of(g, step) < 0)
            step = wj_ir_u64(g->ir, -wj_sample_of(g, step));
        bits = step ? wj_apply(g, WJ_OP_OR, bits, step) : bits;
    }
    return wj_test_k(g, bits, WJ_LESS | WJ_EQUAL, LARGEST_STEP);
}

bool wj_form_is_bounded(wj_guesser *g, wj_form form) {
    return wj_form_is_narrow(g, form) || wj_require(g, steps_are_small(g, form));
}

wj_form wj_form_add(wj_guesser *g, wj_op add_or_sub, wj_form a, wj_form b) {
    if (!a.base || !b.base)
        return wj_no_form;
    wj_form sum = {.base = wj_apply(g, add_or_sub, a.base, b.base)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (add_or_sub == WJ_OP_ADD || a.step[bit] != b.step[bit])
            wj_form_set_step(
                g, &sum, bit,
                wj_apply(g, add_or_sub, wj_form_step(g, a, bit), wj_form_step(g, b, bit)));
    return sum;
}

wj_form wj_form_scale(wj_guesser *g, wj_op mul_or_shl, wj_form a, wj_value factor) {
    if (!a.base)
        return wj_no_form;
    wj_form product = {.base = wj_apply(g, mul_or_shl, a.base, factor)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (a.step[bit])
            wj_form_set_step(g, &product, bit, wj_apply(g, mul_or_shl, a.step[bit], factor));
    return product;
}
