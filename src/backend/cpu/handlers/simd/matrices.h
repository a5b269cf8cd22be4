// What the matrix handlers share: how elements widen and flush.
#pragma once

#include "backend/cpu/handlers/simd/vector.h"
#include "ir/matrix_layout.h"

// In these builds, a fused multiply-add or a load is a function's worth of code.
#if defined(WJ_PORTABLE) || defined(WJ_SANITIZE)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

enum { QUIET_NAN = 0x7fc00000 };

// Whether storing some of the sums could change others before they are read.
WJ_INLINE bool sums_are_shifted(const wj_step *step) {
    uint32_t c = step->arg[2], d = step->result, extent = step->dwords * WJ_ROW_BYTES;
    return c != d && c < d + extent && d < c + extent;
}

// Products of bytes are too small to take a sum from under 2^30 to the ends of the range.
WJ_INLINE bool may_saturate(arrangement shape, const wj_row *c) {
    vu32 signs = {0};
    UNROLLED
    for (unsigned row = 0; row < shape.size * shape.size / shape.lanes; row++) {
        UNROLLED
        FOR_VECTORS (lane, shape.lanes)
            signs |= load(c[row] + lane) + (1U << 30);
    }
    return bits_of((vi32)signs);
}

// Bytes 0 and 2 of each dword, or 1 and 3, as 16-bit integers. Their order in a sum is free.
WJ_INLINE vu32 widen_bytes(vu32 x, unsigned first, bool is_signed) {
    vu16x2 high = first ? (vu16x2)x : (vu16x2)x << 8;
    return is_signed ? (vu32)((vi16x2)high >> 8) : (vu32)(high >> 8);
}

WJ_INLINE vu32 add_dot(vu32 a, vu32 b, vu32 sum) {
    return in_register(sum + dot_of_halves(a, b));
}

// Only for hosts with VNNI.
WJ_INLINE vu32 add_mixed_dot(vu32 unsigned_bytes, vu32 signed_bytes, vu32 sum) {
#if WJ_WIDTH == 16
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
#else
    (void)unsigned_bytes, (void)signed_bytes, (void)sum;
    __builtin_trap();
#endif
}

// A subnormal keeps only its sign.
WJ_INLINE vu32 flush_halves(vu32 x, wj_element element) {
    uint16_t exponent = element == WJ_ELEMENT_BF16 ? 0x7f80 : 0x7c00;
    return x & ~(vu32)((vu16x2)(((vu16x2)x & exponent) == 0) >> 1);
}

WJ_INLINE vu32 flush_floats(vu32 x) {
    return x & ~((vu32)((x & 0x7f800000) == 0) >> 1);
}

WJ_INLINE void flush_all(uint32_t *floats, unsigned count) {
    FOR_VECTORS (i, count)
        store(floats + i, flush_floats(load(floats + i)));
}

// Products of f16 are multiples of 2^-48, so adding them to a normal sum leaves it normal or 0.
WJ_INLINE bool flushes_results(bool flush, wj_element element) {
    return flush && element != WJ_ELEMENT_F16;
}

static inline const wj_row *move_lanes(wj_matrix shape, bool is_a, const wj_row *rows,
                                       unsigned count, wj_row *room) {
    for (unsigned i = 0; i < count; i++) {
        wj_row original;
        memcpy(original, rows[i], sizeof original);
        for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
            room[i][lane] = original[is_a ? a_source(shape, lane) : b_source(shape.blgp, lane)];
    }
    return room;
}

// Element (row or column n, depth k) goes to k * shape.size + n.
void WJ_FOR_THIS_SIMD(wj_unpack_input)(wj_element element, arrangement shape, unsigned depth,
                                       const wj_row *rows, uint32_t *to);
// For each element of a sparse A, where the unpacked B has its depth.
void WJ_FOR_THIS_SIMD(wj_find_partners)(wj_matrix matrix, arrangement shape,
                                        const uint32_t *indices, uint32_t *partners);

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_as_silicon)(wj_wave *wave, const wj_step *step);
const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wj_wave *wave, const wj_step *step);
const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wj_wave *wave, const wj_step *step);

WJ_INLINE const wj_step *multiply_any(wj_wave *wave, const wj_step *step) {
    if (step->matrix.layout == WJ_LAYOUT_BLOCKS)
        return WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wave, step);
    return WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wave, step);
}
