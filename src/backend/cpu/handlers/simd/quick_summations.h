// The sums of summations.h in f32 and integers, of which a vector holds twice as many.
//
// That gives the same bits while the largest weights are far from both ends of f32's range. Each
// function returns false if a lane's are not, as with infinities and NaNs.
#pragma once

#include "backend/cpu/handlers/simd/summations.h"

typedef struct {
    vf32 value;
    vu32 weight;
} quick_term;

WJ_INLINE bool is_moderate(vu32 weight) {
    uint32_t least = wj_f32_power(-100), most = wj_f32_power(100);
    return bits_at_most(weight - least, splat(most - least)) == WHOLE_VECTOR;
}

WJ_INLINE vf32 unit_of(vu32 weight) {
    return (vf32)(weight - (KEPT_BITS << 23));
}

WJ_INLINE vi32 quick_units(vf32 x, vu32 weight, wj_rounding rounding) {
    vu32 scaled = (vu32)(x * (vf32)(wj_f32_power(127 + KEPT_BITS) - weight));
    if (rounding != WJ_ROUND_ZERO)
        scaled = integral32(scaled, rounding);
    return __builtin_convertvector((vf32)scaled, vi32);
}

// An exact zero is +0. For an f16, a count too long for f32 first gets a sticky bit.
WJ_INLINE vu32 round_units(vi32 count, vu32 weight, wj_element element) {
    if (element == WJ_ELEMENT_F16) {
        vu32 odd = ((vu32)count | (((vu32)count & 31) + 31)) & ~31U;
        count = (vi32)choose((vu32)count + (1 << 24) > 2 << 24, odd, (vu32)count);
    }
    vu32 x = (vu32)(__builtin_convertvector(count, vf32) * unit_of(weight));
    if (element == WJ_ELEMENT_F16)
        return from_half(to_half(x));
    return element == WJ_ELEMENT_BF16 ? x & 0xffff0000 : x;
}

// Unless products may underflow, no weight means that they are all zero.
WJ_INLINE bool quickly_aligned(const quick_term *terms, unsigned count, bool may_underflow,
                               wj_rounding rounding, vi32 *sum, vu32 *top) {
    *top = terms[0].weight;
    UNROLLED
    for (unsigned i = 1; i < count; i++)
        *top = larger(*top, terms[i].weight);
    vu32 scale = larger(*top, splat(may_underflow ? 0 : wj_f32_power(-100)));
    if (!is_moderate(scale))
        return false;
    *sum = (vi32){0};
    UNROLLED
    for (unsigned i = 0; i < count; i++)
        *sum += quick_units(terms[i].value, scale, rounding);
    return true;
}

// Only the products are summed quickly.
WJ_INLINE bool quickly_truncated(const quick_term *products, unsigned count, bool has_f16, vu32 c,
                                 vu32 *result) {
    typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES / 2)));
    union {
        vi32 whole;
        integers halves[2];
    } dot;
    vu32 top;
    if (!quickly_aligned(products, count, !has_f16, WJ_ROUND_ZERO, &dot.whole, &top))
        return false;
    vf64 sums[2];
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        vf64 weight = to_doubles((const float *)&top + i * DOUBLES);
        vf64 value = __builtin_convertvector(dot.halves[i], vf64) * (weight * 0x1p-24);
        vf64 addend = to_doubles((const float *)&c + i * DOUBLES);
        sums[i] = add_truncated_dot((term){value, weight}, false, addend);
    }
    *result = to_floats(sums);
    return true;
}

WJ_INLINE vu32 addend_weight(vu32 c, wj_element element) {
    vu32 weight = c & 0x7f800000;
    if (element == WJ_ELEMENT_F16)
        weight = larger(weight, splat(wj_f32_power(-14))) & (vu32)(weight != 0);
    return weight;
}

WJ_INLINE vu32 quarter_of(vu32 weight) {
    return larger(weight, splat(2 << 23)) - (2 << 23);
}

// The hardware works on sizes, and a product whose sign is not C's lacks a 1. With signs, each
// negative product lacks it, and a negative C gives back 2.
WJ_INLINE vi32 inverted_units(const quick_term *products, vu32 c, vu32 top) {
    vi32 sum = quick_units((vf32)c, top, WJ_ROUND_ZERO) + (vi32)(c >> 30 & 2);
    UNROLLED
    for (unsigned i = 0; i < 2; i++)
        sum += quick_units(products[i].value, top, WJ_ROUND_ZERO) + ((vi32)products[i].value >> 31);
    return sum;
}

WJ_INLINE bool quickly_inverted(const quick_term *products, vu32 c, wj_element element,
                                vu32 *result) {
    vu32 dot_weight = larger(products[0].weight, products[1].weight);
    vu32 least = splat(wj_f32_power(-100));
    if (element == WJ_ELEMENT_F16) { // Only zeros weigh so little, and their units round to 0.
        vu32 own = larger(c & 0x7f800000, splat(wj_f32_power(-14))) - (2 << 23);
        vu32 top = larger(dot_weight, choose((c & 0x7f800000) != 0, own, least));
        *result = (vu32)((vf32)round_units(inverted_units(products, c, top), top, element) + 0.0F);
        return bits_at_most(top, splat(wj_f32_power(100))) == WHOLE_VECTOR;
    }
    vu32 top = larger(dot_weight, quarter_of(addend_weight(c, element)));
    vi32 is_empty = (dot_weight | c << 1) == 0;
    top = choose(is_empty, least, top);
    *result = round_units(inverted_units(products, c, top), top, element) & ~(vu32)is_empty;
    return is_moderate(top);
}

// Not for bf16, whose products may underflow here, and then would not be rounded down.
WJ_INLINE bool quickly_by_dwords(const quick_term *products, unsigned in_dword, vu32 c,
                                 wj_element element, vu32 *result) {
    vi32 parts[2];
    vu32 weights[2];
    if (!quickly_aligned(products, in_dword, false, WJ_ROUND_DOWN, parts, weights) ||
        !quickly_aligned(products + in_dword, in_dword, false, WJ_ROUND_DOWN, parts + 1,
                         weights + 1))
        return false;
    vu32 top = larger(larger(weights[0], weights[1]), quarter_of(addend_weight(c, element)));
    if (!is_moderate(top))
        return false;
    vi32 counts = (vi32)addend_weight(c, element) >= (vi32)unit_of(top);
    vi32 sum = quick_units((vf32)c, top, WJ_ROUND_DOWN) & counts;
    UNROLLED
    for (unsigned i = 0; i < 2; i++) {
        vu32 shift = (top - weights[i]) >> 23;
        sum += parts[i] >> (vi32)choose(shift > 31, splat(31), shift);
    }
    *result = round_units(sum, top, element);
    return true;
}
