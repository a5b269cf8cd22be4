// Numbers that are affine in the bits of a work-item's number: a base, plus a step for each bit
// that is set. Ids along any axis are like that if the sizes before it are powers of two.
#pragma once

#include "ir/ir.h"

typedef struct {
    uint32_t base, step[WJ_FORM_BITS];
} wj_pattern;

// The only one that could fit so many items.
static inline wj_pattern wj_pattern_in(const uint32_t *items, unsigned count) {
    wj_pattern p = {.base = items[0]};
    for (unsigned bit = 0; 1U << bit < count; bit++)
        p.step[bit] = items[1U << bit] - items[0];
    return p;
}

// In the items whose lanes `mask` has.
static inline bool wj_pattern_fits(const wj_pattern *p, const uint32_t *items, unsigned count,
                                   uint64_t mask) {
    for (unsigned item = 0; item < count; item++) {
        uint32_t expected = p->base;
        for (unsigned bits = item; bits; bits &= bits - 1)
            expected += p->step[__builtin_ctz(bits)];
        if (mask >> item % WJ_MAX_LANES & 1 && items[item] != expected)
            return false;
    }
    return true;
}
