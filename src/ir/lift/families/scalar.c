// Scalar arithmetic, comparisons and moves.
#include "ir/lift/integers.h"

enum { WITH_CARRY = 1, KEEP_NEW_EXEC = 1 << 16 };

// SCC tells whether the result is nonzero.
static wj_value tested(wj_lifter *l, wj_value result) {
    wj_write_scc(l, wj_is_nonzero(l, result));
    return result;
}

static wj_value carry_in(wj_lifter *l, uint32_t with_carry) {
    return with_carry ? wj_read_scc(l) : wj_ir_bool(l->ir, false);
}

static wj_value add(wj_lifter *l, const wj_value *s, uint32_t with_carry) {
    wj_value carry = carry_in(l, with_carry);
    wj_value sum = wj_ir_op(l->ir, WJ_OP_ADD_CARRY, s[0], s[1], carry, 0);
    wj_write_scc(l, wj_ir_op(l->ir, WJ_OP_CARRY_OUT, s[0], s[1], carry, 0));
    return sum;
}

static wj_value subtract(wj_lifter *l, const wj_value *s, uint32_t with_carry) {
    wj_value borrow = carry_in(l, with_carry);
    wj_value difference = wj_ir_op(l->ir, WJ_OP_SUB_BORROW, s[0], s[1], borrow, 0);
    wj_write_scc(l, wj_ir_op(l->ir, WJ_OP_BORROW_OUT, s[0], s[1], borrow, 0));
    return difference;
}

// A result has overflowed when it lies on the wrong side of the first source.
static wj_value signed_sum(wj_lifter *l, const wj_value *s, uint32_t op) {
    wj_value result = wj_op2(l, op, s[0], s[1]);
    unsigned backwards = op == WJ_OP_ADD ? WJ_LESS : WJ_GREATER;
    wj_value moved_back = wj_ir_compare(l->ir, result, backwards | WJ_SIGNED, s[0]);
    wj_write_scc(l, wj_op2(l, WJ_OP_XOR, moved_back, wj_is_negative(l, s[1])));
    return result;
}

static wj_value shift_and_add(wj_lifter *l, const wj_value *s, uint32_t count) {
    wj_value shifted = wj_op_k(l, WJ_OP_SHL, s[0], count);
    wj_value sum = wj_op2(l, WJ_OP_ADD, shifted, s[1]);
    wj_value lost_bits = wj_compare_k(l, s[0], WJ_GREATER, UINT32_MAX >> count);
    wj_write_scc(l, wj_op2(l, WJ_OP_OR, lost_bits, wj_ir_compare(l->ir, sum, WJ_LESS, shifted)));
    return sum;
}

static wj_value relate(wj_lifter *l, const wj_value *s, uint32_t relations) {
    unsigned order = wj_is_signed(&l->in->src[0]) ? WJ_SIGNED : 0;
    return wj_ir_compare(l->ir, s[0], relations | order, s[1]);
}

static wj_value compare(wj_lifter *l, const wj_value *s, uint32_t relations) {
    wj_write_scc(l, relate(l, s, relations));
    return WJ_NONE;
}

static wj_value extreme(wj_lifter *l, const wj_value *s, uint32_t relations) {
    wj_value first_wins = relate(l, s, relations);
    wj_write_scc(l, first_wins);
    return wj_ir_select(l->ir, first_wins, s[0], s[1]);
}

// Of the one source, or of the difference between two.
static wj_value absolute(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value a = s[1] ? wj_op2(l, WJ_OP_SUB, s[0], s[1]) : s[0];
    return tested(l, wj_op2(l, WJ_OP_MAX_S, a, wj_op2(l, WJ_OP_SUB, wj_like(l, a, 0), a)));
}

// With one source, the other choice is the destination.
static wj_value choose(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value otherwise = s[1] ? s[1] : wj_read_raw(l, &l->in->dst[0]);
    return wj_ir_select(l->ir, wj_read_scc(l), s[0], otherwise);
}

