// The primitives for AVX2 and AVX-512.
//
// Float arithmetic is assembly because x86 takes a NaN result from the first operand, just as the
// IR asks, and a compiler would feel free to swap them.
#pragma once

#include <immintrin.h>

#define FLOAT_PRIMITIVES(type, suffix, bits)                                                       \
    FLOAT_BINARY(type, add##bits, "vadd" suffix)                                                   \
    FLOAT_BINARY(type, subtract##bits, "vsub" suffix)                                              \
    FLOAT_BINARY(type, multiply##bits, "vmul" suffix)                                              \
    FLOAT_BINARY(type, divide##bits, "vdiv" suffix)                                                \
    WJ_INLINE type fused##bits(type a, type b, type c) {                                           \
        __asm__("vfmadd231" suffix " %2, %1, %0" : "+v"(c) : "v"(a), "vm"(b));                     \
        return c;                                                                                  \
    }                                                                                              \
    WJ_INLINE type root##bits(type a) {                                                            \
        __asm__("vsqrt" suffix " %0, %0" : "+v"(a));                                               \
        return a;                                                                                  \
    }                                                                                              \
    WJ_INLINE type integral##bits(type a, wj_rounding mode) {                                      \
        if (mode == WJ_ROUND_NEAREST)                                                              \
            __asm__(ROUND suffix " $8, %0, %0" : "+v"(a));                                         \
        else if (mode == WJ_ROUND_DOWN)                                                            \
            __asm__(ROUND suffix " $9, %0, %0" : "+v"(a));                                         \
        else if (mode == WJ_ROUND_UP)                                                              \
            __asm__(ROUND suffix " $10, %0, %0" : "+v"(a));                                        \
        else                                                                                       \
            __asm__(ROUND suffix " $11, %0, %0" : "+v"(a));                                        \
        return a;                                                                                  \
    }
#define FLOAT_BINARY(type, name, mnemonic)                                                         \
    WJ_INLINE type name(type a, type b) {                                                          \
        type result;                                                                               \
        __asm__(mnemonic " %2, %1, %0" : "=v"(result) : "v"(a), "vm"(b));                          \
        return result;                                                                             \
    }

#if WJ_WIDTH == 16
#define ROUND "vrndscale"

WJ_INLINE unsigned bits_of(vi32 when) {
    return _mm512_movepi32_mask((__m512i)when);
}

WJ_INLINE unsigned bits_equal(vu32 a, vu32 b) {
    return _mm512_cmpeq_epu32_mask((__m512i)a, (__m512i)b);
}

WJ_INLINE unsigned bits_at_most(vu32 a, vu32 b) {
    return _mm512_cmple_epu32_mask((__m512i)a, (__m512i)b);
}

WJ_INLINE vu32 larger(vu32 a, vu32 b) {
    return (vu32)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

WJ_INLINE vu32 blend(unsigned bits, vu32 a, vu32 b) {
    // Keeps the load of `a` unmasked. A row that a rare bracket skipped may lie in a page that is
    // not backed yet, and an empty mask would then cost a microcode assist every time.
    __asm__("" : "+v"(a));
    return (vu32)_mm512_mask_blend_epi32((__mmask16)bits, (__m512i)b, (__m512i)a);
}

WJ_INLINE vu64 multiply_even(vu32 a, vu32 b) {
    return (vu64)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

WJ_INLINE vu32 dot_of_halves(vu32 a, vu32 b) {
    return (vu32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

WJ_INLINE vu32 from_half(vu32 x) {
    return (vu32)_mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)x));
}

WJ_INLINE vu32 load_halves(const void *from) {
    return (vu32)_mm512_cvtph_ps(_mm256_loadu_si256(from));
}

WJ_INLINE vu32 to_half(vu32 x) {
    return (vu32)_mm512_cvtepu16_epi32(_mm512_cvtps_ph((__m512)x, _MM_FROUND_CUR_DIRECTION));
}

WJ_INLINE vu32 permute(const uint32_t *row, vu32 index) {
    __m512i low =
        _mm512_permutex2var_epi32((__m512i)load(row), (__m512i)index, (__m512i)load(row + 16));
    __m512i high =
        _mm512_permutex2var_epi32((__m512i)load(row + 32), (__m512i)index, (__m512i)load(row + 48));
    return choose(index >= 32, (vu32)high, (vu32)low);
}

WJ_INLINE uint32_t least(vu32 x) {
    return _mm512_reduce_min_epu32((__m512i)x);
}

WJ_INLINE vu32 pick_in_window(vu32 front, vu32 back, vu32 index) {
    return (vu32)_mm512_permutex2var_epi32((__m512i)front, (__m512i)index, (__m512i)back);
}

WJ_INLINE void store_some(uintptr_t address, unsigned bits, vu32 x) {
    _mm512_mask_storeu_epi32((void *)address, (__mmask16)bits, (__m512i)x);
}

WJ_INLINE vu32 join_quads(quad a, quad b, quad c, quad d) {
    __m256i low = _mm256_set_m128i((__m128i)b, (__m128i)a);
    return (vu32)_mm512_inserti64x4(_mm512_castsi256_si512(low),
                                    _mm256_set_m128i((__m128i)d, (__m128i)c), 1);
}
#else
#define ROUND "vround"

WJ_INLINE unsigned bits_of(vi32 when) {
    return (unsigned)_mm256_movemask_ps((__m256)when);
}

WJ_INLINE unsigned bits_equal(vu32 a, vu32 b) {
    return bits_of(a == b);
}

WJ_INLINE vu32 larger(vu32 a, vu32 b) {
    return (vu32)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

WJ_INLINE unsigned bits_at_most(vu32 a, vu32 b) {
    return bits_equal(larger(a, b), b);
}

WJ_INLINE vu32 blend_by_signs(vu32 signs, vu32 a, vu32 b) {
    return (vu32)_mm256_blendv_ps((__m256)b, (__m256)a, (__m256)signs);
}

WJ_INLINE vu32 blend(unsigned bits, vu32 a, vu32 b) {
    return blend_by_signs(splat(bits) << (31 - lane_numbers()), a, b);
}

WJ_INLINE vu64 multiply_even(vu32 a, vu32 b) {
    return (vu64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

WJ_INLINE vu32 dot_of_halves(vu32 a, vu32 b) {
    return (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

WJ_INLINE vu32 from_half(vu32 x) {
    __m256i low = (__m256i)(x & 0xffff);
    return (vu32)_mm256_cvtph_ps(
        _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

WJ_INLINE vu32 load_halves(const void *from) {
    return (vu32)_mm256_cvtph_ps(_mm_loadu_si128(from));
}

WJ_INLINE vu32 to_half(vu32 x) {
    return (vu32)_mm256_cvtepu16_epi32(_mm256_cvtps_ph((__m256)x, _MM_FROUND_CUR_DIRECTION));
}

// Most shuffles take a vector from one or two others, which is far cheaper than a gather.
WJ_INLINE vu32 permute(const uint32_t *row, vu32 index) {
    vu32 sources = index & ~7U;
    vi32 is_first = sources == sources[0];
    vu32 first = (vu32)_mm256_permutevar8x32_epi32((__m256i)load(row + sources[0]), (__m256i)index);
    if (bits_of(is_first) == WHOLE_VECTOR)
        return first;
    if (bits_of(is_first | (sources == sources[7])) != WHOLE_VECTOR)
        return (vu32)_mm256_i32gather_epi32((const int *)row, (__m256i)index, 4);
    vu32 last = (vu32)_mm256_permutevar8x32_epi32((__m256i)load(row + sources[7]), (__m256i)index);
    return blend_by_signs((vu32)is_first, first, last);
}

WJ_INLINE uint32_t least(vu32 x) {
    __m128i low =
        _mm_min_epu32(_mm256_castsi256_si128((__m256i)x), _mm256_extracti128_si256((__m256i)x, 1));
    low = _mm_min_epu32(low, _mm_shuffle_epi32(low, _MM_SHUFFLE(1, 0, 3, 2)));
    return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(low, _mm_srli_epi64(low, 32)));
}

WJ_INLINE vu32 pick_in_window(vu32 front, vu32 back, vu32 index) {
    __m256 low = _mm256_permutevar8x32_ps((__m256)front, (__m256i)index);
    __m256 high = _mm256_permutevar8x32_ps((__m256)back, (__m256i)index);
    return (vu32)_mm256_blendv_ps(low, high, (__m256)(index << 28));
}

WJ_INLINE void store_some(uintptr_t address, unsigned bits, vu32 x) {
    _mm256_maskstore_epi32((int *)address, (__m256i)(splat(bits) << (31 - lane_numbers())),
                           (__m256i)x);
}

WJ_INLINE vu32 join_quads(quad a, quad b) {
    return (vu32)_mm256_set_m128i((__m128i)b, (__m128i)a);
}
#endif

FLOAT_PRIMITIVES(vu32, "ps", 32)
FLOAT_PRIMITIVES(vu64, "pd", 64)
