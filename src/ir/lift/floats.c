#include "ir/lift/floats.h"

#include <math.h>
#include <string.h>

enum { KEEPS_INPUTS = 1, KEEPS_RESULTS = 2 };

const wj_float_format *wj_float_format_of(wj_data_type type) {
    static const wj_float_format f16 = {1, 10, WJ_MODE_ROUND_F64_F16, 15, 0x8000, 0x7c00};
    static const wj_float_format f32 = {1, 23, WJ_MODE_ROUND_F32, 127, 0x80000000, 0x7f800000};
    static const wj_float_format f64 = {
        2, 52, WJ_MODE_ROUND_F64_F16, 1023, UINT64_C(1) << 63, UINT64_C(0x7ff) << 52};
    return type == WJ_DATA_F16 ? &f16 : type == WJ_DATA_F64 ? &f64 : &f32;
}

const wj_float_format *wj_value_format(wj_lifter *l, wj_value value) {
    return wj_float_format_of(wj_ir_dwords(l->ir, value) == 2 ? WJ_DATA_F64 : WJ_DATA_F32);
}

wj_rounding wj_float_rounding(const wj_lifter *l, wj_data_type type) {
    return l->mode >> wj_float_format_of(type)->mode_shift & 3;
}

static bool keeps(const wj_lifter *l, wj_data_type type, unsigned which) {
    return l->mode >> (WJ_MODE_DENORMALS_F32 + wj_float_format_of(type)->mode_shift) & which;
}

bool wj_halves_are_plain(const wj_lifter *l) {
    return wj_float_rounding(l, WJ_DATA_F16) == WJ_ROUND_NEAREST &&
           keeps(l, WJ_DATA_F16, KEEPS_INPUTS) && keeps(l, WJ_DATA_F16, KEEPS_RESULTS) &&
           !(l->mode & WJ_MODE_FP16_OVERFLOW);
}

// Before gfx12, omod is ignored in IEEE mode and where subnormal results are kept.
static bool scales(const wj_lifter *l, wj_data_type type) {
    bool is_ignored = wj_mode_has(l, WJ_MODE_IEEE) || keeps(l, type, KEEPS_RESULTS);
    return l->in->omod != WJ_OMOD_NONE && (l->facts->omod_in_any_mode || !is_ignored);
}

wj_value wj_float_flush(wj_lifter *l, wj_value bits, wj_data_type type) {
    const wj_float_format *format = wj_float_format_of(type);
    wj_value normal = wj_is_nonzero(l, wj_op_k(l, WJ_OP_AND, bits, format->infinity));
    return wj_ir_select(l->ir, normal, bits, wj_op_k(l, WJ_OP_AND, bits, format->sign));
}

wj_value wj_float_flush_input(wj_lifter *l, wj_value bits, wj_data_type type) {
    return keeps(l, type, KEEPS_INPUTS) ? bits : wj_float_flush(l, bits, type);
}

wj_value wj_float_flush_output(wj_lifter *l, wj_value bits, wj_data_type type) {
    return keeps(l, type, KEEPS_RESULTS) && !scales(l, type) ? bits : wj_float_flush(l, bits, type);
}

wj_value wj_float_widen(wj_lifter *l, wj_value bits, wj_data_type type) {
    return type == WJ_DATA_F16 ? wj_op1(l, WJ_OP_F32_FROM_F16, bits) : bits;
}

// Turns a finite value that is too large for f16 into the largest one.
static wj_value saturate_half(wj_lifter *l, wj_value value) {
    wj_value size = wj_float_abs(l, value), largest = wj_float_like(l, value, 65504);
    wj_value over = wj_op2(l, WJ_OP_AND, wj_float_compare(l, size, WJ_GREATER, largest),
                           wj_float_compare_k(l, size, WJ_LESS, INFINITY));
    return wj_ir_select(l->ir, over, wj_op2(l, WJ_OP_OR, wj_float_sign(l, value), largest), value);
}

wj_value wj_float_narrow(wj_lifter *l, wj_value value, wj_data_type type, wj_rounding rounding) {
    if (type != WJ_DATA_F16)
        return value;
    if (l->mode & WJ_MODE_FP16_OVERFLOW)
        value = saturate_half(l, value);
    return wj_rounded(l, WJ_OP_F16_FROM_F32, value, WJ_NONE, rounding);
}

wj_value wj_float_operand(wj_lifter *l, wj_value bits, wj_data_type type) {
    return wj_float_widen(l, wj_float_flush_input(l, bits, type), type);
}

