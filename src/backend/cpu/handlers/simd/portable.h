// The primitives for any host with 128-bit vectors, and the statement of what they all mean.
#pragma once

#include <math.h>

// The sign bit of each element, lane 0 lowest.
WJ_INLINE unsigned bits_of(vi32 when) {
    unsigned bits = 0;
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        bits |= (unsigned)(when[i] < 0) << i;
    return bits;
}

// These three take their elements as unsigned.
WJ_INLINE unsigned bits_equal(vu32 a, vu32 b) {
    return bits_of(a == b);
}

WJ_INLINE unsigned bits_at_most(vu32 a, vu32 b) {
    return bits_of(a <= b);
}

WJ_INLINE vu32 larger(vu32 a, vu32 b) {
    return choose(a > b, a, b);
}

// a in the lanes whose bit is set, and b in the others.
WJ_INLINE vu32 blend(unsigned bits, vu32 a, vu32 b) {
    return choose((splat(bits) & splat(1) << lane_numbers()) != 0, a, b);
}

// The sum of the products of each lane's two halves, which are signed.
WJ_INLINE vu32 dot_of_halves(vu32 a, vu32 b) {
    return (vu32)(((vi32)(a << 16) >> 16) * ((vi32)(b << 16) >> 16)) +
           (vu32)(((vi32)a >> 16) * ((vi32)b >> 16));
}

// The whole products of elements 0, 2 and so on.
WJ_INLINE vu64 multiply_even(vu32 a, vu32 b) {
    return ((vu64)a & UINT32_MAX) * ((vu64)b & UINT32_MAX);
}

typedef union {
    uint16_t bits;
    __extension__ _Float16 value;
} half;

WJ_INLINE vu32 from_half(vu32 x) {
    vf32 result = {0};
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        result[i] = (half){.bits = (uint16_t)x[i]}.value;
    return (vu32)result;
}

// Consecutive f16 numbers, as f32.
WJ_INLINE vu32 load_halves(const void *from) {
    uint16_t __attribute__((vector_size(2 * WJ_WIDTH))) halves;
    memcpy(&halves, from, sizeof halves);
    return from_half(__builtin_convertvector(halves, vu32));
}

WJ_INLINE vu32 to_half(vu32 x) {
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        x[i] = (half){.value = ((vf32)x)[i]}.bits;
    return x;
}

// The elements of a row that `index` names.
WJ_INLINE vu32 permute(const uint32_t *row, vu32 index) {
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        index[i] = row[index[i]];
    return index;
}

WJ_INLINE uint32_t least(vu32 x) {
    for (unsigned i = 1; i < WJ_WIDTH; i++)
        x[0] = WJ_MIN(x[0], x[i]);
    return x[0];
}

// The dwords that `index` names, modulo their number, in two vectors.
WJ_INLINE vu32 pick_in_window(vu32 front, vu32 back, vu32 index) {
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        index[i] = (index[i] & WJ_WIDTH ? back : front)[index[i] % WJ_WIDTH];
    return index;
}

// Touches only the dwords whose bit is set.
WJ_INLINE void store_some(uintptr_t address, unsigned bits, vu32 x) {
    WJ_FOR_LANES (i, bits)
        memcpy((void *)(address + 4 * i), &(uint32_t){x[i]}, 4);
}

// Takes as many as a vector holds.
WJ_INLINE vu32 join_quads(quad a) {
    return a;
}

// Hosts differ in the NaN that they give, so the IR's rule is applied by hand.
#define FLOAT_PRIMITIVES(type, floats, bits, choose_bits, quiet, suffix)                           \
    WJ_INLINE type settle##bits(floats result, type a, type b, type c) {                           \
        type nan = (type){0} - (quiet);                                                            \
        nan = choose_bits((floats)c != (floats)c, c | (quiet), nan);                               \
        nan = choose_bits((floats)b != (floats)b, b | (quiet), nan);                               \
        nan = choose_bits((floats)a != (floats)a, a | (quiet), nan);                               \
        return choose_bits(result != result, nan, (type)result);                                   \
    }                                                                                              \
    FLOAT_BINARY(type, floats, bits, add, +)                                                       \
    FLOAT_BINARY(type, floats, bits, subtract, -)                                                  \
    FLOAT_BINARY(type, floats, bits, multiply, *)                                                  \
    FLOAT_BINARY(type, floats, bits, divide, /)                                                    \
    WJ_INLINE type fused##bits(type a, type b, type c) {                                           \
        floats x = (floats)a;                                                                      \
        for (unsigned i = 0; i < sizeof x / sizeof x[0]; i++)                                      \
            x[i] = fma##suffix(x[i], ((floats)b)[i], ((floats)c)[i]);                              \
        return settle##bits(x, a, b, c);                                                           \
    }                                                                                              \
    WJ_INLINE type root##bits(type a) {                                                            \
        floats x = (floats)a;                                                                      \
        for (unsigned i = 0; i < sizeof x / sizeof x[0]; i++)                                      \
            x[i] = sqrt##suffix(x[i]);                                                             \
        return settle##bits(x, a, a, a);                                                           \
    }                                                                                              \
    WJ_INLINE type integral##bits(type a, wj_rounding mode) {                                      \
        floats x = (floats)a;                                                                      \
        for (unsigned i = 0; i < sizeof x / sizeof x[0]; i++)                                      \
            x[i] = mode == WJ_ROUND_NEAREST ? nearbyint##suffix(x[i])                              \
                   : mode == WJ_ROUND_UP    ? ceil##suffix(x[i])                                   \
                   : mode == WJ_ROUND_DOWN  ? floor##suffix(x[i])                                  \
                                            : trunc##suffix(x[i]);                                  \
        return settle##bits(x, a, a, a);                                                           \
    }
#define FLOAT_BINARY(type, floats, bits, name, operator)                                           \
    WJ_INLINE type name##bits(type a, type b) {                                                    \
        return settle##bits((floats)a operator(floats) b, a, b, b);                                \
    }

FLOAT_PRIMITIVES(vu32, vf32, 32, choose, UINT32_C(1) << 22, f)
FLOAT_PRIMITIVES(vu64, vf64, 64, choose64, UINT64_C(1) << 51, )
