// The meaning of each integer operation in one lane. It folds constants and runs scalar code.
#pragma once

#include "ir/ir.h"
#include "util/util.h"

static inline uint64_t wj_condition(bool holds) {
    return holds ? UINT64_MAX : 0;
}

static inline uint32_t wj_reverse_bits(uint32_t x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

// Selectors 0 to 7 name a byte, 8 to 11 spread the sign of a half, 12 is 0x00 and the rest 0xff.
static inline uint32_t wj_select_bytes(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned selector = wj_field(selectors, shift, 8);
        uint32_t byte = selector == 12 ? 0 : 0xff;
        if (selector < 8)
            byte = wj_field(bytes, selector * 8, 8);
        else if (selector < 12)
            byte = wj_field(bytes, (selector - 8) * 16 + 15, 1) * 0xff;
        result |= byte << shift;
    }
    return result;
}

static inline uint32_t wj_dot_bytes(uint32_t a, uint32_t b, uint64_t signs) {
    int32_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (signs & 1 ? (int8_t)(a >> shift) : (uint8_t)(a >> shift)) *
               (signs & 2 ? (int8_t)(b >> shift) : (uint8_t)(b >> shift));
    return (uint32_t)sum;
}

// Arguments are zero-extended, and `wide` says whether they have two dwords. A true condition has
// every bit set. Bits of the result beyond its width are unspecified.
__attribute__((always_inline)) static inline uint64_t
wj_evaluate(wj_op op, bool wide, uint64_t a, uint64_t b, uint64_t c, uint64_t imm) {
    int64_t signed_a = wide ? (int64_t)a : (int32_t)a;
    int64_t signed_b = wide ? (int64_t)b : (int32_t)b;
    unsigned count = b & (wide ? 63 : 31);
    switch (op) {
    case WJ_OP_ADD: return a + b;
    case WJ_OP_SUB: return a - b;
    case WJ_OP_MUL:
    case WJ_OP_MUL_WIDE_U: return a * b;
    case WJ_OP_AND: return a & b;
    case WJ_OP_OR: return a | b;
    case WJ_OP_XOR: return a ^ b;
    case WJ_OP_SHL: return a << count;
    case WJ_OP_SHR_U: return a >> count;
    case WJ_OP_SHR_S: return (uint64_t)(signed_a >> count);
    case WJ_OP_COMPARE: {
        bool less = imm & WJ_SIGNED ? signed_a < signed_b : a < b;
        return wj_condition(imm & WJ_GREATER >> (2 * less + (a == b)));
    }
    case WJ_OP_SELECT: return (a & b) | (~a & c);
    case WJ_OP_MUL_HIGH_U: return a * b >> 32;
    case WJ_OP_MUL_HIGH_S: return (uint64_t)signed_a * (uint64_t)signed_b >> 32;
    case WJ_OP_FUNNEL: return (a << 32 | b) >> (c & 31);
    case WJ_OP_MIN_U: return WJ_MIN(a, b);
    case WJ_OP_MIN_S: return (uint64_t)WJ_MIN(signed_a, signed_b);
    case WJ_OP_MAX_U: return WJ_MAX(a, b);
    case WJ_OP_MAX_S: return (uint64_t)WJ_MAX(signed_a, signed_b);
    case WJ_OP_ADD_CARRY: return a + b + (c & 1);
    case WJ_OP_CARRY_OUT: return wj_condition((a + b + (c & 1)) >> 32);
    case WJ_OP_SUB_BORROW: return a - b - (c & 1);
    case WJ_OP_BORROW_OUT: return wj_condition(a < b + (c & 1));
    case WJ_OP_LEADING_ZEROS: return a ? (uint64_t)__builtin_clz((uint32_t)a) : 32;
    case WJ_OP_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
    case WJ_OP_REVERSE_BITS: return wj_reverse_bits((uint32_t)a);
    case WJ_OP_DOT_BYTES: return wj_dot_bytes((uint32_t)a, (uint32_t)b, imm);
    case WJ_OP_SELECT_BYTES: return wj_select_bytes(a << 32 | b, (uint32_t)c);
    default: __builtin_trap();
    }
}
