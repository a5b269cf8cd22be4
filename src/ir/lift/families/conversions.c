// Conversions between floats and integers, and the instructions that pack two results.
#include "ir/lift/floats.h"

enum { UNSIGNED, SIGNED };

static wj_value convert(wj_lifter *l, wj_op op, wj_value a) {
    return wj_float_result(l, wj_rounded(l, op, a, WJ_NONE, wj_result_rounding(l)));
}

static wj_value from_integer(wj_lifter *l, const wj_value *s, uint32_t op) {
    return convert(l, op, s[0]);
}

static wj_value from_byte(wj_lifter *l, const wj_value *s, uint32_t index) {
    return convert(l, WJ_OP_F32_FROM_I32, wj_bits(l, s[0], 8 * index, 8, false));
}

static wj_value from_sixteenths(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value count = wj_op1(l, WJ_OP_F32_FROM_I32, wj_bits(l, s[0], 0, 4, true));
    return wj_float_result(l, wj_float_op_k(l, WJ_OP_FMUL, count, 1.0 / 16));
}

static wj_value resize(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = wj_float_source(l, s, 0);
    if (wj_result_type(l) == WJ_DATA_F64)
        return convert(l, WJ_OP_F64_FROM_F32, x);
    if (wj_ir_dwords(l->ir, x) == 2)
        return convert(l, WJ_OP_F32_FROM_F64, x);
    return wj_float_result(l, x);
}

static wj_value from_high_half(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_float_result(l, wj_float_operand(l, wj_bits(l, s[0], 16, 16, false), WJ_DATA_F16));
}

static wj_value saturate_to_word(wj_lifter *l, wj_value a, bool is_signed) {
    return is_signed ? wj_limit(l, a, INT16_MIN, INT16_MAX)
                     : wj_op_k(l, WJ_OP_MIN_U, a, UINT16_MAX);
}

static wj_value to_dword(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    wj_op op = is_signed ? WJ_OP_I32_FROM_FLOAT : WJ_OP_U32_FROM_FLOAT;
    return wj_always_in_range(l, wj_op1(l, op, wj_float_source(l, s, 0)));
}

static wj_value to_word(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    return saturate_to_word(l, to_dword(l, s, is_signed), is_signed);
}

static wj_value to_floor(wj_lifter *l, const wj_value *s, uint32_t add_half) {
    wj_value x = wj_float_source(l, s, 0);
    if (add_half)
        x = wj_rounded(l, WJ_OP_FADD, x, wj_float_like(l, x, 0.5),
                       wj_float_rounding(l, WJ_DATA_F32));
    x = wj_rounded(l, WJ_OP_FROUND, x, WJ_NONE, WJ_ROUND_DOWN);
    return wj_always_in_range(l, wj_op1(l, WJ_OP_I32_FROM_FLOAT, x));
}

// Puts the first source into the third, as the byte that the second names.
static wj_value to_byte(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value whole = wj_op1(l, WJ_OP_FROUND, wj_float_source(l, s, 0));
    wj_value byte = wj_op_k(l, WJ_OP_MIN_U, wj_op1(l, WJ_OP_U32_FROM_FLOAT, whole), UINT8_MAX);
    wj_value shift = wj_op_k(l, WJ_OP_SHL, s[1], 3);
    wj_value place = wj_op2(l, WJ_OP_SHL, wj_ir_u32(l->ir, UINT8_MAX), shift);
    wj_value others = wj_op2(l, WJ_OP_AND, s[2], wj_ir_not(l->ir, place));
    return wj_always_in_range(l, wj_op2(l, WJ_OP_OR, others, wj_op2(l, WJ_OP_SHL, byte, shift)));
}

static wj_value join(wj_lifter *l, wj_value low, wj_value high) {
    return wj_op2(l, WJ_OP_OR, wj_bits(l, low, 0, 16, false), wj_op_k(l, WJ_OP_SHL, high, 16));
}

// The result is in the low 16 bits.
static wj_value normalised(wj_lifter *l, wj_value x, bool is_signed) {
    x = wj_ir_select(l->ir, wj_float_is_nan(l, x), wj_like(l, x, 0), x);
    x = wj_float_op_k(l, WJ_OP_FMIN, wj_float_op_k(l, WJ_OP_FMAX, x, is_signed ? -1 : 0), 1);
    wj_value steps = wj_float_like(l, x, is_signed ? INT16_MAX : UINT16_MAX);
    wj_value shifter = wj_float_like(l, x, WJ_INTEGER_SHIFTER);
    return wj_always_in_range(l, wj_fma(l, x, steps, shifter, WJ_ROUND_NEAREST));
}

static wj_value to_norm(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    return wj_bits(l, normalised(l, wj_float_source(l, s, 0), is_signed), 0, 16, is_signed);
}

static wj_value pack_norms(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    wj_value low = normalised(l, wj_float_source(l, s, 0), is_signed);
    return join(l, low, normalised(l, wj_float_source(l, s, 1), is_signed));
}

