// The helpers around a division by Newton's method. Their special cases all need an operand that is
// zero, huge, tiny or not finite, so one test of the exponents skips them.
#include "ir/lift/floats.h"

#include <float.h>
#include <math.h>

typedef struct {
    double step;              // What v_div_scale multiplies or divides by.
    double smallest, largest; // Of the normal numbers.
    double subnormal_gap;
    uint32_t huge_gap;        // Between exponents, for a quotient that may overflow.
    uint32_t small_numerator; // The highest exponent that is scaled up.
} division_limits;

static const division_limits *limits_of(wj_lifter *l, wj_value value) {
    static const division_limits limits[] = {
        {0x1p64, FLT_MIN, FLT_MAX, FLT_TRUE_MIN, 96, 23},
        {0x1p128, DBL_MIN, DBL_MAX, DBL_TRUE_MIN, 768, 53},
    };
    return &limits[wj_ir_dwords(l->ir, value) - 1];
}

// Whether either size is so far from 1 that the two could be a huge gap apart.
static wj_value is_extreme(wj_lifter *l, wj_value a, wj_value b) {
    double high = ldexp(1, (int)limits_of(l, a)->huge_gap / 2 - 1);
    wj_value first = wj_float_outside(l, a, 1 / high, high);
    return wj_op2(l, WJ_OP_OR, first, wj_float_outside(l, b, 1 / high, high));
}

// Whether the exact quotient of two sizes is below the normal numbers, yet not zero.
static wj_value is_tiny_quotient(wj_lifter *l, wj_value numerator, wj_value denominator) {
    wj_value raised =
        wj_float_op_k(l, WJ_OP_FMUL, numerator, 1 / limits_of(l, numerator)->smallest);
    wj_value below = wj_float_compare(l, raised, WJ_LESS, denominator);
    return wj_op2(l, WJ_OP_AND, below, wj_float_compare_k(l, denominator, WJ_LESS, INFINITY));
}

// Hardware goes by the exponents, so one that is just normal may count too.
static wj_value has_tiny_quotient(wj_lifter *l, wj_value denominator, wj_value numerator) {
    wj_value size = wj_float_abs(l, denominator), below = wj_float_exponent(l, denominator);
    wj_value gap = wj_op2(l, WJ_OP_SUB, below, wj_float_exponent(l, numerator));
    wj_value is_far = wj_compare_k(l, gap, WJ_GREATER | WJ_EQUAL | WJ_SIGNED,
                                   (uint32_t)wj_value_format(l, size)->bias - 1);
    is_far = wj_op2(l, WJ_OP_AND, is_far, wj_float_compare_k(l, size, WJ_LESS, INFINITY));
    return wj_op2(l, WJ_OP_OR, is_far, is_tiny_quotient(l, wj_float_abs(l, numerator), size));
}

static wj_value has_huge_quotient(wj_lifter *l, wj_value denominator, wj_value numerator) {
    wj_value above = wj_float_exponent(l, numerator);
    wj_value gap = wj_op2(l, WJ_OP_SUB, above, wj_float_exponent(l, denominator));
    return wj_compare_k(l, gap, WJ_GREATER | WJ_EQUAL | WJ_SIGNED,
                        limits_of(l, numerator)->huge_gap);
}

// `factor` if x is the given operand, or else 1.
static wj_value only_for(wj_lifter *l, wj_value x, wj_value operand, double factor) {
    wj_value is_scaled = wj_float_compare(l, x, WJ_EQUAL, operand);
    return wj_ir_select(l->ir, is_scaled, wj_float_like(l, x, factor), wj_float_like(l, x, 1));
}