static wj_value shift(wj_lifter *l, const wj_value *s, uint32_t op) {
    return tested(l, wj_op2(l, op, s[0], s[1]));
}

static wj_value bitwise(wj_lifter *l, const wj_value *s, uint32_t function) {
    return tested(l, wj_bitwise(l, s[0], s[1], function));
}

static wj_value invert(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return tested(l, wj_ir_not(l->ir, s[0]));
}

static wj_value change_exec(wj_lifter *l, const wj_value *s, uint32_t function) {
    wj_value old = wj_ir_get_scalar(l->ir, WJ_SREG_EXEC, wj_ir_dwords(l->ir, s[0]));
    wj_value changed = tested(l, wj_bitwise(l, s[0], old, function));
    wj_write_scalar(l, WJ_SREG_EXEC, changed);
    return function & KEEP_NEW_EXEC ? changed : old;
}

static wj_value extract(wj_lifter *l, const wj_value *s, uint32_t unused) {
    bool is_signed = wj_is_signed(&l->in->src[0]);
    wj_value width = wj_bits(l, s[1], 16, 7, false);
    wj_value partial = wj_compare_k(l, width, WJ_LESS, wj_integer_width(&l->in->src[0]));
    wj_value field = wj_extract_field(l, s[0], s[1], width, is_signed);
    wj_value rest = wj_op2(l, is_signed ? WJ_OP_SHR_S : WJ_OP_SHR_U, s[0], s[1]);
    return tested(l, wj_ir_select(l->ir, partial, field, rest));
}

static wj_value count_bits(wj_lifter *l, const wj_value *s, uint32_t bit) {
    return tested(l, wj_ir_popcount(l->ir, bit ? s[0] : wj_ir_not(l->ir, s[0])));
}

static wj_value test_bit(wj_lifter *l, const wj_value *s, uint32_t bit) {
    wj_value chosen = wj_op2(l, WJ_OP_AND, s[0], wj_op2(l, WJ_OP_SHL, wj_like(l, s[0], 1), s[1]));
    wj_write_scc(l, wj_compare_k(l, chosen, bit ? WJ_GREATER : WJ_EQUAL, 0));
    return WJ_NONE;
}

static wj_value set_bit(wj_lifter *l, const wj_value *s, uint32_t function) {
    wj_value old = wj_read_raw(l, &l->in->dst[0]);
    return wj_bitwise(l, old, wj_op2(l, WJ_OP_SHL, wj_like(l, old, 1), s[0]), function);
}

static wj_value sign_extend(wj_lifter *l, const wj_value *s, uint32_t width) {
    return wj_bits(l, s[0], 0, width, true);
}

// Bit n of `high_halves` chooses the half of source n.
static wj_value pack_halves(wj_lifter *l, const wj_value *s, uint32_t high_halves) {
    wj_value low = wj_bits(l, s[0], high_halves & 1 ? 16 : 0, 16, false);
    wj_value high =
        high_halves & 2 ? wj_op_k(l, WJ_OP_AND, s[1], 0xffff0000) : wj_op_k(l, WJ_OP_SHL, s[1], 16);
    return wj_op2(l, WJ_OP_OR, low, high);
}

static wj_value smear(wj_lifter *l, wj_op direction, wj_value a, unsigned distance) {
    return wj_op2(l, WJ_OP_OR, a, wj_op_k(l, direction, a, distance));
}

// The lowest bit of each four tells whether any of them is set.
static wj_value occupied_quads(wj_lifter *l, wj_value a) {
    wj_value any = smear(l, WJ_OP_SHR_U, smear(l, WJ_OP_SHR_U, a, 1), 2);
    return wj_op_k(l, WJ_OP_AND, any, 0x1111111111111111);
}

