// Integer operations on rows.
#include "backend/cpu/handlers/simd/lanewise.h"

WJ_INLINE vu32 multiply_high(vu32 a, vu32 b) {
    vu64 even = multiply_even(a, b);
    vu64 odd = multiply_even((vu32)((vu64)a >> 32), (vu32)((vu64)b >> 32));
    return (vu32)(even >> 32 | (odd & UINT64_C(0xffffffff00000000)));
}

WJ_INLINE vpair multiply_whole(vu32 a, vu32 b) {
    return (vpair){a * b, multiply_high(a, b)};
}

WJ_INLINE vu32 signs(vu32 x) {
    return (vu32)((vi32)x >> 31);
}

WJ_INLINE vu32 one_where(unsigned bits) {
    return blend(bits, splat(1), splat(0));
}

WJ_INLINE vu32 count_ones(vu32 x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// Read from the exponent of the nearest float. The bit below the highest is cleared first, so that
// rounding cannot carry into it.
WJ_INLINE vu32 count_leading_zeros(vu32 x) {
    vu32 exponent = (vu32) __builtin_convertvector((vi32)(x & ~(x >> 1)), vf32) >> 23;
    return choose(x == 0, splat(32), (158 - exponent) & ~signs(x));
}

WJ_INLINE vu32 swap_fields(vu32 x, unsigned width, uint32_t low_fields) {
    return (x & low_fields) << width | (x >> width & low_fields);
}

WJ_INLINE vu32 reverse(vu32 x) {
    x = swap_fields(swap_fields(x, 1, 0x55555555), 2, 0x33333333);
    x = swap_fields(swap_fields(x, 4, 0x0f0f0f0f), 8, 0x00ff00ff);
    return swap_fields(x, 16, 0x0000ffff);
}

WJ_INLINE vu32 pick_bytes(vu32 high, vu32 low, vu32 selectors) {
    vu32 result = {0};
    for (unsigned shift = 0; shift < 32; shift += 8) {
        vi32 selector = (vi32)(selectors >> shift & 0xff);
        vu32 index = choose(selector > 7, (vu32)selector * 2 + 1, (vu32)selector);
        vu32 byte = choose((index & 4) != 0, high, low) >> (index & 3) * 8;
        byte = choose(selector > 7, signs(byte << 24), byte);
        byte = choose(selector > 11, (vu32)(selector > 12), byte);
        result |= (byte & 0xff) << shift;
    }
    return result;
}

// The even or the odd bytes, widened to 16 bits.
WJ_INLINE vu32 widen_bytes(vu32 x, bool odd, bool is_signed) {
    vu16x2 high = odd ? (vu16x2)x : (vu16x2)x << 8;
    return is_signed ? (vu32)((vi16x2)high >> 8) : (vu32)(high >> 8);
}

WJ_INLINE vu32 dot_of_bytes(vu32 a, vu32 b, unsigned signs) {
    return dot_of_halves(widen_bytes(a, false, signs & 1), widen_bytes(b, false, signs & 2)) +
           dot_of_halves(widen_bytes(a, true, signs & 1), widen_bytes(b, true, signs & 2));
}

// The count has no high dword, so whatever follows its row is masked away with the rest.
#define COUNT (y & 63)

NARROW(add, a.low + b.low)
NARROW(subtract, a.low - b.low)
NARROW(multiply, a.low *b.low)
NARROW(bit_and, a.low & b.low)
NARROW(bit_or, a.low | b.low)
NARROW(bit_xor, a.low ^ b.low)
NARROW(shift_left, a.low << (b.low & 31))
NARROW(shift_right, a.low >> (b.low & 31))
NARROW(shift_signed, (vi32)a.low >> (vi32)(b.low & 31))
NARROW(funnel, b.low >> (c.low & 31) | a.low << 1 << (~c.low & 31))
NARROW(pick, blend(when, b.low, c.low))
NARROW(high_unsigned, multiply_high(a.low, b.low))
NARROW(high_signed, multiply_high(a.low, b.low) - (signs(a.low) & b.low) - (signs(b.low) & a.low))
NARROW(min_unsigned, choose(a.low < b.low, a.low, b.low))
NARROW(min_signed, choose((vi32)a.low < (vi32)b.low, a.low, b.low))
NARROW(max_unsigned, choose(a.low > b.low, a.low, b.low))
NARROW(max_signed, choose((vi32)a.low > (vi32)b.low, a.low, b.low))
NARROW(add_carry, a.low + b.low + one_where(carry))
NARROW(subtract_borrow, a.low - b.low - one_where(carry))
NARROW(leading_zeros, count_leading_zeros(a.low))
NARROW(popcount, count_ones(a.low))
NARROW(reverse_bits, reverse(a.low))
NARROW(dot_unsigned, dot_of_bytes(a.low, b.low, 0))
NARROW(dot_first_signed, dot_of_bytes(a.low, b.low, 1))
NARROW(dot_second_signed, dot_of_bytes(a.low, b.low, 2))
NARROW(dot_signed, dot_of_bytes(a.low, b.low, 3))
NARROW(select_bytes, pick_bytes(a.low, b.low, c.low))

WIDE(add_wide, (vpair){a.low + b.low, a.high + b.high - (vu32)(a.low + b.low < a.low)})
WIDE(subtract_wide, (vpair){a.low - b.low, a.high - b.high + (vu32)(a.low < b.low)})
WIDE(multiply_wide, AS_64_BITS(x *y))
WIDE(whole_product, multiply_whole(a.low, b.low))
WIDE(and_wide, (vpair){a.low & b.low, a.high & b.high})
WIDE(or_wide, (vpair){a.low | b.low, a.high | b.high})
WIDE(xor_wide, (vpair){a.low ^ b.low, a.high ^ b.high})
WIDE(shift_left_wide, AS_64_BITS(x << COUNT))
WIDE(shift_right_wide, AS_64_BITS(x >> COUNT))
WIDE(shift_signed_wide, AS_64_BITS((x ^ (vu64)((vi64)x < 0)) >> COUNT ^ (vu64)((vi64)x < 0)))
WIDE(pick_wide, (vpair){blend(when, b.low, c.low), blend(when, b.high, c.high)})

// Only the sign bits of these matter.
CONDITION(carry_out,
          (vi32)((a.low & b.low) | ((a.low | b.low) & ~(a.low + b.low + one_where(carry)))))
CONDITION(borrow_out,
          (vi32)((~a.low & b.low) | ((~a.low | b.low) & (a.low - b.low - one_where(carry)))))

WITH_ARGUMENTS(vi32, equal, a.low == b.low)
WITH_ARGUMENTS(vi32, less_unsigned, a.low < b.low)
WITH_ARGUMENTS(vi32, less_signed, (vi32)a.low < (vi32)b.low)

WJ_INLINE uint64_t holds(row_arguments rows, unsigned relation, bool is_signed) {
    if (relation == WJ_EQUAL)
        return test_lanes(rows, equal);
    if (relation == WJ_GREATER)
        rows = (row_arguments){.a = rows.b, .b = rows.a, .c = rows.c};
    return is_signed ? test_lanes(rows, less_signed) : test_lanes(rows, less_unsigned);
}

// A set of two relations is the opposite of the third.
WJ_INLINE const wj_step *compare_rows(wj_wave *wave, const wj_step *step, bool wide) {
    const unsigned all = WJ_LESS | WJ_EQUAL | WJ_GREATER;
    unsigned relations = step->imm & all;
    bool opposite = relations & (relations - 1), is_signed = step->imm & WJ_SIGNED;
    unsigned relation = opposite ? relations ^ all : relations;
    row_arguments rows = arguments_of(wave, step);
    uint64_t bits = holds(rows, relation, is_signed && !wide);
    if (wide) {
        rows.a += WJ_MAX_LANES;
        rows.b += WJ_MAX_LANES;
        bits &= holds(rows, WJ_EQUAL, false);
        if (relation != WJ_EQUAL)
            bits |= holds(rows, relation, is_signed);
    }
    return give_condition(wave, step, opposite ? ~bits : bits);
}

static const wj_step *compare(wj_wave *wave, const wj_step *step) {
    return compare_rows(wave, step, false);
}

static const wj_step *compare_wide(wj_wave *wave, const wj_step *step) {
    return compare_rows(wave, step, true);
}

static const wj_step *dot_bytes(wj_wave *wave, const wj_step *step) {
    static const wj_handler by_signs[] = {dot_unsigned, dot_first_signed, dot_second_signed,
                                          dot_signed};
    return by_signs[step->imm](wave, step);
}

static const wj_row_handlers handlers[] = {
    {WJ_OP_ADD, add, add_wide},
    {WJ_OP_SUB, subtract, subtract_wide},
    {WJ_OP_MUL, multiply, multiply_wide},
    {WJ_OP_AND, bit_and, and_wide},
    {WJ_OP_OR, bit_or, or_wide},
    {WJ_OP_XOR, bit_xor, xor_wide},
    {WJ_OP_SHL, shift_left, shift_left_wide},
    {WJ_OP_SHR_U, shift_right, shift_right_wide},
    {WJ_OP_SHR_S, shift_signed, shift_signed_wide},
    {WJ_OP_COMPARE, compare, compare_wide},
    {WJ_OP_SELECT, pick, pick_wide},
    {WJ_OP_RARE_END, pick, pick_wide},
    {WJ_OP_MUL_HIGH_U, high_unsigned, NULL},
    {WJ_OP_MUL_HIGH_S, high_signed, NULL},
    {WJ_OP_MUL_WIDE_U, whole_product, NULL},
    {WJ_OP_FUNNEL, funnel, NULL},
    {WJ_OP_MIN_U, min_unsigned, NULL},
    {WJ_OP_MIN_S, min_signed, NULL},
    {WJ_OP_MAX_U, max_unsigned, NULL},
    {WJ_OP_MAX_S, max_signed, NULL},
    {WJ_OP_ADD_CARRY, add_carry, NULL},
    {WJ_OP_CARRY_OUT, carry_out, NULL},
    {WJ_OP_SUB_BORROW, subtract_borrow, NULL},
    {WJ_OP_BORROW_OUT, borrow_out, NULL},
    {WJ_OP_LEADING_ZEROS, leading_zeros, NULL},
    {WJ_OP_POPCOUNT, popcount, NULL},
    {WJ_OP_REVERSE_BITS, reverse_bits, NULL},
    {WJ_OP_DOT_BYTES, dot_bytes, NULL},
    {WJ_OP_SELECT_BYTES, select_bytes, NULL},
};

void WJ_FOR_THIS_SIMD(wj_add_integer_handlers)(wj_handler *table) {
    add_handlers(table, handlers, WJ_COUNT(handlers));
}