// Each case overrides those before it.
static wj_value scaling_factor(wj_lifter *l, wj_value x, wj_value denominator, wj_value numerator) {
    const division_limits *limits = limits_of(l, x);
    wj_value one = wj_float_like(l, x, 1), up = wj_float_like(l, x, limits->step);
    wj_value size = wj_float_abs(l, denominator);
    wj_value tiny = has_tiny_quotient(l, denominator, numerator);
    wj_value small = wj_compare_k(l, wj_float_exponent(l, numerator), WJ_LESS | WJ_EQUAL,
                                  limits->small_numerator);
    wj_value subnormal = wj_float_compare_k(l, size, WJ_LESS, limits->smallest);
    wj_value huge = has_huge_quotient(l, denominator, numerator);
    wj_value down = only_for(l, x, denominator, 1 / limits->step);
    down = wj_ir_select(l->ir, tiny, down, wj_float_like(l, x, 1 / limits->step));

    wj_value factor = wj_ir_select(l->ir, small, up, one);
    factor = wj_ir_select(l->ir, tiny, only_for(l, x, numerator, limits->step), factor);
    factor = wj_ir_select(l->ir, is_tiny_quotient(l, one, size), down, factor);
    factor = wj_ir_select(l->ir, subnormal, up, factor);
    factor = wj_ir_select(l->ir, huge, only_for(l, x, denominator, limits->step), factor);
    wj_value zero = wj_either_is_zero(l, denominator, numerator);
    return wj_ir_select(l->ir, zero, wj_float_like(l, x, NAN), factor);
}

// Whether only one operand is scaled, which v_div_fmas then has to undo. Hardware counts a zero
// too.
static wj_value is_lopsided(wj_lifter *l, wj_value denominator, wj_value numerator) {
    wj_value tiny = has_tiny_quotient(l, denominator, numerator);
    wj_value either = wj_op2(l, WJ_OP_OR, tiny, has_huge_quotient(l, denominator, numerator));
    return wj_op2(l, WJ_OP_OR, either, wj_either_is_zero(l, denominator, numerator));
}

static wj_value scale(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0), denominator = wj_float_source(l, s, 1);
    wj_value numerator = wj_float_source(l, s, 2), never = wj_ir_bool(l->ir, false);
    wj_value extreme = is_extreme(l, denominator, numerator);
    wj_rare_begin(l, extreme);
    wj_value lopsided = wj_ir_rare_end(l->ir, is_lopsided(l, denominator, numerator), never);
    wj_rare_begin(l, extreme);
    wj_value factor = scaling_factor(l, x, denominator, numerator);
    wj_value scaled = wj_rounded(l, WJ_OP_FMUL, x, factor, wj_result_rounding(l));
    wj_value bits = wj_float_result(l, wj_ir_rare_end(l->ir, scaled, x));
    wj_write_mask(l, &l->in->dst[1], lopsided);
    return bits;
}

// If scaling `sum` down would land halfway between two subnormals, gives its neighbour on the side
// of the exact sum.
static wj_value break_tie(wj_lifter *l, const wj_value *s, wj_value sum) {
    const division_limits *limits = limits_of(l, sum);
    wj_value scaled = wj_float_op_k(l, WJ_OP_FMUL, sum, 1 / limits->step);
    wj_value lost = wj_fma(l, scaled, wj_float_like(l, sum, -limits->step), sum, WJ_ROUND_NEAREST);
    wj_value is_tie = wj_float_compare_k(l, wj_float_abs(l, lost), WJ_EQUAL,
                                         limits->subnormal_gap * limits->step / 2);
    wj_value up = wj_fma(l, s[0], s[1], s[2], WJ_ROUND_UP);
    wj_value down = wj_fma(l, s[0], s[1], s[2], WJ_ROUND_DOWN);
    wj_value other = wj_ir_select(l->ir, wj_float_compare(l, up, WJ_EQUAL, sum), down, up);
    return wj_ir_select(l->ir, is_tie, other, sum);
}

static wj_value scaled_down(wj_lifter *l, const wj_value *s, wj_value sum, wj_rounding rounding) {
    const division_limits *limits = limits_of(l, sum);
    wj_value factor = wj_float_like(l, sum, 1 / limits->step);
    wj_value safe = rounding == WJ_ROUND_NEAREST ? break_tie(l, s, sum) : sum;
    wj_value scaled = wj_rounded(l, WJ_OP_FMUL, safe, factor, rounding);
    // Where the sum overflowed, the addend is too small for its scale to matter.
    wj_value early = wj_fma(l, wj_op2(l, WJ_OP_FMUL, s[0], factor), s[1], s[2], rounding);
    wj_value size = wj_float_abs(l, sum);
    wj_value overflowed = wj_float_compare_k(l, size, WJ_GREATER | WJ_EQUAL, limits->largest);
    wj_value finite = wj_float_compare_k(l, wj_float_abs(l, s[1]), WJ_LESS, INFINITY);
    return wj_ir_select(l->ir, wj_op2(l, WJ_OP_AND, overflowed, finite), early, scaled);
}

