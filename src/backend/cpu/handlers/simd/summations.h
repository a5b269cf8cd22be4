// How each generation's hardware adds a few products to a sum. docs/numerics.md has the evidence.
//
// The hardware aligns its terms to the largest exponent, cuts them 24 bits below it, and adds
// integers. Doubles hold every such value exactly, whatever its exponent, and carry infinities and
// NaNs through by themselves.
#pragma once

#include "backend/cpu/handlers/simd/matrices.h"
#include "ir/elements.h"

enum { KEPT_BITS = 24, F64_FRACTION = 52, F64_BIAS = 1023 };

// A weight is 2 to the power of the exponent that the hardware sees. Products are not normalised,
// so theirs is that of their factors multiplied. A zero weighs nothing.
typedef struct {
    vf64 value, weight;
} term;

typedef float half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
enum { DOUBLES = WJ_WIDTH / 2 };

WJ_INLINE vf64 to_doubles(const void *floats) {
    half_vector x;
    memcpy(&x, floats, sizeof x);
    return __builtin_convertvector(x, vf64);
}

WJ_INLINE vu32 to_floats(const vf64 *halves) {
    return (vu32)__builtin_shufflevector(__builtin_convertvector(halves[0], half_vector),
                                         __builtin_convertvector(halves[1], half_vector),
                                         QUADS(IN_ORDER));
}

WJ_INLINE vf64 power_of_two(int power) {
    return (vf64)((vu64){0} + ((uint64_t)(F64_BIAS + power) << F64_FRACTION));
}

WJ_INLINE vf64 heavier(vf64 a, vf64 b) {
    return (vf64)larger((vu32)a, (vu32)b);
}

WJ_INLINE vu64 sign_of(vf64 x) {
    return (vu64)x & UINT64_C(1) << 63;
}

WJ_INLINE vf64 weigh(vf64 x, int least_exponent) {
    return heavier((vf64)((vu64)x & UINT64_C(0x7ff) << F64_FRACTION), power_of_two(least_exponent));
}

WJ_INLINE term term_of(vf64 x, int least_exponent) {
    return (term){x, (vf64)((vu64)weigh(x, least_exponent) & (vu64)(x != 0))};
}

// The multiples of `unit`. Both members are finite, even for the weight of an infinity.
typedef struct {
    vf64 unit, inverse;
} grid;

WJ_INLINE grid grid_below(vf64 weight, uint64_t bits) {
    vu64 unit = (vu64)heavier(weight, power_of_two(-400)) - (bits << F64_FRACTION);
    return (grid){(vf64)unit, (vf64)(((uint64_t)(2 * F64_BIAS) << F64_FRACTION) - unit)};
}

WJ_INLINE vf64 units(vf64 x, grid on, wj_rounding rounding) {
    return (vf64)integral64((vu64)(x * on.inverse), rounding);
}

WJ_INLINE vf64 floor_to(vf64 x, grid on) {
    return units(x, on, WJ_ROUND_DOWN) * on.unit;
}

// Terms first, first + stride and so on, each cut to the grid of the heaviest.
WJ_INLINE term add_aligned(const term *terms, unsigned count, unsigned stride,
                           wj_rounding rounding) {
    term sum = {.weight = terms[0].weight};
    UNROLLED
    for (unsigned i = 1; i < count; i++)
        sum.weight = heavier(sum.weight, terms[i * stride].weight);
    grid on = grid_below(sum.weight, KEPT_BITS);
    UNROLLED
    for (unsigned i = 0; i < count; i++)
        sum.value += units(terms[i * stride].value, on, rounding);
    sum.value *= on.unit;
    return sum;
}

// Knuth's sum of two: `error` is exactly what the result lacks.
WJ_INLINE vf64 add_with_error(vf64 a, vf64 b, vf64 *error) {
    vf64 sum = a + b, part = sum - a;
    *error = (a - (sum - part)) + (b - part);
    return sum;
}

// Sets bits of `errors` where the sum is inexact or not finite. Taking the larger term off again is
// exact, so it must leave the smaller.
WJ_INLINE vf64 add_noting_errors(vf64 a, vf64 b, vu64 *errors) {
    vf64 sum = a + b;
    *errors |= (vu64)(sum - a != b) | (vu64)(sum - b != a);
    return sum;
}

// An inexact result is odd, so that rounding it again is as good as rounding once.
WJ_INLINE vf64 add_to_odd(vf64 a, vf64 b) {
    vf64 error, sum = add_with_error(a, b, &error);
    vu64 is_inexact = (vu64)(error != 0), is_beyond = is_inexact & (vu64)(sum * error < 0);
    return (vf64)(((vu64)sum + is_beyond) | (is_inexact & 1));
}

