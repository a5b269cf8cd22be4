// Sums and products. The f16 forms compute in f32, which has enough bits that
// rounding a sum or a product twice does no harm.
#include "ir/lift/floats.h"
#include "ir/lift/operands.h"

#include <float.h>

enum { IEEE_ZEROS, LEGACY_ZEROS };

static wj_value binary(wj_lifter *l, const wj_value *s, uint32_t op) {
    wj_value a = wj_float_source(l, s, 0), b = wj_float_source(l, s, 1);
    return wj_float_result(l, wj_rounded(l, op, a, b, wj_result_rounding(l)));
}

static wj_value reversed(wj_lifter *l, const wj_value *s, uint32_t op) {
    return binary(l, (wj_value[]){s[1], s[0]}, op);
}

// With legacy zeros, zero times anything is +0.
static wj_value product(wj_lifter *l, wj_value a, wj_value b, uint32_t zeros) {
    wj_value value = wj_rounded(l, WJ_OP_FMUL, a, b, wj_result_rounding(l));
    if (zeros == IEEE_ZEROS)
        return value;
    return wj_ir_select(l->ir, wj_either_is_zero(l, a, b), wj_like(l, value, 0), value);
}

static wj_value multiply(wj_lifter *l, const wj_value *s, uint32_t zeros) {
    wj_value a = wj_float_source(l, s, 0), b = wj_float_source(l, s, 1);
    return wj_float_result(l, product(l, a, b, zeros));
}

// For the specular term of a lighting model.
static wj_value multiply_for_light(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value a = wj_float_source(l, s, 0), b = wj_float_source(l, s, 1);
    wj_value faces = wj_float_compare_k(l, wj_float_source(l, s, 2), WJ_GREATER, 0);
    wj_value lit = wj_op2(l, WJ_OP_AND, faces, wj_float_compare_k(l, b, WJ_GREATER, -FLT_MAX));
    wj_value value = product(l, a, b, LEGACY_ZEROS);
    return wj_float_result(l, wj_ir_select(l->ir, lit, value, wj_float_like(l, a, -FLT_MAX)));
}

static wj_value flushed_value(wj_lifter *l, wj_value bits, wj_data_type type) {
    return wj_float_widen(l, wj_float_flush(l, bits, type), type);
}

// Rounds twice, and flushes in every mode.
static wj_value multiply_add(wj_lifter *l, const wj_value *s, uint32_t zeros) {
    wj_data_type type = wj_result_type(l);
    wj_rounding rounding = wj_result_rounding(l);
    wj_value a = flushed_value(l, s[0], type), b = flushed_value(l, s[1], type);
    wj_value c = flushed_value(l, s[2], type);
    wj_value bits = wj_float_narrow(l, product(l, a, b, zeros), type, rounding);
    wj_value sum = wj_rounded(l, WJ_OP_FADD, flushed_value(l, bits, type), c, rounding);
    bits = wj_float_narrow(l, sum, type, rounding);
    return wj_float_modify(l, wj_float_flush(l, bits, type), type);
}

// Moves the rounded `sum` of a and b one place toward the exact one, if they differ.
static wj_value toward_exact_sum(wj_lifter *l, wj_value sum, wj_value a, wj_value b) {
    wj_value b_share = wj_op2(l, WJ_OP_FSUB, sum, a);
    wj_value a_error = wj_op2(l, WJ_OP_FSUB, a, wj_op2(l, WJ_OP_FSUB, sum, b_share));
    wj_value error = wj_op2(l, WJ_OP_FADD, a_error, wj_op2(l, WJ_OP_FSUB, b, b_share));
    wj_value inward = wj_op_k(l, WJ_OP_SHR_S, wj_op2(l, WJ_OP_XOR, error, sum), 31);
    wj_value moved = wj_op2(l, WJ_OP_ADD, sum, wj_op_k(l, WJ_OP_OR, inward, 1));
    return wj_ir_select(l->ir, wj_float_compare_k(l, error, WJ_LESS | WJ_GREATER, 0), moved, sum);
}

// Rounding to f32 first misleads only when it lands halfway between two f16 numbers.
static wj_value nearest_half_fma(wj_lifter *l, wj_value a, wj_value b, wj_value c) {
    wj_value sum = wj_fma(l, a, b, c, WJ_ROUND_NEAREST);
    wj_value bits = wj_float_narrow(l, sum, WJ_DATA_F16, WJ_ROUND_NEAREST);
    wj_value is_short = wj_compare_k(l, wj_op_k(l, WJ_OP_AND, sum, 0xfff), WJ_EQUAL, 0);
    wj_value changed =
        wj_float_compare(l, wj_float_widen(l, bits, WJ_DATA_F16), WJ_LESS | WJ_GREATER, sum);
    wj_ir_rare_begin(l->ir, wj_op2(l, WJ_OP_AND, is_short, changed));
    wj_value moved = toward_exact_sum(l, sum, wj_op2(l, WJ_OP_FMUL, a, b), c);
    return wj_ir_rare_end(l->ir, wj_float_narrow(l, moved, WJ_DATA_F16, WJ_ROUND_NEAREST), bits);
}

static wj_value fused(wj_lifter *l, const wj_value *s, uint32_t zeros) {
    wj_value a = wj_float_source(l, s, 0), b = wj_float_source(l, s, 1);
    wj_value c = wj_float_source(l, s, 2);
    if (wj_result_type(l) == WJ_DATA_F16 && wj_result_rounding(l) == WJ_ROUND_NEAREST)
        return wj_float_finish(l, nearest_half_fma(l, a, b, c));
    wj_value sum = wj_fma(l, a, b, c, wj_result_rounding(l));
    if (zeros == LEGACY_ZEROS)
        sum = wj_ir_select(l->ir, wj_either_is_zero(l, a, b), c, sum);
    return wj_float_result(l, sum);
}