// Never flushes its sources.
static wj_value fused_and_scaled(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_rounding rounding = wj_result_rounding(l);
    wj_value sum = wj_fma(l, s[0], s[1], s[2], rounding);
    wj_ir_rare_begin(l->ir, wj_op1(l, WJ_OP_LANE_BIT, s[3]));
    wj_value step = wj_float_like(l, sum, limits_of(l, sum)->step);
    wj_value up = wj_rounded(l, WJ_OP_FMUL, sum, step, rounding);
    wj_value is_small = wj_float_compare_k(l, wj_float_abs(l, s[2]), WJ_LESS, 2);
    wj_value scaled = wj_ir_select(l->ir, is_small, scaled_down(l, s, sum, rounding), up);
    return wj_float_result(l, wj_ir_rare_end(l->ir, scaled, sum));
}

// Replaces a quotient that is out of range with what MODE's rounding makes of such a number.
static wj_value bounded(wj_lifter *l, wj_value quotient, wj_value denominator, wj_value numerator) {
    const wj_float_format *format = wj_value_format(l, quotient);
    const division_limits *limits = limits_of(l, quotient);
    wj_value above = wj_float_exponent(l, numerator);
    wj_value gap = wj_op2(l, WJ_OP_SUB, wj_float_exponent(l, denominator), above);
    wj_value under =
        wj_compare_k(l, gap, WJ_GREATER | WJ_SIGNED, (uint32_t)format->bias + format->fraction);
    wj_value over =
        wj_float_compare_k(l, wj_float_abs(l, quotient), WJ_EQUAL | WJ_UNORDERED, INFINITY);
    wj_value largest = wj_float_like(l, quotient, limits->largest);
    wj_value root =
        wj_ir_select(l->ir, under, wj_float_like(l, quotient, limits->smallest), largest);
    wj_value square =
        wj_rounded(l, WJ_OP_FMUL, wj_op2(l, WJ_OP_OR, wj_float_sign(l, quotient), root), root,
                   wj_result_rounding(l));
    return wj_ir_select(l->ir, wj_op2(l, WJ_OP_OR, under, over), square, quotient);
}

static wj_value is_special(wj_lifter *l, wj_value x) {
    wj_value zero_or_nan = wj_float_compare_k(l, x, WJ_EQUAL | WJ_UNORDERED, 0);
    return wj_op2(l, WJ_OP_OR, zero_or_nan,
                  wj_float_compare_k(l, wj_float_abs(l, x), WJ_EQUAL, INFINITY));
}

static wj_value fix_up(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value size = wj_float_abs(l, wj_float_source(l, s, 0));
    wj_value denominator = wj_float_source(l, s, 1), numerator = wj_float_source(l, s, 2);
    wj_value sign = wj_float_sign(l, wj_op2(l, WJ_OP_XOR, denominator, numerator));
    wj_value usual = wj_op2(l, WJ_OP_OR, size, sign);
    wj_value not_finite = wj_float_outside(l, size, 0, limits_of(l, size)->largest);
    wj_rare_begin(l, wj_op2(l, WJ_OP_OR, not_finite, is_extreme(l, denominator, numerator)));
    wj_value rare =
        wj_result_type(l) == WJ_DATA_F16 ? usual : bounded(l, usual, denominator, numerator);
    // For zeros, infinities and NaNs, the manual's answers are those of IEEE division.
    wj_value special = is_special(l, denominator);
    special = wj_op2(l, WJ_OP_OR, special, is_special(l, numerator));
    rare = wj_ir_select(l->ir, special, wj_op2(l, WJ_OP_FDIV, numerator, denominator), rare);
    return wj_float_result(l, wj_ir_rare_end(l->ir, rare, usual));
}

const wj_meaning wj_division_meanings[] = {
    {WJ_V_DIV_SCALE_F32, scale},
    {WJ_V_DIV_SCALE_F64, scale},
    {WJ_V_DIV_FMAS_F32, fused_and_scaled},
    {WJ_V_DIV_FMAS_F64, fused_and_scaled},
    {WJ_V_DIV_FIXUP_F16, fix_up},
    {WJ_V_DIV_FIXUP_F32, fix_up},
    {WJ_V_DIV_FIXUP_F64, fix_up},
    {WJ_V_DIV_FIXUP_LEGACY_F16, fix_up},
    {0},
};
