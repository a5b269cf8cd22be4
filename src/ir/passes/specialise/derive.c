// The form of each integer operation.
#include "ir/passes/specialise/form.h"
#include "util/util.h"

enum { ANY_STRIDE = INT32_MAX };

static wj_value both(wj_guesser *g, wj_value a, wj_value b) {
    return wj_apply(g, WJ_OP_AND, a, b);
}

// The bits that a narrow form's steps set, if they are constant and have none in common.
static bool step_bits(wj_guesser *g, wj_form form, uint32_t *bits) {
    *bits = 0;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        uint64_t step = 0;
        if (form.step[bit] && (!wj_ir_is_constant(g->ir, form.step[bit], &step) || step & *bits))
            return false;
        *bits |= (uint32_t)step;
    }
    return true;
}

static wj_value lacks(wj_guesser *g, wj_value value, wj_value bits) {
    return wj_test_k(g, wj_apply(g, WJ_OP_AND, value, bits), WJ_EQUAL, 0);
}

// For a form whose sum never carries, as that of a work-item's id, each bit can be taken alone.
static wj_form bit_by_bit(wj_guesser *g, wj_op op, wj_form a, wj_value operand) {
    uint32_t bits;
    a = wj_form_pin_steps(g, a, ANY_STRIDE, WJ_MAX_ITEMS);
    if (!step_bits(g, a, &bits) || !wj_require(g, lacks(g, a.base, wj_ir_u32(g->ir, bits))))
        return wj_no_form;
    // Only the steps within a host vector decide how it is moved. Others may vary, if they
    // cannot be negative.
    uint32_t pinned = op == WJ_OP_XOR ? bits : 0;
    for (unsigned bit = 0; 1U << bit < g->sample->vector_lanes; bit++)
        pinned |= a.step[bit] ? (uint32_t)wj_sample_of(g, a.step[bit]) : 0;
    wj_value overlap = wj_pin(g, wj_apply_k(g, WJ_OP_AND, operand, pinned));
    if (!overlap)
        return wj_no_form;
    wj_form result = {.base = wj_apply(g, op, a.base, operand)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        if (!a.step[bit])
            continue;
        wj_value other = wj_sample_of(g, a.step[bit]) & pinned ? overlap : operand;
        wj_value step = wj_apply(g, op, other, a.step[bit]);
        wj_form_set_step(g, &result, bit,
                         op == WJ_OP_AND ? step : wj_apply(g, WJ_OP_SUB, step, other));
    }
    return result;
}

static bool is_low_mask(uint32_t mask) {
    return (mask & (mask + 1)) == 0;
}

static wj_form bit_and(wj_guesser *g, wj_form a, wj_value mask) {
    uint32_t sample = (uint32_t)wj_sample_of(g, mask);
    if (is_low_mask(sample)) { // Often it changes no step, whatever its width.
        wj_form same = a;
        same.base = wj_apply(g, WJ_OP_AND, a.base, mask);
        wj_value is_low = lacks(g, mask, wj_apply_k(g, WJ_OP_ADD, mask, 1));
        if (wj_require(g, both(g, is_low, wj_form_within(g, same, mask))))
            return same;
    }
    bool keeps_low = is_low_mask(sample);
    wj_form low, high;
    if (!wj_ir_is_constant(g->ir, mask, NULL) || !(keeps_low || is_low_mask(~sample)))
        return bit_by_bit(g, WJ_OP_AND, a, mask);
    if (!wj_form_split(g, a, (unsigned)__builtin_popcount(keeps_low ? sample : ~sample), &low,
                       &high))
        return wj_no_form;
    return keeps_low ? low : wj_form_add(g, WJ_OP_SUB, a, low);
}

