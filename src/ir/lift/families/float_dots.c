// Dot products of floats. In every mode they sum in f32, in order, round to nearest, and before
// gfx12 flush subnormal f32 and bf16 numbers. With the hardware's own summation they are matrix
// products.
#include "ir/lift/floats.h"
#include "ir/lift/integers.h"
#include "ir/lift/matrices.h"
#include "ir/lift/small_floats.h"

static wj_matrix shape_of(wj_lifter *l, unsigned depth, wj_element a, wj_element b) {
    wj_matrix shape = {.size = 1,
                       .depth = depth,
                       .blocks = l->lanes,
                       .element = a,
                       .b_element = b,
                       .layout = WJ_LAYOUT_DOTS};
    bool has_halves = wj_result_type(l) == WJ_DATA_F16;
    return wj_with_summation(l, shape, has_halves ? WJ_ELEMENT_F16 : WJ_ELEMENT_F32);
}

static wj_value as_matrix(wj_lifter *l, const wj_value *s, wj_matrix shape) {
    wj_value inputs[WJ_MAX_SOURCES] = {s[0], s[1], s[2]};
    if (shape.sum_element == WJ_ELEMENT_F32)
        return wj_ir_matrix(l->ir, shape, inputs);
    inputs[2] = wj_element_widen(l, wj_item(l, s[2], 0, 16), WJ_ELEMENT_F16);
    return wj_element_narrow(l, wj_ir_matrix(l->ir, shape, inputs), WJ_ELEMENT_F16, WJ_NONE);
}

static wj_value flush(wj_lifter *l, wj_value x) {
    return l->facts->dots_keep_subnormals ? x : wj_float_flush(l, x, WJ_DATA_F32);
}

static wj_value element(wj_lifter *l, wj_value pair, wj_data_type type, unsigned half) {
    if (type == WJ_DATA_BF16)
        return flush(l, half ? wj_op_k(l, WJ_OP_AND, pair, 0xffff0000)
                             : wj_op_k(l, WJ_OP_SHL, pair, 16));
    wj_value bits = wj_op_k(l, WJ_OP_SHR_U, pair, UINT64_C(16) * half);
    return wj_float_widen(
        l, l->facts->flushes_16_bit_products ? wj_float_flush(l, bits, type) : bits, type);
}

static wj_value nearest_bf16(wj_lifter *l, wj_value x) {
    wj_value bias = wj_op_k(l, WJ_OP_ADD, wj_bits(l, x, 16, 1, false), 0x7fff);
    wj_value rounded = wj_ir_select(l->ir, wj_float_is_nan(l, x), x, wj_op2(l, WJ_OP_ADD, x, bias));
    return wj_op_k(l, WJ_OP_SHR_U, rounded, 16);
}

static wj_value dot2(wj_lifter *l, const wj_value *s, uint32_t type) {
    wj_data_type result = wj_result_type(l);
    wj_element input = type == WJ_DATA_F16 ? WJ_ELEMENT_F16 : WJ_ELEMENT_BF16;
    wj_matrix shape = shape_of(l, 2, input, input);
    if (l->facts->dots_ignore_clamp)
        wj_take(l, WJ_CLAMP);
    if (shape.summation && result != WJ_DATA_BF16) // How that one rounds is not published.
        return as_matrix(l, s, shape);
    wj_value sum = result == WJ_DATA_F32 ? flush(l, s[2]) : element(l, s[2], type, 0);
    for (unsigned half = 0; half < 2; half++) {
        wj_value a = element(l, s[0], type, half), b = element(l, s[1], type, half);
        sum = wj_fma(l, a, b, sum, WJ_ROUND_NEAREST);
    }
    if (type == WJ_DATA_BF16) // Products of f16 make no subnormal sum.
        sum = flush(l, sum);
    if (result == WJ_DATA_BF16)
        return nearest_bf16(l, sum);
    sum = wj_float_narrow(l, sum, result, WJ_ROUND_NEAREST);
    if (l->facts->dots_ignore_clamp)
        return sum;
    uint32_t mode = l->mode;
    l->mode &= ~(3U << WJ_MODE_ROUND_F32);
    sum = wj_float_modify(l, sum, result);
    l->mode = mode;
    return sum;
}

// A bf8 is the top of an f16. An fp8 is one too once it has another bit of exponent, but 256 times
// too small.
static wj_value byte_value(wj_lifter *l, wj_value bytes, unsigned index, bool is_bf8) {
    wj_value top = wj_op_k(l, WJ_OP_SHL, wj_bits(l, bytes, 8 * index, 8, false), 8);
    if (is_bf8)
        return wj_op1(l, WJ_OP_F32_FROM_F16, top);
    wj_value size = wj_op_k(l, WJ_OP_AND, top, 0x7f00);
    wj_value half = wj_op2(l, WJ_OP_SUB, top, wj_op_k(l, WJ_OP_SHR_U, size, 1));
    half = wj_ir_select(l->ir, wj_compare_k(l, size, WJ_EQUAL, 0x7f00), top, half); // NaN.
    return wj_float_op_k(l, WJ_OP_FMUL, wj_op1(l, WJ_OP_F32_FROM_F16, half), 256);
}

// Bit n of `bf8` is set if source n has that format.
static wj_value dot4(wj_lifter *l, const wj_value *s, uint32_t bf8) {
    wj_matrix shape = shape_of(l, 4, bf8 & 1 ? WJ_ELEMENT_BF8 : WJ_ELEMENT_FP8,
                               bf8 & 2 ? WJ_ELEMENT_BF8 : WJ_ELEMENT_FP8);
    if (shape.summation)
        return as_matrix(l, s, shape);
    wj_value sum = s[2];
    for (unsigned i = 0; i < 4; i++) {
        wj_value a = byte_value(l, s[0], i, bf8 & 1), b = byte_value(l, s[1], i, bf8 & 2);
        sum = wj_fma(l, a, b, sum, WJ_ROUND_NEAREST);
    }
    return sum;
}

const wj_meaning wj_float_dots_meanings[] = {
    {WJ_V_DOT2_F32_F16, dot2, WJ_DATA_F16},
    {WJ_V_DOT2C_F32_F16, dot2, WJ_DATA_F16},
    {WJ_V_DOT2_F16_F16, dot2, WJ_DATA_F16},
    {WJ_V_DOT2_F32_BF16, dot2, WJ_DATA_BF16},
    {WJ_V_DOT2C_F32_BF16, dot2, WJ_DATA_BF16},
    {WJ_V_DOT2_BF16_BF16, dot2, WJ_DATA_BF16},
    {WJ_V_DOT4_F32_FP8_FP8, dot4, 0},
    {WJ_V_DOT4_F32_BF8_FP8, dot4, 1},
    {WJ_V_DOT4_F32_FP8_BF8, dot4, 2},
    {WJ_V_DOT4_F32_BF8_BF8, dot4, 3},
    {0},
};