static wj_value pack_words(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    wj_value low = saturate_to_word(l, s[0], is_signed);
    return wj_always_in_range(l, join(l, low, saturate_to_word(l, s[1], is_signed)));
}

static wj_value pack_truncated(wj_lifter *l, const wj_value *s, uint32_t is_signed) {
    wj_op op = is_signed ? WJ_OP_I32_FROM_FLOAT : WJ_OP_U32_FROM_FLOAT;
    wj_value low = wj_op1(l, op, wj_float_source(l, s, 0));
    return pack_words(l, (wj_value[]){low, wj_op1(l, op, wj_float_source(l, s, 1))}, is_signed);
}

// Sources of f32 are rounded toward zero. Those of f16 are flushed only as inputs.
static wj_value pack_halves(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value halves[2];
    for (unsigned i = 0; i < 2; i++) {
        wj_data_type type = l->in->src[i].type;
        wj_value bits = wj_float_flush_input(l, s[i], type);
        if (type != WJ_DATA_F16) {
            bits = wj_float_narrow(l, bits, WJ_DATA_F16, WJ_ROUND_ZERO);
            bits = wj_float_flush_output(l, bits, WJ_DATA_F16);
        }
        halves[i] = wj_float_modify(l, bits, WJ_DATA_F16);
    }
    return wj_op2(l, WJ_OP_OR, halves[0], wj_op_k(l, WJ_OP_SHL, halves[1], 16));
}

const wj_meaning wj_conversions_meanings[] = {
    {WJ_V_CVT_F16_I16, from_integer, WJ_OP_F32_FROM_I32},
    {WJ_V_CVT_F16_U16, from_integer, WJ_OP_F32_FROM_I32},
    {WJ_V_CVT_F32_I32, from_integer, WJ_OP_F32_FROM_I32},
    {WJ_V_CVT_F32_U32, from_integer, WJ_OP_F32_FROM_U32},
    {WJ_V_CVT_F64_I32, from_integer, WJ_OP_F64_FROM_I32},
    {WJ_V_CVT_F64_U32, from_integer, WJ_OP_F64_FROM_U32},
    {WJ_V_CVT_F32_UBYTE0, from_byte, 0},
    {WJ_V_CVT_F32_UBYTE1, from_byte, 1},
    {WJ_V_CVT_F32_UBYTE2, from_byte, 2},
    {WJ_V_CVT_F32_UBYTE3, from_byte, 3},
    {WJ_V_CVT_OFF_F32_I4, from_sixteenths},
    {WJ_V_CVT_F16_F32, resize},
    {WJ_V_CVT_F32_F16, resize},
    {WJ_V_CVT_F32_F64, resize},
    {WJ_V_CVT_F64_F32, resize},
    {WJ_V_CVT_I32_F32, to_dword, SIGNED},
    {WJ_V_CVT_I32_F64, to_dword, SIGNED},
    {WJ_V_CVT_U32_F32, to_dword, UNSIGNED},
    {WJ_V_CVT_U32_F64, to_dword, UNSIGNED},
    {WJ_V_CVT_I16_F16, to_word, SIGNED},
    {WJ_V_CVT_U16_F16, to_word, UNSIGNED},
    {WJ_V_CVT_FLR_I32_F32, to_floor, false},
    {WJ_V_CVT_RPI_I32_F32, to_floor, true},
    {WJ_V_CVT_PK_U8_F32, to_byte},
    {WJ_V_CVT_PKACCUM_U8_F32, to_byte},
    {WJ_V_CVT_NORM_I16_F16, to_norm, SIGNED},
    {WJ_V_CVT_NORM_U16_F16, to_norm, UNSIGNED},
    {WJ_V_CVT_PKNORM_I16_F16, pack_norms, SIGNED},
    {WJ_V_CVT_PKNORM_I16_F32, pack_norms, SIGNED},
    {WJ_V_CVT_PKNORM_U16_F16, pack_norms, UNSIGNED},
    {WJ_V_CVT_PKNORM_U16_F32, pack_norms, UNSIGNED},
    {WJ_V_CVT_PK_I16_I32, pack_words, SIGNED},
    {WJ_V_CVT_PK_U16_U32, pack_words, UNSIGNED},
    {WJ_V_CVT_PKRTZ_F16_F32, pack_halves},
    {WJ_V_PACK_B32_F16, pack_halves},
    {WJ_V_CVT_PK_I16_F32, pack_truncated, SIGNED},
    {WJ_V_CVT_PK_U16_F32, pack_truncated, UNSIGNED},
    {WJ_S_CVT_F32_I32, from_integer, WJ_OP_F32_FROM_I32},
    {WJ_S_CVT_F32_U32, from_integer, WJ_OP_F32_FROM_U32},
    {WJ_S_CVT_I32_F32, to_dword, SIGNED},
    {WJ_S_CVT_U32_F32, to_dword, UNSIGNED},
    {WJ_S_CVT_F16_F32, resize},
    {WJ_S_CVT_F32_F16, resize},
    {WJ_S_CVT_HI_F32_F16, from_high_half},
    {WJ_S_CVT_PK_RTZ_F16_F32, pack_halves},
    {0},
};
