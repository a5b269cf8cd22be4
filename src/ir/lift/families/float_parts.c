// Instructions that take a float apart or put one together: whole parts, fractions and exponents.
#include "ir/lift/floats.h"

#include <float.h>
#include <math.h>

enum { SUBNORMAL_LIFT = 64 }; // A power of two that makes any subnormal normal.

static wj_value integral(wj_lifter *l, const wj_value *s, uint32_t rounding) {
    wj_value x = wj_float_source(l, s, 0);
    return wj_float_result(l, wj_rounded(l, WJ_OP_FROUND, x, WJ_NONE, rounding));
}

static wj_value fraction(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0);
    wj_value whole = wj_rounded(l, WJ_OP_FROUND, x, WJ_NONE, WJ_ROUND_DOWN);
    wj_value part = wj_rounded(l, WJ_OP_FSUB, x, whole, wj_result_rounding(l));
    uint64_t steps = UINT64_C(2) << wj_float_format_of(wj_result_type(l))->fraction;
    wj_value below_one = wj_float_like(l, x, 1 - 1 / (double)steps);
    wj_value too_large = wj_float_compare(l, part, WJ_GREATER, below_one);
    return wj_float_result(l, wj_ir_select(l->ir, too_large, below_one, part));
}

static wj_value load_exponent(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0);
    if (wj_result_type(l) == WJ_DATA_F16) {
        wj_value factor = wj_float_power(l, x, wj_limit(l, s[1], -64, 64));
        return wj_float_result(l, wj_op2(l, WJ_OP_FMUL, x, factor));
    }
    wj_rounding rounding = wj_result_rounding(l);
    uint64_t bias = (uint64_t)wj_value_format(l, x)->bias;
    wj_value usual = wj_rounded(l, WJ_OP_FMUL, x, wj_float_power(l, x, s[1]), rounding);
    wj_value from_lowest = wj_op_k(l, WJ_OP_ADD, s[1], bias - 1);
    wj_rare_begin(l, wj_compare_k(l, from_lowest, WJ_GREATER | WJ_EQUAL, 2 * bias));
    return wj_float_result(l, wj_ir_rare_end(l->ir, wj_float_scale(l, x, s[1], rounding), usual));
}

static wj_value is_not_normal(wj_lifter *l, wj_value x) {
    bool wide = wj_ir_dwords(l->ir, x) == 2;
    return wj_float_outside(l, x, wide ? DBL_MIN : FLT_MIN, wide ? DBL_MAX : FLT_MAX);
}

// For a value that is not normal: `subnormal` if it is that, or else `special`.
static wj_value if_subnormal(wj_lifter *l, wj_value x, wj_value subnormal, wj_value special) {
    wj_value nonzero = wj_float_compare_k(l, x, WJ_LESS | WJ_GREATER, 0);
    wj_value finite = wj_float_compare_k(l, wj_float_abs(l, x), WJ_LESS, INFINITY);
    return wj_ir_select(l->ir, wj_op2(l, WJ_OP_AND, nonzero, finite), subnormal, special);
}

static wj_value lifted(wj_lifter *l, wj_value x) {
    return wj_op2(l, WJ_OP_FMUL, x, wj_float_power(l, x, wj_ir_u32(l->ir, SUBNORMAL_LIFT)));
}

static wj_value normal_mantissa(wj_lifter *l, wj_value x) {
    wj_value rest = wj_op_k(l, WJ_OP_AND, x, ~wj_value_format(l, x)->infinity);
    return wj_float_op_k(l, WJ_OP_OR, rest, 0.5);
}

static wj_value mantissa(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0), usual = normal_mantissa(l, x);
    wj_rare_begin(l, is_not_normal(l, x));
    wj_value rare = if_subnormal(l, x, normal_mantissa(l, lifted(l, x)), x);
    return wj_float_result(l, wj_ir_rare_end(l->ir, rare, usual));
}

static wj_value exponent(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0), field = wj_float_exponent(l, x);
    uint64_t of_half = (uint64_t)wj_value_format(l, x)->bias - 1;
    wj_value usual = wj_op_k(l, WJ_OP_SUB, field, of_half);
    wj_rare_begin(l, is_not_normal(l, x));
    wj_value small =
        wj_op_k(l, WJ_OP_SUB, wj_float_exponent(l, lifted(l, x)), of_half + SUBNORMAL_LIFT);
    wj_value rare = if_subnormal(l, x, small, wj_ir_u32(l->ir, 0));
    return wj_always_in_range(l, wj_ir_rare_end(l->ir, rare, usual));
}

const wj_meaning wj_float_parts_meanings[] = {
    {WJ_V_RNDNE_F16, integral, WJ_ROUND_NEAREST},
    {WJ_V_RNDNE_F32, integral, WJ_ROUND_NEAREST},
    {WJ_V_RNDNE_F64, integral, WJ_ROUND_NEAREST},
    {WJ_V_CEIL_F16, integral, WJ_ROUND_UP},
    {WJ_V_CEIL_F32, integral, WJ_ROUND_UP},
    {WJ_V_CEIL_F64, integral, WJ_ROUND_UP},
    {WJ_V_FLOOR_F16, integral, WJ_ROUND_DOWN},
    {WJ_V_FLOOR_F32, integral, WJ_ROUND_DOWN},
    {WJ_V_FLOOR_F64, integral, WJ_ROUND_DOWN},
    {WJ_V_TRUNC_F16, integral, WJ_ROUND_ZERO},
    {WJ_V_TRUNC_F32, integral, WJ_ROUND_ZERO},
    {WJ_V_TRUNC_F64, integral, WJ_ROUND_ZERO},
    {WJ_S_RNDNE_F16, integral, WJ_ROUND_NEAREST},
    {WJ_S_RNDNE_F32, integral, WJ_ROUND_NEAREST},
    {WJ_S_CEIL_F16, integral, WJ_ROUND_UP},
    {WJ_S_CEIL_F32, integral, WJ_ROUND_UP},
    {WJ_S_FLOOR_F16, integral, WJ_ROUND_DOWN},
    {WJ_S_FLOOR_F32, integral, WJ_ROUND_DOWN},
    {WJ_S_TRUNC_F16, integral, WJ_ROUND_ZERO},
    {WJ_S_TRUNC_F32, integral, WJ_ROUND_ZERO},
    {WJ_V_FRACT_F16, fraction},
    {WJ_V_FRACT_F32, fraction},
    {WJ_V_FRACT_F64, fraction},
    {WJ_V_LDEXP_F16, load_exponent},
    {WJ_V_LDEXP_F32, load_exponent},
    {WJ_V_LDEXP_F64, load_exponent},
    {WJ_V_FREXP_MANT_F16, mantissa},
    {WJ_V_FREXP_MANT_F32, mantissa},
    {WJ_V_FREXP_MANT_F64, mantissa},
    {WJ_V_FREXP_EXP_I16_F16, exponent},
    {WJ_V_FREXP_EXP_I32_F32, exponent},
    {WJ_V_FREXP_EXP_I32_F64, exponent},
    {0},
};