// Compilers write a sum as OR when they know that the two have no bit in common.
static wj_value have_no_common_bit(wj_guesser *g, wj_form a, wj_form b) {
    uint32_t a_bits, b_bits;
    if (step_bits(g, a, &a_bits) && step_bits(g, b, &b_bits) && !(a_bits & b_bits)) {
        wj_value bases = wj_apply(g, WJ_OP_OR, a.base, b.base);
        wj_value apart =
            both(g, lacks(g, a.base, b.base), lacks(g, bases, wj_ir_u32(g->ir, a_bits | b_bits)));
        if (wj_sample_of(g, apart))
            return apart;
    }
    // Or else b may fit below the lowest bit of a.
    wj_value all_of_a = a.base;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        all_of_a = a.step[bit] ? wj_apply(g, WJ_OP_OR, all_of_a, a.step[bit]) : all_of_a;
    uint64_t top = wj_sample_of(g, b.base) + wj_sample_of(g, wj_form_reach(g, b).up);
    wj_value below =
        wj_ir_u32(g->ir, (uint32_t)wj_low_bits(64 - (unsigned)__builtin_clzll(top | 1)));
    return both(g, lacks(g, all_of_a, below), wj_form_within(g, b, below));
}

static wj_form bitwise_dword(wj_guesser *g, wj_op op, wj_form a, wj_form b) {
    bool simple = wj_form_is_uniform(b);
    if (simple && wj_form_is_uniform(a))
        return wj_uniform_form(wj_apply(g, op, a.base, b.base));
    if (op == WJ_OP_AND)
        return simple ? bit_and(g, a, b.base) : wj_no_form;
    if (op == WJ_OP_XOR && simple && wj_ir_is_constant(g->ir, b.base, NULL) &&
        wj_sample_of(g, b.base) == UINT32_MAX)
        return wj_form_add(g, WJ_OP_SUB, b, a);
    if (wj_require(g, have_no_common_bit(g, a, b)) || wj_require(g, have_no_common_bit(g, b, a)))
        return wj_form_add(g, WJ_OP_ADD, a, b);
    return simple ? bit_by_bit(g, op, a, b.base) : wj_no_form;
}

static wj_form bitwise(wj_guesser *g, wj_op op, wj_form a, wj_form b) {
    wj_form halves[2] = {0};
    for (unsigned i = 0; i < wj_ir_dwords(g->ir, a.base); i++) {
        wj_form x = wj_form_dword(g, a, i), y = wj_form_dword(g, b, i);
        halves[i] = x.base && y.base ? bitwise_dword(g, op, x, y) : wj_no_form;
    }
    return wj_form_is_narrow(g, a) ? halves[0] : wj_form_pack(g, halves[0], halves[1]);
}

static wj_form multiply(wj_guesser *g, wj_form a, wj_form b) {
    return wj_form_is_uniform(b) ? wj_form_scale(g, WJ_OP_MUL, a, b.base) : wj_no_form;
}

static wj_form multiply_wide(wj_guesser *g, wj_form a, wj_form b, bool is_signed) {
    a = wj_form_widen(g, a, is_signed);
    return multiply(g, a, wj_form_widen(g, b, is_signed));
}

static wj_form funnel(wj_guesser *g, const wj_form *s) {
    wj_form whole = wj_form_pack(g, s[1], s[0]);
    if (!whole.base || !wj_form_is_uniform(s[2]))
        return wj_no_form;
    wj_value count = wj_apply_k(g, WJ_OP_AND, s[2].base, 31);
    return wj_form_dword(g, wj_form_shift_right(g, WJ_OP_SHR_U, whole, count), 0);
}

static wj_form with_carry(wj_guesser *g, wj_op op, wj_form a, wj_form b, wj_form carry) {
    wj_form sum = wj_form_add(g, op, a, b);
    if (!sum.base)
        return sum;
    wj_value one = wj_ir_select(g->ir, carry.base, wj_constant_like(g, sum.base, 1),
                                wj_constant_like(g, sum.base, 0));
    return wj_form_add(g, op, sum, wj_uniform_form(one));
}