// Subnormal results and -0 become +0.
static wj_value apply_omod(wj_lifter *l, wj_value bits, wj_data_type type) {
    static const double factors[] = {[WJ_OMOD_MUL2] = 2, [WJ_OMOD_MUL4] = 4, [WJ_OMOD_DIV2] = 0.5};
    wj_rounding rounding = wj_float_rounding(l, type);
    wj_value value = wj_float_widen(l, bits, type);
    value =
        wj_rounded(l, WJ_OP_FMUL, value, wj_float_like(l, value, factors[l->in->omod]), rounding);
    bits = wj_float_narrow(l, value, type, rounding);
    wj_value exponent = wj_op_k(l, WJ_OP_AND, bits, wj_float_format_of(type)->infinity);
    return wj_ir_select(l->ir, wj_is_nonzero(l, exponent), bits, wj_like(l, bits, 0));
}

static wj_value apply_clamp(wj_lifter *l, wj_value bits, wj_data_type type) {
    const wj_float_format *format = wj_float_format_of(type);
    wj_value value = wj_float_widen(l, bits, type);
    wj_value one = wj_like(l, bits, (uint64_t)format->bias << format->fraction);
    unsigned to_zero = WJ_LESS | WJ_EQUAL | (wj_mode_has(l, WJ_MODE_DX10_CLAMP) ? WJ_UNORDERED : 0);
    bits = wj_ir_select(l->ir, wj_float_compare_k(l, value, WJ_GREATER, 1), one, bits);
    return wj_ir_select(l->ir, wj_float_compare_k(l, value, to_zero, 0), wj_like(l, bits, 0), bits);
}

wj_value wj_float_modify(wj_lifter *l, wj_value bits, wj_data_type type) {
    wj_take(l, WJ_OMOD);
    if (scales(l, type))
        bits = apply_omod(l, bits, type);
    return wj_clamps(l) ? apply_clamp(l, bits, type) : bits;
}

wj_value wj_float_finish(wj_lifter *l, wj_value bits) {
    wj_data_type type = wj_result_type(l);
    return wj_float_modify(l, wj_float_flush_output(l, bits, type), type);
}

wj_value wj_float_result(wj_lifter *l, wj_value value) {
    return wj_float_finish(l, wj_float_narrow(l, value, wj_result_type(l), wj_result_rounding(l)));
}

wj_value wj_float_like(wj_lifter *l, wj_value value, double number) {
    if (wj_ir_dwords(l->ir, value) == 2) {
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return wj_ir_u64(l->ir, bits);
    }
    float single = (float)number;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return wj_ir_u32(l->ir, bits);
}

wj_value wj_float_outside(wj_lifter *l, wj_value value, double low, double high) {
    unsigned top = wj_ir_dwords(l->ir, value) - 1;
    uint64_t first = wj_ir_node(l->ir, wj_float_like(l, value, low))->imm >> 32 * top;
    uint64_t last = wj_ir_node(l->ir, wj_float_like(l, value, high))->imm >> 32 * top;
    return wj_ir_op(l->ir, WJ_OP_OUTSIDE, wj_dword(l, value, top), WJ_NONE, WJ_NONE,
                    last << 32 | first);
}

wj_value wj_float_exponent(wj_lifter *l, wj_value value) {
    const wj_float_format *format = wj_value_format(l, value);
    unsigned first = format->fraction % 32;
    return wj_bits(l, wj_dword(l, value, format->dwords - 1), first, 31 - first, false);
}

wj_value wj_float_power(wj_lifter *l, wj_value value, wj_value power) {
    const wj_float_format *format = wj_value_format(l, value);
    wj_value biased = wj_op_k(l, WJ_OP_ADD, power, (uint32_t)format->bias);
    wj_value top = wj_op_k(l, WJ_OP_SHL, biased, format->fraction % 32);
    return format->dwords == 2 ? wj_op2(l, WJ_OP_PACK, wj_ir_u32(l->ir, 0), top) : top;
}

// Three factors span the format. A step down leaves so much for the last factor that, if the step
// itself has to round, the result is far below the smallest subnormal.
wj_value wj_float_scale(wj_lifter *l, wj_value value, wj_value power, wj_rounding rounding) {
    const wj_float_format *format = wj_value_format(l, value);
    int32_t highest = format->bias, lowest = 1 - highest;
    wj_value down = wj_ir_u32(l->ir, (uint32_t)lowest + format->fraction + 1);
    for (unsigned i = 0; i < 2; i++) {
        wj_value excess = wj_op2(l, WJ_OP_SUB, power, wj_limit(l, power, lowest, highest));
        wj_value step = wj_ir_select(l->ir, wj_compare_k(l, excess, WJ_LESS | WJ_SIGNED, 0), down,
                                     wj_op_k(l, WJ_OP_MIN_S, excess, (uint32_t)highest));
        value = wj_rounded(l, WJ_OP_FMUL, value, wj_float_power(l, value, step), rounding);
        power = wj_op2(l, WJ_OP_SUB, power, step);
    }
    wj_value rest = wj_float_power(l, value, wj_limit(l, power, lowest, highest));
    return wj_rounded(l, WJ_OP_FMUL, value, rest, rounding);
}
