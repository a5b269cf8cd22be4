// Logic, shifts, fields and searches for a bit: vector, and scalar where SCC is left alone.
#include "ir/lift/integers.h"

#define THEN(op) ((op) << 8)

static wj_value bitwise(wj_lifter *l, const wj_value *s, uint32_t function) {
    return wj_bitwise(l, s[0], s[1], function);
}

static wj_value invert(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_ir_not(l->ir, s[0]);
}

// `ops` is one operation, THEN another with the third source.
static wj_value chain(wj_lifter *l, const wj_value *s, uint32_t ops) {
    return wj_op2(l, ops >> 8, wj_op2(l, ops & UINT8_MAX, s[0], s[1]), s[2]);
}

// The count comes first.
static wj_value shift(wj_lifter *l, const wj_value *s, uint32_t op) {
    if (wj_integer_width(&l->in->dst[0]) != 16)
        return wj_op2(l, op, s[1], s[0]);
    wj_value count = wj_op_k(l, WJ_OP_AND, wj_unextended(l, s[0]), 15);
    return wj_op2(l, op, op == WJ_OP_SHL ? wj_unextended(l, s[1]) : s[1], count);
}

// The low dword of the first two sources, shifted right as one by the third, in units of bits or
// bytes.
static wj_value funnel(wj_lifter *l, const wj_value *s, uint32_t log_unit) {
    return wj_ir_op(l->ir, WJ_OP_FUNNEL, s[0], s[1], wj_op_k(l, WJ_OP_SHL, s[2], log_unit), 0);
}

static wj_value extract(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_extract_field(l, s[0], s[1], s[2], wj_is_signed(&l->in->dst[0]));
}

static wj_value blend(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value changes = wj_op2(l, WJ_OP_AND, wj_op2(l, WJ_OP_XOR, s[1], s[2]), s[0]);
    return wj_op2(l, WJ_OP_XOR, changes, s[2]);
}

static wj_value field_mask(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value one = wj_ir_constant(l->ir, l->in->dst[0].dwords, 1);
    return wj_op2(l, WJ_OP_SHL, wj_op2(l, WJ_OP_SUB, wj_op2(l, WJ_OP_SHL, one, s[0]), one), s[1]);
}

static wj_value permute_bytes(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_ir_op(l->ir, WJ_OP_SELECT_BYTES, s[0], s[1], s[2], 0);
}

static wj_value reverse(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value low = wj_op1(l, WJ_OP_REVERSE_BITS, wj_dword(l, s[0], 0));
    if (wj_ir_dwords(l->ir, s[0]) == 1)
        return low;
    return wj_op2(l, WJ_OP_PACK, wj_op1(l, WJ_OP_REVERSE_BITS, wj_dword(l, s[0], 1)), low);
}

static wj_value count_and_add(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_ADD, wj_ir_popcount(l->ir, s[0]), s[1]);
}

static wj_value leading_zeros(wj_lifter *l, wj_value a) {
    wj_value in_low = wj_op1(l, WJ_OP_LEADING_ZEROS, wj_dword(l, a, 0));
    if (wj_ir_dwords(l->ir, a) == 1)
        return in_low;
    wj_value high = wj_dword(l, a, 1), in_high = wj_op1(l, WJ_OP_LEADING_ZEROS, high);
    return wj_ir_select(l->ir, wj_is_nonzero(l, high), in_high, wj_op_k(l, WJ_OP_ADD, in_low, 32));
}

// Both searches give -1 when they find nothing. In a signed source, this one skips sign bits.
static wj_value search_from_top(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const wj_operand *source = &l->in->src[0];
    wj_value a = s[0];
    if (wj_is_signed(source))
        a = wj_op2(l, WJ_OP_XOR, a, wj_op_k(l, WJ_OP_SHR_S, a, wj_integer_width(source) - 1));
    wj_value count = leading_zeros(l, a);
    return wj_ir_select(l->ir, wj_is_nonzero(l, a), count, wj_like(l, count, UINT32_MAX));
}

static wj_value search_from_bottom(wj_lifter *l, const wj_value *s, uint32_t bit) {
    wj_value a = bit ? s[0] : wj_ir_not(l->ir, s[0]);
    wj_value lowest = wj_op2(l, WJ_OP_AND, a, wj_op2(l, WJ_OP_SUB, wj_like(l, a, 0), a));
    wj_value top = wj_ir_u32(l->ir, wj_integer_width(&l->in->src[0]) - 1);
    return wj_op2(l, WJ_OP_SUB, top, leading_zeros(l, lowest));
}

static wj_value shift_and_add(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_ADD, wj_op2(l, WJ_OP_SHL, s[0], wj_op_k(l, WJ_OP_AND, s[1], 7)), s[2]);
}

static wj_value shift_to_bytes(wj_lifter *l, const wj_value *s, uint32_t lowest) {
    wj_value bytes[2];
    for (unsigned i = 0; i < 2; i++) {
        wj_value shifted = wj_op_k(l, WJ_OP_MAX_S, wj_op2(l, WJ_OP_SHR_S, s[i], s[2]), lowest);
        bytes[i] = wj_bits(l, wj_op_k(l, WJ_OP_MIN_S, shifted, lowest + UINT8_MAX), 0, 8, false);
    }
    return wj_op2(l, WJ_OP_OR, bytes[0], wj_op_k(l, WJ_OP_SHL, bytes[1], 8));
}