// The lanes agree if neither the arguments nor the sum wrap between them.
static wj_form carry_out(wj_guesser *g, wj_op op, const wj_form *s) {
    wj_op sum = op == WJ_OP_CARRY_OUT ? WJ_OP_ADD : WJ_OP_SUB;
    wj_form result = with_carry(g, sum, s[0], s[1], s[2]);
    for (unsigned i = 0; i < 3; i++) {
        wj_form form = wj_form_widen(g, i < 2 ? s[i] : result, false);
        if (!form.base || !wj_form_is_bounded(g, form))
            return wj_no_form;
    }
    return wj_uniform_form(wj_ir_op(g->ir, op, s[0].base, s[1].base, s[2].base, 0));
}

// Guesses that all lanes agree, which they do if the ends of the two ranges do.
static wj_form compare(wj_guesser *g, wj_form a, unsigned relations, wj_form b) {
    unsigned sign = relations & WJ_SIGNED, order = relations & ~WJ_SIGNED;
    if (!wj_uses(g, WJ_PASS_SPECULATION) || !wj_form_never_wraps(g, a, sign) ||
        !wj_form_never_wraps(g, b, sign))
        return wj_no_form;
    // Equality is a case of its own only if the set treats it unlike both neighbours.
    unsigned below = order & WJ_LESS ? order : ~order, above = order & WJ_GREATER ? order : ~order;
    below = WJ_LESS | (below & WJ_EQUAL) | sign;
    above = WJ_GREATER | (above & WJ_EQUAL) | sign;
    wj_value apart = wj_apply(
        g, WJ_OP_OR,
        wj_ir_compare(g->ir, wj_form_bound(g, a, true), below, wj_form_bound(g, b, false)),
        wj_ir_compare(g->ir, wj_form_bound(g, a, false), above, wj_form_bound(g, b, true)));
    if (!wj_require(g, apart))
        return wj_no_form;
    return wj_uniform_form(wj_ir_compare(g->ir, a.base, relations, b.base));
}

static wj_form choose(wj_guesser *g, wj_form when, wj_form a, wj_form b) {
    if (!when.base)
        return wj_no_form;
    bool same_steps = a.base && b.base;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        same_steps &= a.step[bit] == b.step[bit];
    if (same_steps) {
        a.base = wj_ir_select(g->ir, when.base, a.base, b.base);
        return a;
    }
    wj_form chosen = wj_sample_of(g, when.base) ? a : b;
    return chosen.base && wj_uses(g, WJ_PASS_SPECULATION) && wj_pin(g, when.base) ? chosen
                                                                                  : wj_no_form;
}

static wj_form extreme(wj_guesser *g, wj_form a, unsigned relations, wj_form b) {
    return choose(g, compare(g, a, relations | WJ_EQUAL, b), a, b);
}

static wj_form read_lane(wj_guesser *g, wj_form a, wj_value lane) {
    wj_value sum = a.base, zero = wj_ir_u32(g->ir, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        wj_value is_clear = lacks(g, lane, wj_ir_u32(g->ir, 1U << bit));
        if (a.step[bit] && 1U << bit >= g->sample->lanes)
            return wj_no_form;
        if (a.step[bit])
            sum = wj_apply(g, WJ_OP_ADD, sum, wj_ir_select(g->ir, is_clear, zero, a.step[bit]));
    }
    return wj_uniform_form(sum);
}

// Guesses that a known mask treats all active lanes alike.
static wj_form lane_bit(wj_guesser *g, wj_value bits) {
    wj_value active = wj_is_known(g, g->mask) ? g->mask : g->exec;
    wj_value set = wj_apply(g, WJ_OP_AND, bits, active);
    wj_value all = wj_ir_compare(g->ir, set, WJ_EQUAL, active);
    wj_value alike = wj_apply(g, WJ_OP_OR, all, wj_test_k(g, set, WJ_EQUAL, 0));
    return wj_require(g, alike) ? wj_uniform_form(all) : wj_no_form;
}

