// Where the elements of a matrix instruction lie in lanes and registers. The CPU's handlers call
// these with constants, and rely on their being folded.
#pragma once

#include "ir/elements.h"
#include "ir/ir.h"
#include "util/util.h"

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

__attribute__((always_inline)) static inline unsigned logarithm(unsigned power) {
    return (unsigned)__builtin_ctz(power);
}

__attribute__((always_inline)) static inline unsigned depth_of(dealing how, unsigned item,
                                                               unsigned group) {
    if (how.crossed)
        group = (group >> 1 | group << 1) & 3;
    return (((item >> how.run << how.groups) + group) << how.run) + (item & ((1U << how.run) - 1));
}

__attribute__((always_inline)) static inline dealing deal_input(arrangement shape, unsigned depth,
                                                                unsigned width) {
    if (shape.layout == WJ_LAYOUT_WMMA_COPIES) // The other groups hold copies.
        return (dealing){logarithm(depth), 0, false};
    unsigned groups = logarithm(WJ_MIN(shape.lanes >> logarithm(shape.size), depth * width / 32));
    unsigned items = depth >> groups;
    bool wmma = shape.layout == WJ_LAYOUT_WMMA;
    bool two_runs = wmma ? width == 16 && shape.lanes == 32 : items * width == 8 * 32;
    return (dealing){logarithm(items) - two_runs, groups, wmma && groups == 2 && width < 16};
}

// Where a row of the sums starts, in dwords from their first register.
__attribute__((always_inline)) static inline unsigned place_of_row(arrangement shape,
                                                                   unsigned row) {
    unsigned run = shape.layout == WJ_LAYOUT_WMMA_COPIES ? 0 : shape.lanes == 32 ? 3 : 2;
    unsigned groups = logarithm(shape.lanes) - logarithm(shape.size), turn = row >> run;
    unsigned group = turn & ((1U << groups) - 1);
    if (shape.layout == WJ_LAYOUT_WMMA && shape.lanes == 64)
        group = (group >> 1 | group << 1) & 3;
    return (turn >> groups << run | (row & ((1U << run) - 1))) * WJ_MAX_LANES + group * shape.size;
}

// The lane that supplies this one's element of B.
static inline unsigned b_source(unsigned pattern, unsigned lane) {
    switch (pattern) {
    case 0: return lane;
    case 1:
    case 2: return lane % 32 + 32 * (pattern - 1);
    case 3: return (lane + 16) % 64;
    default: return lane % 16 + 16 * (pattern - 4);
    }
}

// Likewise of A.
static inline unsigned a_source(wj_matrix shape, unsigned lane) {
    unsigned group = (1U << shape.cbsz) - 1;
    return (lane % shape.size +
            ((lane / shape.size & ~group) | (shape.abid & group)) * shape.size) %
           64;
}

// WMMA keeps subnormal f16 even where it flushes the rest.
__attribute__((always_inline)) static inline bool
flushes_inputs(bool flush, wj_matrix_layout layout, wj_element element) {
    return flush && (layout == WJ_LAYOUT_BLOCKS || element != WJ_ELEMENT_F16);
}

// CDNA2 also flushes each product. Only those of bf16 can be subnormal.
__attribute__((always_inline)) static inline bool
flushes_products(bool flush, wj_matrix_layout layout, wj_element element) {
    return flush && layout == WJ_LAYOUT_BLOCKS && element == WJ_ELEMENT_BF16;
}

// A clamped sum of integers saturates each time that it has taken this many products.
static inline unsigned saturation_step(wj_matrix shape) {
    unsigned depth = shape.depth >> shape.sparse;
    if (shape.layout == WJ_LAYOUT_WMMA_COPIES)
        return 16 / wj_element_format_of(shape.element).width;
    return shape.layout == WJ_LAYOUT_WMMA ? depth / 2 : depth;
}
