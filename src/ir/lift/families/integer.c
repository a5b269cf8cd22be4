// Vector integer arithmetic, plain and packed.
#include "ir/lift/integers.h"

enum { REVERSED = 1, FACTORS_24 = 1 };

static wj_value carry_in(wj_lifter *l, wj_value bits) {
    return bits ? wj_op1(l, WJ_OP_LANE_BIT, bits) : wj_ir_bool(l->ir, false);
}

// Writes the carry, if the instruction has one, and clamps to `limit` in the lanes that have it.
static wj_value carry_out(wj_lifter *l, wj_value result, wj_value carry, uint64_t limit) {
    if (l->in->dst[1].kind != WJ_OPERAND_NONE)
        wj_write_mask(l, &l->in->dst[1], carry);
    return wj_clamps(l) ? wj_ir_select(l->ir, carry, wj_like(l, result, limit), result) : result;
}

static wj_value add_u32(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value carry = carry_in(l, s[2]);
    wj_value wraps = wj_ir_op(l->ir, WJ_OP_CARRY_OUT, s[0], s[1], carry, 0);
    return carry_out(l, wj_ir_op(l->ir, WJ_OP_ADD_CARRY, s[0], s[1], carry, 0), wraps, UINT32_MAX);
}

static wj_value subtract_u32(wj_lifter *l, const wj_value *s, uint32_t reversed) {
    wj_value a = s[reversed], b = s[!reversed], borrow = carry_in(l, s[2]);
    wj_value wraps = wj_ir_op(l->ir, WJ_OP_BORROW_OUT, a, b, borrow, 0);
    return carry_out(l, wj_ir_op(l->ir, WJ_OP_SUB_BORROW, a, b, borrow, 0), wraps, 0);
}

static wj_value saturating(wj_lifter *l, const wj_value *s, uint32_t op) {
    wj_value a = wj_with_headroom(l, s[0]), b = wj_with_headroom(l, s[1]);
    return wj_saturate(l, wj_op2(l, op, a, b));
}

static wj_value subtract_u16(wj_lifter *l, const wj_value *s, uint32_t reversed) {
    wj_value a = wj_with_headroom(l, s[reversed]), b = wj_with_headroom(l, s[!reversed]);
    return wj_op2(l, WJ_OP_SUB, wj_clamps(l) ? wj_op2(l, WJ_OP_MAX_U, a, b) : a, b);
}

static wj_value multiply_low_16(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_MUL, wj_unextended(l, s[0]), wj_unextended(l, s[1]));
}

static wj_value factor(wj_lifter *l, wj_value source, uint32_t only_24_bits) {
    return only_24_bits ? wj_bits(l, source, 0, 24, wj_is_signed(&l->in->dst[0])) : source;
}

// Adds the third source, if there is one.
static wj_value multiply(wj_lifter *l, const wj_value *s, uint32_t only_24_bits) {
    wj_value a = wj_with_headroom(l, factor(l, s[0], only_24_bits));
    wj_value b = wj_with_headroom(l, factor(l, s[1], only_24_bits));
    wj_value product = wj_op2(l, WJ_OP_MUL, a, b);
    return wj_saturate(l,
                       s[2] ? wj_op2(l, WJ_OP_ADD, product, wj_with_headroom(l, s[2])) : product);
}

static wj_value multiply_high_24(wj_lifter *l, const wj_value *s, uint32_t op) {
    wj_value a = factor(l, s[0], FACTORS_24), b = factor(l, s[1], FACTORS_24);
    return wj_op2(l, op, a, b);
}

static wj_value multiply_add_u64(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value product = wj_op2(l, WJ_OP_MUL_WIDE_U, s[0], s[1]);
    wj_value sum = wj_op2(l, WJ_OP_ADD, product, s[2]);
    wj_value wraps =
        sum == product ? wj_ir_bool(l->ir, false) : wj_ir_compare(l->ir, sum, WJ_LESS, s[2]);
    return carry_out(l, sum, wraps, UINT64_MAX);
}

// The carry is bit 64 of the exact sum, which is its sign.
static wj_value multiply_add_i64(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value product =
        wj_op2(l, WJ_OP_MUL, wj_ir_widen(l->ir, s[0], true), wj_ir_widen(l->ir, s[1], true));
    wj_value sum = wj_op2(l, WJ_OP_ADD, product, s[2]);
    wj_value negated = wj_op2(l, WJ_OP_SUB, wj_like(l, product, 0), product); // Cannot overflow.
    wj_value negative = wj_ir_compare(l->ir, s[2], WJ_LESS | WJ_SIGNED, negated);
    wj_write_mask(l, &l->in->dst[1], negative);
    if (!wj_clamps(l))
        return sum;
    wj_value limit = wj_ir_select(l->ir, negative, wj_like(l, sum, (uint64_t)INT64_MIN),
                                  wj_like(l, sum, INT64_MAX));
    return wj_ir_select(l->ir, wj_op2(l, WJ_OP_XOR, negative, wj_is_negative(l, sum)), limit, sum);
}

// Of two or three sources.
static wj_value extreme(wj_lifter *l, const wj_value *s, uint32_t op) {
    wj_value best = wj_op2(l, op, s[0], s[1]);
    return wj_always_in_range(l, s[2] ? wj_op2(l, op, best, s[2]) : best);
}

