// Sums over the small integers in a dword: dot products, absolute differences and averages.
#include "ir/lift/integers.h"

// Flags beside the width of an element.
enum { WIDTH = 0xff, SKIP_ZEROS = 1 << 8, INTO_HIGH_HALF = 1 << 9, OWN_SIGNS = 1 << 10 };

// op_sel moves the halves of bytes and nibbles too, unless they are an inline constant.
static wj_value factors(wj_lifter *l, const wj_value *s, unsigned index) {
    const wj_operand *source = &l->in->src[index];
    wj_take(l, wj_selection_of(l->in, source));
    bool is_inline = source->kind == WJ_OPERAND_CONSTANT && !source->is_literal;
    if (source->type != WJ_DATA_B32 || is_inline || !wj_moves_halves(source))
        return s[index];
    wj_value high = wj_bits(l, s[index], 16 * source->half[1], 16, false);
    return wj_insert(l, wj_op_k(l, WJ_OP_SHL, high, 16), 0, 16,
                     wj_bits(l, s[index], 16 * source->half[0], 16, false));
}

static wj_value dot(wj_lifter *l, const wj_value *s, uint32_t how) {
    unsigned width = how & WIDTH;
    bool is_signed[2];
    for (unsigned i = 0; i < 2; i++)
        is_signed[i] = how & OWN_SIGNS ? l->in->src[i].sext : wj_is_signed(&l->in->dst[0]);
    wj_value sum = wj_with_headroom(l, s[2]), products = WJ_NONE;
    wj_value left = factors(l, s, 0), right = factors(l, s, 1);
    if (width == 8)
        products = wj_ir_op(l->ir, WJ_OP_DOT_BYTES, left, right, WJ_NONE,
                            is_signed[0] + 2U * is_signed[1]);
    for (unsigned first = 0; width != 8 && first < 32; first += width) {
        wj_value a = wj_bits(l, left, first, width, is_signed[0]);
        wj_value b = wj_bits(l, right, first, width, is_signed[1]);
        wj_value product = wj_op2(l, WJ_OP_MUL, a, b);
        if (width == 16) // Two such products can overflow a dword.
            product = wj_with_headroom(l, product);
        products = products ? wj_op2(l, WJ_OP_ADD, products, product) : product;
    }
    if (width != 16)
        products = wj_with_headroom(l, products);
    return wj_saturate(l, wj_op2(l, WJ_OP_ADD, sum, products));
}

static wj_value differences(wj_lifter *l, wj_value values, wj_value references, uint32_t how) {
    unsigned width = how & WIDTH;
    wj_value sum = wj_ir_u32(l->ir, 0);
    for (unsigned first = 0; first < 32; first += width) {
        wj_value a = wj_bits(l, values, first, width, false);
        wj_value b = wj_bits(l, references, first, width, false);
        wj_value larger = wj_op2(l, WJ_OP_MAX_U, a, b);
        wj_value distance = wj_op2(l, WJ_OP_SUB, larger, wj_op2(l, WJ_OP_MIN_U, a, b));
        if (how & SKIP_ZEROS)
            distance = wj_ir_select(l->ir, wj_is_nonzero(l, b), distance, b);
        sum = wj_op2(l, WJ_OP_ADD, sum, distance);
    }
    return sum;
}

static wj_value accumulate(wj_lifter *l, wj_value sum, wj_value more) {
    wj_value room = wj_ir_not(l->ir, sum);
    return wj_op2(l, WJ_OP_ADD, sum, wj_clamps(l) ? wj_op2(l, WJ_OP_MIN_U, more, room) : more);
}

static wj_value sum_of_differences(wj_lifter *l, const wj_value *s, uint32_t how) {
    wj_value sum = differences(l, s[0], s[1], how);
    return accumulate(l, s[2], how & INTO_HIGH_HALF ? wj_op_k(l, WJ_OP_SHL, sum, 16) : sum);
}

