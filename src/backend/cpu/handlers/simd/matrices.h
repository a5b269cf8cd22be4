// What the matrix handlers share: where elements lie, and how they widen and flush.
#pragma once

#include "backend/cpu/handlers/simd/vector.h"

// In these builds, a fused multiply-add or a load is a function's worth of code.
#if defined(WJ_PORTABLE) || defined(WJ_SANITIZE)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// Not a wj_matrix, because GCC does not carry constants through its bit fields.
typedef struct {
    wj_matrix_layout layout;
    unsigned lanes, size;
} arrangement;

// How the depths of an input, or the rows of the sums, are dealt to the groups of `size` lanes: a
// run to each in turn. Both counts are logarithms.
typedef struct {
    unsigned run, groups;
    bool crossed; // The second and third of four groups trade places.
} dealing;

WJ_INLINE unsigned logarithm(unsigned power) {
    return (unsigned)__builtin_ctz(power);
}

WJ_INLINE unsigned depth_of(dealing how, unsigned item, unsigned group) {
    if (how.crossed)
        group = (group >> 1 | group << 1) & 3;
    return (((item >> how.run << how.groups) + group) << how.run) + (item & ((1U << how.run) - 1));
}

WJ_INLINE dealing deal_input(arrangement shape, unsigned depth, unsigned width) {
    if (shape.layout == WJ_LAYOUT_WMMA_COPIES) // The other groups hold copies.
        return (dealing){logarithm(depth), 0, false};
    unsigned groups = logarithm(WJ_MIN(shape.lanes >> logarithm(shape.size), depth * width / 32));
    unsigned items = depth >> groups;
    bool wmma = shape.layout == WJ_LAYOUT_WMMA;
    bool two_runs = wmma ? width == 16 && shape.lanes == 32 : items * width == 8 * 32;
    return (dealing){logarithm(items) - two_runs, groups, wmma && groups == 2 && width < 16};
}

// Where a row of the sums starts, in dwords from their first register.
WJ_INLINE unsigned place_of_row(arrangement shape, unsigned row) {
    unsigned run = shape.layout == WJ_LAYOUT_WMMA_COPIES ? 0 : shape.lanes == 32 ? 3 : 2;
    unsigned groups = logarithm(shape.lanes) - logarithm(shape.size), turn = row >> run;
    unsigned group = turn & ((1U << groups) - 1);
    if (shape.layout == WJ_LAYOUT_WMMA && shape.lanes == 64)
        group = (group >> 1 | group << 1) & 3;
    return (turn >> groups << run | (row & ((1U << run) - 1))) * WJ_MAX_LANES + group * shape.size;
}

// Whether storing some of the sums could change others before they are read.
WJ_INLINE bool sums_are_shifted(const wj_step *step) {
    uint32_t c = step->arg[2], d = step->result, extent = step->dwords * WJ_ROW_BYTES;
    return c != d && c < d + extent && d < c + extent;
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

// Products of f16 are multiples of 2^-48, so adding them to a normal sum leaves it normal or 0.
WJ_INLINE bool flushes_results(bool flush, wj_element element) {
    return flush && element != WJ_ELEMENT_F16;
}

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wj_wave *wave, const wj_step *step);
const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wj_wave *wave, const wj_step *step);

WJ_INLINE const wj_step *multiply_any(wj_wave *wave, const wj_step *step) {
    if (step->matrix.layout == WJ_LAYOUT_BLOCKS)
        return WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wave, step);
    return WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wave, step);
}
