// The host's widest vectors, for loops that the compiler does not vectorise well by itself.
#pragma once
#include "../workload.h"

#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#define PARALLEL _Pragma("omp parallel for")
#define PARALLEL_UNEVEN _Pragma("omp parallel for schedule(dynamic, 8)")
#define PARALLEL_SIMD _Pragma("omp parallel for simd")
#define SIMD _Pragma("omp simd")
#define UNROLLED _Pragma("GCC unroll 16")

#ifdef __AVX512F__
enum { LANES = 16 };
#else
enum { LANES = 8 };
#endif

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t uints __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int64_t longs __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

#ifdef __AVX512F__
#define INTRINSIC(name) _mm512_##name
typedef __m512i integer_vector;

static inline unsigned mask_bits(ints mask) {
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
}

static inline uints gather(const void *table, ints index) {
    return (uints)_mm512_i32gather_epi32((__m512i)index, table, 4);
}
#else
#define INTRINSIC(name) _mm256_##name
typedef __m256i integer_vector;

static inline unsigned mask_bits(ints mask) {
    return _mm256_movemask_ps((__m256)mask);
}

static inline uints gather(const void *table, ints index) {
    return (uints)_mm256_i32gather_epi32(table, (__m256i)index, 4);
}
#endif

static inline bool any(ints mask) {
    return mask_bits(mask);
}

static inline floats fused(floats a, floats b, floats c) {
    return INTRINSIC(fmadd_ps)(a, b, c);
}

static inline uints least(uints a, uints b) {
    return (uints)INTRINSIC(min_epu32)((integer_vector)a, (integer_vector)b);
}

static inline uints greatest(uints a, uints b) {
    return (uints)INTRINSIC(max_epu32)((integer_vector)a, (integer_vector)b);
}

static inline ints lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const ints *)numbers;
}

static inline uints permute(uints values, ints index) {
#ifdef __AVX512F__
    return (uints)_mm512_permutexvar_epi32((__m512i)index, (__m512i)values);
#else
    return (uints)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)index);
#endif
}

// An index below LANES picks from `low`.
static inline uints shuffle(uints low, uints high, ints index) {
    uints from_low = (uints)(index < LANES);
    return (permute(low, index) & from_low) | (permute(high, index) & ~from_low);
}

static inline int clamp(int x, int low, int high) {
    return x < low ? low : x > high ? high : x;
}