// The exact sum. Four products of f16 span 82 bits, so their high and low parts are summed apart.
// Three terms are then left, for the method of Boldo and Melquiond.
WJ_INLINE vf64 sum_exactly(const term *products, unsigned count, vf64 c) {
    vf64 high = products[0].value, low = products[1].value, plain = high + low + c;
    if (count > 2) {
        high = low = (vf64){0};
        for (unsigned i = 0; i < count; i++) {
            vf64 part = floor_to(products[i].value, grid_below(power_of_two(0), 8));
            high += part;
            low += products[i].value - part;
        }
        plain += products[2].value + products[3].value;
    }
    vf64 first, second, sum = add_with_error(c, add_with_error(high, low, &first), &second);
    vf64 exact = add_to_odd(sum, add_to_odd(first, second)) + 0.0;
    return (vf64)choose64(plain * 0 == 0, (vu64)exact, (vu64)plain);
}

WJ_INLINE vf64 add_truncated_dot(term dot, bool has_bytes, vf64 c) {
    vf64 c_weight = weigh(c, -126), top = heavier(dot.weight, c_weight);
    vf64 addend = floor_to(c, grid_below(top, KEPT_BITS));
    if (has_bytes)
        addend = (vf64)((vu64)addend & ~(vu64)(c_weight * 0x1p25 < top));
    vf64 sum = floor_to(dot.value, grid_below(top, 32)) + addend;
    return floor_to(sum, grid_below(weigh(sum, -126), 31));
}

// Bytes come 16 at a time, and the even and the odd ones are summed apart.
WJ_INLINE vf64 sum_truncated(term *products, unsigned count, vf64 c) {
    if (count == 16) {
        term parts[] = {add_aligned(products, 8, 2, WJ_ROUND_ZERO),
                        add_aligned(products + 1, 8, 2, WJ_ROUND_ZERO)};
        return add_truncated_dot(add_aligned(parts, 2, 1, WJ_ROUND_DOWN), true, c);
    }
    UNROLLED
    for (unsigned i = 0; i < count; i++) // What is too large for an f32 becomes infinite.
        products[i].value = products[i].value * 0x1p896 * 0x1p-896;
    return add_truncated_dot(add_aligned(products, count, 1, WJ_ROUND_ZERO), false, c);
}

// A product whose sign is not the sum's is inverted, and never gets the 1 that would negate it.
WJ_INLINE vf64 sum_inverted(const term *products, term c) {
    vf64 top = heavier(heavier(products[0].weight, products[1].weight), c.weight * 0.25);
    grid on = grid_below(top, KEPT_BITS);
    vu64 sign = sign_of(c.value);
    vf64 sum = units((vf64)((vu64)c.value ^ sign), on, WJ_ROUND_ZERO);
    UNROLLED
    for (unsigned i = 0; i < 2; i++) {
        vf64 x = (vf64)((vu64)products[i].value ^ sign);
        sum += units(x, on, WJ_ROUND_ZERO) - (vf64)((vu64)((vi64)x < 0) & (vu64)power_of_two(0));
    }
    sum *= on.unit;
    vi64 is_tiny = (vf64)((vu64)sum ^ sign_of(sum)) < 0x1p-126 - 0x1p-151; // Even when rounded.
    return (vf64)(((vu64)sum ^ sign) & ~(vu64)is_tiny);
}

// The products of each dword are summed first.
WJ_INLINE vf64 sum_by_dwords(const term *products, unsigned dwords, unsigned in_dword, term c) {
    term parts[2];
    vf64 top = c.weight * 0.25, sum = {0};
    UNROLLED
    for (unsigned i = 0; i < dwords; i++) {
        parts[i] = add_aligned(products + i * in_dword, in_dword, 1, WJ_ROUND_DOWN);
        top = heavier(top, parts[i].weight);
    }
    grid on = grid_below(top, KEPT_BITS);
    UNROLLED
    for (unsigned i = 0; i < dwords; i++)
        sum += units(parts[i].value, on, WJ_ROUND_DOWN);
    sum += (vf64)((vu64)units(c.value, on, WJ_ROUND_DOWN) & ~(vu64)(c.weight * 0x1p24 < top));
    return sum * on.unit;
}

// Saturation keeps a true infinity.
WJ_INLINE vf64 nearest_f16(vf64 x, bool saturates) {
    vf64 size = (vf64)((vu64)x ^ sign_of(x)), largest = (vf64){0} + 65504;
    if (saturates)
        x = (vf64)choose64((size > largest) & (x * 0 == 0), (vu64)largest | sign_of(x), (vu64)x);
    grid on = grid_below(weigh(x, -14), 10);
    return units(x, on, WJ_ROUND_NEAREST) * on.unit * 0x1p1008 * 0x1p-1008;
}