static bool commutes(wj_op op) {
    return op == WJ_OP_MUL || op == WJ_OP_AND || op == WJ_OP_OR || op == WJ_OP_XOR ||
           op == WJ_OP_MUL_HIGH_U || op == WJ_OP_MUL_HIGH_S || op == WJ_OP_MUL_WIDE_U;
}

static wj_form derive_linear(wj_guesser *g, const wj_node *node, const wj_form *s) {
    bool swap = commutes(node->op) && wj_form_is_uniform(s[0]);
    wj_form a = s[swap], b = s[!swap];
    bool plain_b = wj_form_is_uniform(b);
    switch (node->op) {
    case WJ_OP_PART: return wj_form_dword(g, a, (unsigned)node->imm);
    case WJ_OP_PACK: return wj_form_pack(g, a, b);
    case WJ_OP_ADD:
    case WJ_OP_SUB: return wj_form_add(g, node->op, a, b);
    case WJ_OP_MUL: return multiply(g, a, b);
    case WJ_OP_AND:
    case WJ_OP_OR:
    case WJ_OP_XOR: return bitwise(g, node->op, a, b);
    case WJ_OP_SHL: return plain_b ? wj_form_scale(g, WJ_OP_SHL, a, b.base) : wj_no_form;
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S: return plain_b ? wj_form_shift_right(g, node->op, a, b.base) : wj_no_form;
    case WJ_OP_COMPARE: return compare(g, a, (unsigned)node->imm, b);
    case WJ_OP_MUL_HIGH_U: return wj_form_dword(g, multiply_wide(g, a, b, false), 1);
    case WJ_OP_MUL_HIGH_S: return wj_form_dword(g, multiply_wide(g, a, b, true), 1);
    case WJ_OP_MUL_WIDE_U: return multiply_wide(g, a, b, false);
    case WJ_OP_FUNNEL: return funnel(g, s);
    case WJ_OP_MIN_U: return extreme(g, a, WJ_LESS, b);
    case WJ_OP_MIN_S: return extreme(g, a, WJ_LESS | WJ_SIGNED, b);
    case WJ_OP_MAX_U: return extreme(g, a, WJ_GREATER, b);
    case WJ_OP_MAX_S: return extreme(g, a, WJ_GREATER | WJ_SIGNED, b);
    case WJ_OP_ADD_CARRY: return with_carry(g, WJ_OP_ADD, a, b, s[2]);
    case WJ_OP_SUB_BORROW: return with_carry(g, WJ_OP_SUB, a, b, s[2]);
    case WJ_OP_CARRY_OUT:
    case WJ_OP_BORROW_OUT: return carry_out(g, node->op, s);
    case WJ_OP_READ_LANE: return read_lane(g, a, b.base);
    default: return wj_no_form;
    }
}

wj_form wj_form_derive(wj_guesser *g, const wj_node *node, const wj_form arguments[3]) {
    const wj_form *s = arguments;
    if (node->op == WJ_OP_SELECT)
        return choose(g, s[0], s[1], s[2]);
    bool uniform = true;
    for (unsigned i = 0; i < 3; i++) {
        if (node->arg[i] && !s[i].base)
            return wj_no_form;
        uniform &= !s[i].base || wj_form_is_uniform(s[i]);
    }
    if (node->op == WJ_OP_LANE_BIT)
        return lane_bit(g, s[0].base);
    if (!uniform || wj_op_kind_of(node->op) != WJ_KIND_INTEGER)
        return derive_linear(g, node, s);
    if (node->op == WJ_OP_PART)
        return wj_uniform_form(wj_ir_part(g->ir, s[0].base, (unsigned)node->imm, node->dwords));
    return wj_uniform_form(wj_ir_op(g->ir, node->op, s[0].base, s[1].base, s[2].base, node->imm));
}
