// What the float families share: formats, and the parts of MODE and of an instruction that act on
// inputs and results.
//
// "Bits" are a number in its own format; those of an f16 have a clear high half. A "value" is what
// the IR computes on, which for f16 is the same number as an f32.
#pragma once

#include "ir/lift/lifter.h"

// Adding this to a small f32 rounds it to an integer, which then fills the low bits.
#define WJ_INTEGER_SHIFTER 0x1.8p23

typedef struct {
    unsigned dwords;
    unsigned fraction; // How many bits it has.
    unsigned mode_shift;
    int bias;
    uint64_t sign;
    uint64_t infinity; // Also the mask of the exponent.
} wj_float_format;

const wj_float_format *wj_float_format_of(wj_data_type type);
const wj_float_format *wj_value_format(wj_lifter *l, wj_value value);
wj_rounding wj_float_rounding(const wj_lifter *l, wj_data_type type);

// Whether MODE has them round to nearest, keep subnormals and overflow to infinity.
bool wj_halves_are_plain(const wj_lifter *l);

// Bits to bits. The first makes subnormals zero; the others do so if MODE asks for it.
wj_value wj_float_flush(wj_lifter *l, wj_value bits, wj_data_type type);
wj_value wj_float_flush_input(wj_lifter *l, wj_value bits, wj_data_type type);
wj_value wj_float_flush_output(wj_lifter *l, wj_value bits, wj_data_type type);
// Bits to bits: the instruction's output modifier, then its clamp.
wj_value wj_float_modify(wj_lifter *l, wj_value bits, wj_data_type type);

// Bits to a value, and back. Widening makes an f16 NaN quiet.
wj_value wj_float_widen(wj_lifter *l, wj_value bits, wj_data_type type);
wj_value wj_float_narrow(wj_lifter *l, wj_value value, wj_data_type type, wj_rounding rounding);

// Flushes as MODE says, and widens.
wj_value wj_float_operand(wj_lifter *l, wj_value bits, wj_data_type type);
// Flushes the destination's bits as MODE says, and applies the modifiers.
wj_value wj_float_finish(wj_lifter *l, wj_value bits);
// Narrows a value to the destination's type as MODE says, and finishes it.
wj_value wj_float_result(wj_lifter *l, wj_value value);

// A constant of the same width as `value`.
wj_value wj_float_like(wj_lifter *l, wj_value value, double number);
// Whether a value is NaN or its size is outside a finite range. Only an f64's top dword counts.
wj_value wj_float_outside(wj_lifter *l, wj_value value, double low, double high);
// The exponent field of a value, in one dword.
wj_value wj_float_exponent(wj_lifter *l, wj_value value);
// 2^power in the format of `value`, which must hold it as a normal number.
wj_value wj_float_power(wj_lifter *l, wj_value value, wj_value power);
// value * 2^power for any power, rounded once.
wj_value wj_float_scale(wj_lifter *l, wj_value value, wj_value power, wj_rounding rounding);

// Opens a rare bracket that ignores inactive lanes, whose leftovers often look like special cases.
static inline void wj_rare_begin(wj_lifter *l, wj_value condition) {
    wj_ir_rare_begin(l->ir, wj_op2(l, WJ_OP_AND, condition, l->mask));
}

static inline wj_data_type wj_result_type(const wj_lifter *l) {
    return wj_element_type(l->in->dst[0].type);
}

static inline wj_rounding wj_result_rounding(const wj_lifter *l) {
    return wj_float_rounding(l, wj_result_type(l));
}

static inline wj_value wj_float_source(wj_lifter *l, const wj_value *s, unsigned index) {
    return wj_float_operand(l, s[index], wj_element_type(l->in->src[index].type));
}

static inline wj_value wj_rounded(wj_lifter *l, wj_op op, wj_value a, wj_value b,
                                  wj_rounding rounding) {
    return wj_ir_op(l->ir, op, a, b, WJ_NONE, rounding);
}

static inline wj_value wj_fma(wj_lifter *l, wj_value a, wj_value b, wj_value c,
                              wj_rounding rounding) {
    return wj_ir_op(l->ir, WJ_OP_FMA, a, b, c, rounding);
}

static inline wj_value wj_float_op_k(wj_lifter *l, wj_op op, wj_value a, double number) {
    return wj_op2(l, op, a, wj_float_like(l, a, number));
}

static inline wj_value wj_float_compare(wj_lifter *l, wj_value a, unsigned relations, wj_value b) {
    return wj_ir_op(l->ir, WJ_OP_FCOMPARE, a, b, WJ_NONE, relations);
}

static inline wj_value wj_float_compare_k(wj_lifter *l, wj_value a, unsigned relations,
                                          double number) {
    return wj_float_compare(l, a, relations, wj_float_like(l, a, number));
}

static inline wj_value wj_float_is_nan(wj_lifter *l, wj_value value) {
    return wj_float_compare(l, value, WJ_UNORDERED, value);
}

static inline wj_value wj_either_is_zero(wj_lifter *l, wj_value a, wj_value b) {
    wj_value first = wj_float_compare_k(l, a, WJ_EQUAL, 0);
    return wj_op2(l, WJ_OP_OR, first, wj_float_compare_k(l, b, WJ_EQUAL, 0));
}

static inline wj_value wj_float_abs(wj_lifter *l, wj_value value) {
    return wj_op_k(l, WJ_OP_AND, value, wj_value_format(l, value)->sign - 1);
}

static inline wj_value wj_float_sign(wj_lifter *l, wj_value value) {
    return wj_op_k(l, WJ_OP_AND, value, wj_value_format(l, value)->sign);
}

static inline wj_value wj_float_negate(wj_lifter *l, wj_value value) {
    return wj_op_k(l, WJ_OP_XOR, value, wj_value_format(l, value)->sign);
}