static wj_value whole_quads(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return tested(l, wj_op_k(l, WJ_OP_MUL, occupied_quads(l, s[0]), 0xf));
}

static wj_value quad_mask(wj_lifter *l, const wj_value *s, uint32_t unused) {
    static const uint64_t kept[] = {0x0303030303030303, 0x000f000f000f000f, 0x000000ff000000ff,
                                    0xffff};
    wj_value bits = occupied_quads(l, s[0]);
    for (unsigned step = 0; step < 2 + wj_ir_dwords(l->ir, bits); step++)
        bits = wj_op_k(l, WJ_OP_AND, smear(l, WJ_OP_SHR_U, bits, 3U << step), kept[step]);
    return tested(l, bits);
}

static wj_value double_bits(wj_lifter *l, const wj_value *s, uint32_t unused) {
    static const uint64_t kept[] = {0x0000ffff0000ffff, 0x00ff00ff00ff00ff, 0x0f0f0f0f0f0f0f0f,
                                    0x3333333333333333, 0x5555555555555555};
    wj_value bits = wj_ir_widen(l->ir, s[0], false);
    for (unsigned step = 0; step < 5; step++)
        bits = wj_op_k(l, WJ_OP_AND, smear(l, WJ_OP_SHL, bits, 16U >> step), kept[step]);
    return smear(l, WJ_OP_SHL, bits, 1);
}