// The differences between the reference and the four bytes from byte `start`.
static wj_value window(wj_lifter *l, const wj_value *s, unsigned start, uint32_t how) {
    wj_value bytes = wj_dword(l, wj_op_k(l, WJ_OP_SHR_U, s[0], UINT64_C(8) * start), 0);
    return differences(l, bytes, s[1], how);
}

static wj_value four_sums_u32(wj_lifter *l, const wj_value *s, uint32_t how) {
    wj_value sums = WJ_NONE;
    for (unsigned i = 0; i < 4; i++) {
        wj_value sum = accumulate(l, wj_dword(l, s[2], i), window(l, s, i, how));
        sums = wj_ir_join(l->ir, sums, sum);
    }
    return sums;
}

static wj_value four_sums_u16(wj_lifter *l, const wj_value *s, uint32_t how) {
    wj_value pairs[2] = {wj_ir_u32(l->ir, 0), wj_ir_u32(l->ir, 0)};
    for (unsigned i = 0; i < 4; i++) {
        unsigned first = i % 2 * 16;
        wj_value old = wj_bits(l, wj_dword(l, s[2], i / 2), first, 16, false);
        wj_value sum = wj_op2(l, WJ_OP_ADD, old, window(l, s, i, how));
        sum = wj_op_k(l, wj_clamps(l) ? WJ_OP_MIN_U : WJ_OP_AND, sum, UINT16_MAX);
        pairs[i / 2] = wj_op2(l, WJ_OP_OR, pairs[i / 2], wj_op_k(l, WJ_OP_SHL, sum, first));
    }
    return wj_op2(l, WJ_OP_PACK, pairs[0], pairs[1]);
}

// The third source's low bit in each byte says whether that byte rounds up.
static wj_value average_bytes(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value different = wj_op2(l, WJ_OP_XOR, s[0], s[1]);
    wj_value halves = wj_op_k(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SHR_U, different, 1), 0x7f7f7f7f);
    wj_value rounded_down = wj_op2(l, WJ_OP_ADD, wj_op2(l, WJ_OP_AND, s[0], s[1]), halves);
    wj_value up = wj_op_k(l, WJ_OP_AND, wj_op2(l, WJ_OP_AND, different, s[2]), 0x01010101);
    return wj_op2(l, WJ_OP_ADD, rounded_down, up);
}

const wj_meaning wj_integer_sums_meanings[] = {
    {WJ_V_DOT2_I32_I16, dot, 16},
    {WJ_V_DOT2_U32_U16, dot, 16},
    {WJ_V_DOT2C_I32_I16, dot, 16},
    {WJ_V_DOT4_I32_I8, dot, 8},
    {WJ_V_DOT4_U32_U8, dot, 8},
    {WJ_V_DOT4C_I32_I8, dot, 8},
    {WJ_V_DOT8_I32_I4, dot, 4},
    {WJ_V_DOT8_U32_U4, dot, 4},
    {WJ_V_DOT8C_I32_I4, dot, 4},
    {WJ_V_DOT4_I32_IU8, dot, 8 | OWN_SIGNS},
    {WJ_V_DOT8_I32_IU4, dot, 4 | OWN_SIGNS},
    {WJ_V_SAD_U8, sum_of_differences, 8},
    {WJ_V_SAD_HI_U8, sum_of_differences, 8 | INTO_HIGH_HALF},
    {WJ_V_MSAD_U8, sum_of_differences, 8 | SKIP_ZEROS},
    {WJ_V_SAD_U16, sum_of_differences, 16},
    {WJ_V_SAD_U32, sum_of_differences, 32},
    {WJ_V_QSAD_PK_U16_U8, four_sums_u16, 8},
    {WJ_V_MQSAD_PK_U16_U8, four_sums_u16, 8 | SKIP_ZEROS},
    {WJ_V_MQSAD_U32_U8, four_sums_u32, 8 | SKIP_ZEROS},
    {WJ_V_LERP_U8, average_bytes},
    {0},
};