static wj_value fused_halves(wj_lifter *l, const wj_value *raw, uint32_t unused) {
    if (!wj_halves_are_plain(l) || l->in->omod != WJ_OMOD_NONE || wj_clamps(l))
        return WJ_NONE;
    wj_value s[3];
    for (unsigned i = 0; i < 3; i++)
        s[i] = wj_prepare_source(l, &l->in->src[i], raw[i]);
    return wj_ir_op(l->ir, WJ_OP_FMA_HALVES, s[0], s[1], s[2], 0);
}

// An f32 operation, whatever its sources and its destination are.
static wj_value fused_mix(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value a = wj_float_source(l, s, 0), b = wj_float_source(l, s, 1);
    wj_value sum = wj_fma(l, a, b, wj_float_source(l, s, 2), wj_float_rounding(l, WJ_DATA_F32));
    if (wj_result_type(l) == WJ_DATA_F16)
        sum = wj_float_flush_output(l, sum, WJ_DATA_F32);
    return wj_float_result(l, sum);
}

const wj_meaning wj_float_arithmetic_meanings[] = {
    {WJ_V_ADD_F16, binary, WJ_OP_FADD},
    {WJ_V_ADD_F32, binary, WJ_OP_FADD},
    {WJ_V_ADD_F64, binary, WJ_OP_FADD},
    {WJ_V_PK_ADD_F16, binary, WJ_OP_FADD},
    {WJ_V_PK_ADD_F32, binary, WJ_OP_FADD},
    {WJ_V_SUB_F16, binary, WJ_OP_FSUB},
    {WJ_V_SUB_F32, binary, WJ_OP_FSUB},
    {WJ_V_SUBREV_F16, reversed, WJ_OP_FSUB},
    {WJ_V_SUBREV_F32, reversed, WJ_OP_FSUB},
    {WJ_V_MUL_F16, multiply, IEEE_ZEROS},
    {WJ_V_MUL_F32, multiply, IEEE_ZEROS},
    {WJ_V_MUL_F64, multiply, IEEE_ZEROS},
    {WJ_V_PK_MUL_F16, multiply, IEEE_ZEROS},
    {WJ_V_PK_MUL_F32, multiply, IEEE_ZEROS},
    {WJ_V_MUL_LEGACY_F32, multiply, LEGACY_ZEROS},
    {WJ_V_MAD_F16, multiply_add, IEEE_ZEROS},
    {WJ_V_MAD_F32, multiply_add, IEEE_ZEROS},
    {WJ_V_MAC_F16, multiply_add, IEEE_ZEROS},
    {WJ_V_MAC_F32, multiply_add, IEEE_ZEROS},
    {WJ_V_MADMK_F16, multiply_add, IEEE_ZEROS},
    {WJ_V_MADMK_F32, multiply_add, IEEE_ZEROS},
    {WJ_V_MADAK_F16, multiply_add, IEEE_ZEROS},
    {WJ_V_MADAK_F32, multiply_add, IEEE_ZEROS},
    {WJ_V_MAD_LEGACY_F16, multiply_add, IEEE_ZEROS},
    {WJ_V_MAD_LEGACY_F32, multiply_add, LEGACY_ZEROS},
    {WJ_V_MAC_LEGACY_F32, multiply_add, LEGACY_ZEROS},
    {WJ_V_FMA_F16, fused},
    {WJ_V_FMA_F32, fused},
    {WJ_V_FMA_F64, fused},
    {WJ_V_FMA_LEGACY_F16, fused},
    {WJ_V_FMAC_F32, fused},
    {WJ_V_FMAC_F64, fused},
    {WJ_V_FMAC_F16, fused},
    {WJ_V_FMAMK_F16, fused},
    {WJ_V_FMAMK_F32, fused},
    {WJ_V_FMAAK_F16, fused},
    {WJ_V_FMAAK_F32, fused},
    {WJ_V_FMA_LEGACY_F32, fused, LEGACY_ZEROS},
    {WJ_V_FMAC_LEGACY_F32, fused, LEGACY_ZEROS},
    {WJ_V_MULLIT_F32, multiply_for_light},
    {WJ_V_PK_FMA_F16, fused, .lift_both = fused_halves},
    {WJ_V_PK_FMA_F32, fused},
    {WJ_V_PK_FMAC_F16, fused, .lift_both = fused_halves},
    {WJ_V_FMA_MIX_F32, fused_mix},
    {WJ_V_FMA_MIXLO_F16, fused_mix},
    {WJ_V_FMA_MIXHI_F16, fused_mix},
    {WJ_S_ADD_F16, binary, WJ_OP_FADD},
    {WJ_S_ADD_F32, binary, WJ_OP_FADD},
    {WJ_S_SUB_F16, binary, WJ_OP_FSUB},
    {WJ_S_SUB_F32, binary, WJ_OP_FSUB},
    {WJ_S_MUL_F16, multiply, IEEE_ZEROS},
    {WJ_S_MUL_F32, multiply, IEEE_ZEROS},
    {WJ_S_FMAC_F16, fused},
    {WJ_S_FMAC_F32, fused},
    {WJ_S_FMAMK_F32, fused},
    {WJ_S_FMAAK_F32, fused},
    {0},
};