static wj_value median(wj_lifter *l, const wj_value *s, uint32_t unused) {
    bool is_signed = wj_is_signed(&l->in->dst[0]);
    wj_op min = is_signed ? WJ_OP_MIN_S : WJ_OP_MIN_U, max = is_signed ? WJ_OP_MAX_S : WJ_OP_MAX_U;
    // The last two are usually constant bounds, which fold.
    wj_value low = wj_op2(l, min, s[1], s[2]), high = wj_op2(l, max, s[1], s[2]);
    return wj_always_in_range(l, wj_op2(l, min, wj_op2(l, max, s[0], low), high));
}

static wj_value saturate_to_bytes(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value bytes[2];
    for (unsigned i = 0; i < 2; i++) {
        wj_value positive = wj_op_k(l, WJ_OP_MAX_S, wj_bits(l, s[0], 16 * i, 16, true), 0);
        bytes[i] = wj_op_k(l, WJ_OP_MIN_S, positive, UINT8_MAX);
    }
    return wj_op2(l, WJ_OP_OR, bytes[0], wj_op_k(l, WJ_OP_SHL, bytes[1], 8));
}

// clang-format off
#define EXTREMES(name, type, op) \
    {WJ_V_##name##_##type##32, extreme, op}, {WJ_V_##name##3_##type##32, extreme, op}, \
    {WJ_V_##name##_##type##16, extreme, op}, {WJ_V_##name##3_##type##16, extreme, op}, \
    {WJ_V_PK_##name##_##type##16, extreme, op}
// clang-format on

const wj_meaning wj_integer_meanings[] = {
    {WJ_V_ADD_U32, add_u32},
    {WJ_V_ADD_CO_U32, add_u32},
    {WJ_V_ADDC_CO_U32, add_u32},
    {WJ_V_SUB_U32, subtract_u32},
    {WJ_V_SUB_CO_U32, subtract_u32},
    {WJ_V_SUBB_CO_U32, subtract_u32},
    {WJ_V_SUBREV_U32, subtract_u32, REVERSED},
    {WJ_V_SUBREV_CO_U32, subtract_u32, REVERSED},
    {WJ_V_SUBBREV_CO_U32, subtract_u32, REVERSED},
    {WJ_V_ADD_I32, saturating, WJ_OP_ADD},
    {WJ_V_ADD_I16, saturating, WJ_OP_ADD},
    {WJ_V_ADD_U16, saturating, WJ_OP_ADD},
    {WJ_V_PK_ADD_I16, saturating, WJ_OP_ADD},
    {WJ_V_PK_ADD_U16, saturating, WJ_OP_ADD},
    {WJ_V_SUB_I32, saturating, WJ_OP_SUB},
    {WJ_V_SUB_I16, saturating, WJ_OP_SUB},
    {WJ_V_PK_SUB_I16, saturating, WJ_OP_SUB},
    {WJ_V_SUB_U16, subtract_u16},
    {WJ_V_PK_SUB_U16, subtract_u16},
    {WJ_V_SUBREV_U16, subtract_u16, REVERSED},

    {WJ_V_MUL_LO_U32, wj_lift_binary, WJ_OP_MUL},
    {WJ_V_MUL_LO_I32, wj_lift_binary, WJ_OP_MUL},
    {WJ_V_MUL_HI_U32, wj_lift_binary, WJ_OP_MUL_HIGH_U},
    {WJ_V_MUL_HI_I32, wj_lift_binary, WJ_OP_MUL_HIGH_S},
    {WJ_V_MUL_LO_U16, multiply_low_16},
    {WJ_V_PK_MUL_LO_U16, multiply_low_16},
    {WJ_V_MUL_HI_U32_U24, multiply_high_24, WJ_OP_MUL_HIGH_U},
    {WJ_V_MUL_HI_I32_I24, multiply_high_24, WJ_OP_MUL_HIGH_S},
    {WJ_V_MUL_U32_U24, multiply, FACTORS_24},
    {WJ_V_MUL_I32_I24, multiply, FACTORS_24},
    {WJ_V_MAD_U32_U24, multiply, FACTORS_24},
    {WJ_V_MAD_I32_I24, multiply, FACTORS_24},
    {WJ_V_MAD_U32_U16, multiply},
    {WJ_V_MAD_I32_I16, multiply},
    {WJ_V_MAD_U16, multiply},
    {WJ_V_MAD_I16, multiply},
    {WJ_V_MAD_LEGACY_U16, multiply},
    {WJ_V_MAD_LEGACY_I16, multiply},
    {WJ_V_PK_MAD_U16, multiply},
    {WJ_V_PK_MAD_I16, multiply},
    {WJ_V_MAD_U64_U32, multiply_add_u64},
    {WJ_V_MAD_I64_I32, multiply_add_i64},

    EXTREMES(MIN, U, WJ_OP_MIN_U),
    EXTREMES(MIN, I, WJ_OP_MIN_S),
    EXTREMES(MAX, U, WJ_OP_MAX_U),
    EXTREMES(MAX, I, WJ_OP_MAX_S),
    {WJ_V_MED3_U32, median},
    {WJ_V_MED3_I32, median},
    {WJ_V_MED3_U16, median},
    {WJ_V_MED3_I16, median},
    {WJ_V_SAT_PK_U8_I16, saturate_to_bytes},
    {0},
};