// clang-format off
#define BOTH_WIDTHS(name, ...) {WJ_S_##name##32, __VA_ARGS__}, {WJ_S_##name##64, __VA_ARGS__}
#define BOTH_SIGNS(name, ...) {WJ_S_##name##_I32, __VA_ARGS__}, {WJ_S_##name##_U32, __VA_ARGS__}
#define COMPARISONS(name, relations) \
    BOTH_SIGNS(CMP_##name, compare, relations), BOTH_SIGNS(CMPK_##name, compare, relations)
#define LOGIC(name, function) \
    BOTH_WIDTHS(name##_B, bitwise, function), BOTH_WIDTHS(name##_SAVEEXEC_B, change_exec, function)
// clang-format on

const wj_meaning wj_scalar_meanings[] = {
    BOTH_WIDTHS(MOV_B, wj_lift_move),
    {WJ_S_MOVK_I32, wj_lift_move},
    BOTH_WIDTHS(CSELECT_B, choose),
    BOTH_WIDTHS(CMOV_B, choose),
    {WJ_S_CMOVK_I32, choose},

    {WJ_S_ADD_U32, add},
    {WJ_S_ADDC_U32, add, WITH_CARRY},
    {WJ_S_SUB_U32, subtract},
    {WJ_S_SUBB_U32, subtract, WITH_CARRY},
    {WJ_S_ADD_I32, signed_sum, WJ_OP_ADD},
    {WJ_S_ADDK_I32, signed_sum, WJ_OP_ADD},
    {WJ_S_SUB_I32, signed_sum, WJ_OP_SUB},
    {WJ_S_LSHL1_ADD_U32, shift_and_add, 1},
    {WJ_S_LSHL2_ADD_U32, shift_and_add, 2},
    {WJ_S_LSHL3_ADD_U32, shift_and_add, 3},
    {WJ_S_LSHL4_ADD_U32, shift_and_add, 4},
    {WJ_S_ADD_NC_U64, wj_lift_binary, WJ_OP_ADD},
    {WJ_S_SUB_NC_U64, wj_lift_binary, WJ_OP_SUB},
    {WJ_S_MUL_U64, wj_lift_binary, WJ_OP_MUL},
    {WJ_S_MUL_I32, wj_lift_binary, WJ_OP_MUL},
    {WJ_S_MULK_I32, wj_lift_binary, WJ_OP_MUL},
    {WJ_S_MUL_HI_U32, wj_lift_binary, WJ_OP_MUL_HIGH_U},
    {WJ_S_MUL_HI_I32, wj_lift_binary, WJ_OP_MUL_HIGH_S},
    BOTH_SIGNS(MIN, extreme, WJ_LESS),
    BOTH_SIGNS(MAX, extreme, WJ_GREATER | WJ_EQUAL),
    {WJ_S_ABS_I32, absolute},
    {WJ_S_ABSDIFF_I32, absolute},

    COMPARISONS(EQ, WJ_EQUAL),
    COMPARISONS(LG, WJ_LESS | WJ_GREATER),
    COMPARISONS(GT, WJ_GREATER),
    COMPARISONS(GE, WJ_GREATER | WJ_EQUAL),
    COMPARISONS(LT, WJ_LESS),
    COMPARISONS(LE, WJ_LESS | WJ_EQUAL),
    {WJ_S_CMP_EQ_U64, compare, WJ_EQUAL},
    {WJ_S_CMP_LG_U64, compare, WJ_LESS | WJ_GREATER},
    BOTH_WIDTHS(BITCMP0_B, test_bit, 0),
    BOTH_WIDTHS(BITCMP1_B, test_bit, 1),

    BOTH_WIDTHS(NOT_B, invert),
    LOGIC(AND, WJ_OP_AND),
    LOGIC(OR, WJ_OP_OR),
    LOGIC(XOR, WJ_OP_XOR),
    LOGIC(ANDN2, WJ_OP_AND | WJ_INVERT_SECOND),
    LOGIC(ORN2, WJ_OP_OR | WJ_INVERT_SECOND),
    LOGIC(NAND, WJ_OP_AND | WJ_INVERT_RESULT),
    LOGIC(NOR, WJ_OP_OR | WJ_INVERT_RESULT),
    LOGIC(XNOR, WJ_OP_XOR | WJ_INVERT_RESULT),
    BOTH_WIDTHS(ANDN1_SAVEEXEC_B, change_exec, WJ_OP_AND | WJ_INVERT_FIRST),
    BOTH_WIDTHS(ORN1_SAVEEXEC_B, change_exec, WJ_OP_OR | WJ_INVERT_FIRST),
    BOTH_WIDTHS(ANDN1_WREXEC_B, change_exec, WJ_OP_AND | WJ_INVERT_FIRST | KEEP_NEW_EXEC),
    BOTH_WIDTHS(ANDN2_WREXEC_B, change_exec, WJ_OP_AND | WJ_INVERT_SECOND | KEEP_NEW_EXEC),

    BOTH_WIDTHS(LSHL_B, shift, WJ_OP_SHL),
    BOTH_WIDTHS(LSHR_B, shift, WJ_OP_SHR_U),
    BOTH_WIDTHS(ASHR_I, shift, WJ_OP_SHR_S),
    BOTH_WIDTHS(BFE_U, extract),
    BOTH_WIDTHS(BFE_I, extract),
    BOTH_WIDTHS(BCNT0_I32_B, count_bits, 0),
    BOTH_WIDTHS(BCNT1_I32_B, count_bits, 1),
    BOTH_WIDTHS(BITSET0_B, set_bit, WJ_OP_AND | WJ_INVERT_SECOND),
    BOTH_WIDTHS(BITSET1_B, set_bit, WJ_OP_OR),
    BOTH_WIDTHS(WQM_B, whole_quads),
    BOTH_WIDTHS(QUADMASK_B, quad_mask),
    {WJ_S_BITREPLICATE_B64_B32, double_bits},
    {WJ_S_SEXT_I32_I8, sign_extend, 8},
    {WJ_S_SEXT_I32_I16, sign_extend, 16},
    {WJ_S_PACK_LL_B32_B16, pack_halves, 0},
    {WJ_S_PACK_HL_B32_B16, pack_halves, 1},
    {WJ_S_PACK_LH_B32_B16, pack_halves, 2},
    {WJ_S_PACK_HH_B32_B16, pack_halves, 3},
    {0},
};
