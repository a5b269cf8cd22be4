// Host vectors. Everything in this folder is built once for each kind, which WJ_SIMD names, and is
// written in GNU vector C over the few primitives that x86.h or portable.h supplies.
#pragma once

#include "backend/cpu/handlers/handlers.h"

#define WJ_PASTE(a, b) a##_##b
#define WJ_SUFFIXED(a, b) WJ_PASTE(a, b)
#define WJ_FOR_THIS_SIMD(name) WJ_SUFFIXED(name, WJ_SIMD)
#ifdef WJ_SANITIZE // Instrumenting every copy would take many minutes.
#define WJ_INLINE static inline
#else
#define WJ_INLINE __attribute__((always_inline)) static inline
#endif

// Shuffle patterns repeat in each 128 bits, which is what hosts do quickly.
#if WJ_WIDTH == 16
#define QUADS(pattern) pattern(0), pattern(4), pattern(8), pattern(12)
#elif WJ_WIDTH == 8
#define QUADS(pattern) pattern(0), pattern(4)
#else
#define QUADS(pattern) pattern(0)
#endif
#define SHUFFLE(a, b, pattern) __builtin_shufflevector(a, b, QUADS(pattern))
#define IN_ORDER(q) (q), (q) + 1, (q) + 2, (q) + 3
#define ZIP_LOW(q) (q), WJ_WIDTH + (q), (q) + 1, WJ_WIDTH + (q) + 1
#define ZIP_HIGH(q) (q) + 2, WJ_WIDTH + (q) + 2, (q) + 3, WJ_WIDTH + (q) + 3
#define EVEN(q) (q), (q) + 2, WJ_WIDTH + (q), WJ_WIDTH + (q) + 2
#define ODD(q) (q) + 1, (q) + 3, WJ_WIDTH + (q) + 1, WJ_WIDTH + (q) + 3
#define EVERY_EVEN(q) 2 * (q), 2 * (q) + 2, 2 * (q) + 4, 2 * (q) + 6
#define EVERY_ODD(q) 2 * (q) + 1, 2 * (q) + 3, 2 * (q) + 5, 2 * (q) + 7
#define LOW_PAIRS(q) (q), (q) + 1, WJ_WIDTH + (q), WJ_WIDTH + (q) + 1
#define HIGH_PAIRS(q) (q) + 2, (q) + 3, WJ_WIDTH + (q) + 2, WJ_WIDTH + (q) + 3

enum { VECTOR_BYTES = 4 * WJ_WIDTH, WHOLE_VECTOR = (1 << WJ_WIDTH) - 1 };

typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t quad __attribute__((vector_size(16)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16x2 __attribute__((vector_size(VECTOR_BYTES))); // Two for each lane.
typedef int16_t vi16x2 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));

// Two dwords for each lane, as they lie in rows.
typedef struct {
    vu32 low, high;
} vpair;

// The same lanes as 64-bit elements: lanes 0 and 1 of every four, then lanes 2 and 3.
typedef struct {
    vu64 first, second;
} vwide;

WJ_INLINE vu32 splat(uint32_t value) {
    return (vu32){0} + value;
}

WJ_INLINE vu32 lane_numbers(void) {
    return (vu32){QUADS(IN_ORDER)};
}

WJ_INLINE vu32 load(const void *bytes) {
    vu32 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

WJ_INLINE void store(void *bytes, vu32 value) {
    memcpy(bytes, &value, sizeof value);
}

// `when` is all ones or all zeros in each element, as comparisons give it.
WJ_INLINE vu32 choose(vi32 when, vu32 a, vu32 b) {
    return ((vu32)when & a) | (~(vu32)when & b);
}

WJ_INLINE vu64 choose64(vi64 when, vu64 a, vu64 b) {
    return ((vu64)when & a) | (~(vu64)when & b);
}

// Keeps the host's compiler from loading a value again for each use, or regrouping around it.
WJ_INLINE vu32 in_register(vu32 x) {
#ifndef WJ_PORTABLE
    __asm__("" : "+v"(x));
#endif
    return x;
}

WJ_INLINE vwide widen(vpair x) {
    x = (vpair){in_register(x.low), in_register(x.high)};
    return (vwide){(vu64)SHUFFLE(x.low, x.high, ZIP_LOW), (vu64)SHUFFLE(x.low, x.high, ZIP_HIGH)};
}

WJ_INLINE vpair split(vwide x) {
    vf32 first = (vf32)x.first, second = (vf32)x.second;
    return (vpair){(vu32)SHUFFLE(first, second, EVEN), (vu32)SHUFFLE(first, second, ODD)};
}

#ifdef WJ_PORTABLE
#include "backend/cpu/handlers/simd/portable.h"
#else
#include "backend/cpu/handlers/simd/x86.h"
#endif

// The bits of a mask that belong to the vector at `lane`.
WJ_INLINE unsigned group_of(uint64_t mask, unsigned lane) {
    return (unsigned)(mask >> lane) & WHOLE_VECTOR;
}

// For a loop that is unrolled: AVX2 then spreads each half of the mask only once.
WJ_INLINE vu32 blend_at(uint64_t mask, unsigned lane, vu32 a, vu32 b) {
#if WJ_WIDTH == 8 && !defined(WJ_PORTABLE)
    return blend_by_signs(
        splat((uint32_t)(mask >> (lane & 32))) << (31 - lane % 32 - lane_numbers()), a, b);
#else
    return blend(group_of(mask, lane), a, b);
#endif
}

WJ_INLINE void store_lanes(uint32_t *row, unsigned bits, vu32 value) {
    store(row, blend(bits, value, load(row)));
}

#define FOR_VECTORS(lane, lanes) for (unsigned lane = 0; lane < (lanes); lane += WJ_WIDTH)
#define FOR_ALL_VECTORS(lane) _Pragma("GCC unroll 8") FOR_VECTORS (lane, WJ_MAX_LANES)
// Leaves out the upper half when `mask` has no lane there, as in every wave32.
#define FOR_VECTORS_OF(lane, mask)                                                                 \
    FOR_ALL_VECTORS (lane)                                                                         \
        if (lane < 32 || (mask) >> 32)

typedef struct {
    unsigned op;
    wj_handler narrow, wide;
} wj_row_handlers;

static inline void add_handlers(wj_handler *table, const wj_row_handlers *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        table[WJ_HANDLER(rows[i].op, WJ_ON_ROWS, WJ_NARROW)] = rows[i].narrow;
        table[WJ_HANDLER(rows[i].op, WJ_ON_ROWS, WJ_WIDE)] = rows[i].wide;
    }
}

void WJ_FOR_THIS_SIMD(wj_add_move_handlers)(wj_handler *table);
void WJ_FOR_THIS_SIMD(wj_add_integer_handlers)(wj_handler *table);
void WJ_FOR_THIS_SIMD(wj_add_float_handlers)(wj_handler *table);
void WJ_FOR_THIS_SIMD(wj_add_zipped_handlers)(wj_handler *table);
void WJ_FOR_THIS_SIMD(wj_add_memory_handlers)(wj_handler *table);
const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_dense)(wj_wave *wave, const wj_step *step);
