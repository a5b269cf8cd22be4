// What depends on where the lanes of a form lie.
#include "ir/passes/specialise/form.h"
#include "util/util.h"

static wj_value widened(wj_guesser *g, wj_value value) {
    return wj_ir_dwords(g->ir, value) == 1 ? wj_ir_widen(g->ir, value, false) : value;
}

wj_value wj_form_within(wj_guesser *g, wj_form form, wj_value limit) {
    wj_reach reach = wj_form_reach(g, form);
    wj_value base = widened(g, form.base);
    wj_value below = wj_ir_compare(g->ir, wj_apply(g, WJ_OP_ADD, base, reach.up),
                                   WJ_LESS | WJ_EQUAL, widened(g, limit));
    uint64_t up, last;
    if (wj_ir_is_constant(g->ir, reach.up, &up) && wj_ir_is_constant(g->ir, limit, &last) &&
        up <= last)
        below = wj_test_k(g, form.base, WJ_LESS | WJ_EQUAL, last - up);
    if (!reach.down)
        return below;
    return wj_apply(g, WJ_OP_AND, below,
                    wj_test_k(g, base, WJ_GREATER | WJ_EQUAL, -(uint64_t)reach.down));
}

wj_value wj_form_bound(wj_guesser *g, wj_form form, bool upper) {
    wj_reach reach = wj_form_reach(g, form);
    wj_value distance = upper ? reach.up : wj_ir_u64(g->ir, (uint64_t)reach.down);
    return wj_apply(g, WJ_OP_ADD, form.base,
                    wj_ir_part(g->ir, distance, 0, wj_ir_dwords(g->ir, form.base)));
}

bool wj_form_never_wraps(wj_guesser *g, wj_form form, bool is_signed) {
    if (wj_form_is_uniform(form))
        return true;
    if (wj_form_is_narrow(g, form)) {
        form.base = wj_apply_k(g, WJ_OP_XOR, form.base, (uint64_t)is_signed << 31);
        return wj_require(g, wj_form_within(g, form, wj_ir_u32(g->ir, UINT32_MAX)));
    }
    return wj_form_is_bounded(g, form) &&
           wj_require(g, wj_ir_compare(g->ir, wj_form_bound(g, form, false),
                                       WJ_LESS | WJ_EQUAL | (is_signed ? WJ_SIGNED : 0),
                                       wj_form_bound(g, form, true)));
}

static bool split_step(wj_guesser *g, wj_value step, unsigned bits, wj_value *low, wj_value *high) {
    int64_t sample = wj_signed_sample_of(g, step);
    uint64_t size = sample < 0 ? -(uint64_t)sample : (uint64_t)sample, mask = wj_low_bits(bits);
    *low = *high = wj_constant_like(g, step, 0);
    if (sample >= 0 && size <= mask) {
        *low = step;
        return true;
    }
    if (sample > 0 && !(size & mask)) {
        *high = wj_apply_k(g, WJ_OP_SHR_U, step, bits);
        return wj_require(g, wj_test_k(g, wj_apply_k(g, WJ_OP_AND, step, mask), WJ_EQUAL, 0));
    }
    *low = wj_constant_like(g, step, sample < 0 ? -(size & mask) : size & mask);
    *high = wj_constant_like(g, step, sample < 0 ? -(size >> bits) : size >> bits);
    return wj_pin(g, step);
}

bool wj_form_split(wj_guesser *g, wj_form form, unsigned bits, wj_form *low, wj_form *high) {
    *low = wj_uniform_form(wj_apply_k(g, WJ_OP_AND, form.base, wj_low_bits(bits)));
    *high = wj_no_form;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        wj_value below, above;
        if (!form.step[bit])
            continue;
        if (!split_step(g, form.step[bit], bits, &below, &above))
            return false;
        wj_form_set_step(g, low, bit, below);
        wj_form_set_step(g, high, bit, above);
    }
    return wj_form_is_uniform(*low) ||
           (wj_form_is_bounded(g, *low) &&
            wj_require(g,
                       wj_form_within(g, *low, wj_constant_like(g, form.base, wj_low_bits(bits)))));
}

wj_form wj_form_shift_right(wj_guesser *g, wj_op op, wj_form a, wj_value count) {
    wj_value pinned = wj_pin(g, count);
    unsigned width = 32 * wj_ir_dwords(g->ir, a.base), bits = wj_sample_of(g, pinned) % width;
    wj_form low, high;
    if (pinned && !bits)
        return a;
    if (!pinned || !wj_form_split(g, a, bits, &low, &high))
        return wj_no_form;
    high.base = wj_apply(g, op, a.base, pinned);
    if (wj_form_is_uniform(high))
        return high;
    // The argument has not wrapped if the result stays among the numbers that the shift can give.
    wj_form from_least = high;
    uint64_t largest = wj_low_bits(width - bits);
    from_least.base = wj_apply_k(g, WJ_OP_ADD, high.base, op == WJ_OP_SHR_S ? largest / 2 + 1 : 0);
    bool fits = wj_form_is_bounded(g, high) &&
                wj_require(g, wj_form_within(g, from_least, wj_constant_like(g, a.base, largest)));
    return fits ? high : wj_no_form;
}