// The function of `count` sources with a truth table, whose upper half is for a set first source.
// NOLINTNEXTLINE(misc-no-recursion): three levels deep.
static wj_value by_table(wj_lifter *l, const wj_value *s, unsigned count, uint32_t table) {
    if (count == 0)
        return wj_ir_u32(l->ir, table ? UINT32_MAX : 0);
    unsigned half = 1U << (count - 1);
    uint32_t all = (1U << half) - 1, clear = table & all, set = table >> half;
    wj_value otherwise = by_table(l, s + 1, count - 1, clear);
    if (set == all)
        return wj_op2(l, WJ_OP_OR, s[0], otherwise);
    wj_value changes = wj_op2(l, WJ_OP_AND, s[0], by_table(l, s + 1, count - 1, clear ^ set));
    return wj_op2(l, WJ_OP_XOR, changes, otherwise);
}

static wj_value any_function(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return by_table(l, s, 3, l->in->src[3].value & UINT8_MAX);
}

const wj_meaning wj_bits_meanings[] = {
    {WJ_V_NOT_B32, invert},
    {WJ_V_AND_B32, bitwise, WJ_OP_AND},
    {WJ_V_OR_B32, bitwise, WJ_OP_OR},
    {WJ_V_XOR_B32, bitwise, WJ_OP_XOR},
    {WJ_V_XNOR_B32, bitwise, WJ_OP_XOR | WJ_INVERT_FIRST},
    {WJ_V_NOT_B16, invert},
    {WJ_V_AND_B16, bitwise, WJ_OP_AND},
    {WJ_V_OR_B16, bitwise, WJ_OP_OR},
    {WJ_V_XOR_B16, bitwise, WJ_OP_XOR},
    {WJ_V_XOR3_B32, chain, WJ_OP_XOR | THEN(WJ_OP_XOR)},
    {WJ_V_MINMAX_U32, chain, WJ_OP_MIN_U | THEN(WJ_OP_MAX_U)},
    {WJ_V_MAXMIN_U32, chain, WJ_OP_MAX_U | THEN(WJ_OP_MIN_U)},
    {WJ_V_MINMAX_I32, chain, WJ_OP_MIN_S | THEN(WJ_OP_MAX_S)},
    {WJ_V_MAXMIN_I32, chain, WJ_OP_MAX_S | THEN(WJ_OP_MIN_S)},
    {WJ_V_OR3_B32, chain, WJ_OP_OR | THEN(WJ_OP_OR)},
    {WJ_V_AND_OR_B32, chain, WJ_OP_AND | THEN(WJ_OP_OR)},
    {WJ_V_BITOP3_B16, any_function},
    {WJ_V_BITOP3_B32, any_function},
    {WJ_V_LSHL_OR_B32, chain, WJ_OP_SHL | THEN(WJ_OP_OR)},
    {WJ_V_LSHL_ADD_U32, chain, WJ_OP_SHL | THEN(WJ_OP_ADD)},
    {WJ_V_LSHL_ADD_U64, shift_and_add},
    {WJ_V_ADD_LSHL_U32, chain, WJ_OP_ADD | THEN(WJ_OP_SHL)},
    {WJ_V_ADD3_U32, chain, WJ_OP_ADD | THEN(WJ_OP_ADD)},
    {WJ_V_XAD_U32, chain, WJ_OP_XOR | THEN(WJ_OP_ADD)},

    {WJ_V_LSHLREV_B16, shift, WJ_OP_SHL},
    {WJ_V_LSHLREV_B32, shift, WJ_OP_SHL},
    {WJ_V_LSHLREV_B64, shift, WJ_OP_SHL},
    {WJ_V_PK_LSHLREV_B16, shift, WJ_OP_SHL},
    {WJ_V_LSHRREV_B16, shift, WJ_OP_SHR_U},
    {WJ_V_LSHRREV_B32, shift, WJ_OP_SHR_U},
    {WJ_V_LSHRREV_B64, shift, WJ_OP_SHR_U},
    {WJ_V_PK_LSHRREV_B16, shift, WJ_OP_SHR_U},
    {WJ_V_ASHRREV_I16, shift, WJ_OP_SHR_S},
    {WJ_V_ASHRREV_I32, shift, WJ_OP_SHR_S},
    {WJ_V_ASHRREV_I64, shift, WJ_OP_SHR_S},
    {WJ_V_PK_ASHRREV_I16, shift, WJ_OP_SHR_S},
    {WJ_V_ASHR_PK_I8_I32, shift_to_bytes, (uint32_t)INT8_MIN},
    {WJ_V_ASHR_PK_U8_I32, shift_to_bytes, 0},
    {WJ_V_ALIGNBIT_B32, funnel, 0},
    {WJ_V_ALIGNBYTE_B32, funnel, 3},

    {WJ_V_BFE_U32, extract},
    {WJ_V_BFE_I32, extract},
    {WJ_V_BFI_B32, blend},
    {WJ_V_BFM_B32, field_mask},
    {WJ_S_BFM_B32, field_mask},
    {WJ_S_BFM_B64, field_mask},
    {WJ_V_PERM_B32, permute_bytes},
    {WJ_V_BFREV_B32, reverse},
    {WJ_S_BREV_B32, reverse},
    {WJ_S_BREV_B64, reverse},

    {WJ_V_BCNT_U32_B32, count_and_add},
    {WJ_V_FFBH_U32, search_from_top},
    {WJ_V_FFBH_I32, search_from_top},
    {WJ_S_FLBIT_I32_B32, search_from_top},
    {WJ_S_FLBIT_I32_B64, search_from_top},
    {WJ_S_FLBIT_I32, search_from_top},
    {WJ_S_FLBIT_I32_I64, search_from_top},
    {WJ_V_FFBL_B32, search_from_bottom, 1},
    {WJ_S_FF1_I32_B32, search_from_bottom, 1},
    {WJ_S_FF1_I32_B64, search_from_bottom, 1},
    {WJ_S_FF0_I32_B32, search_from_bottom, 0},
    {WJ_S_FF0_I32_B64, search_from_bottom, 0},
    {0},
};
