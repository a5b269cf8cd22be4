// What can be proved of one dword, or of a condition, and how each operation passes that on.
//
//     v0 = the work-item's id       CONSTANT   0; 1, 2, 4, ...
//     s2 = a kernel argument        LAUNCH
//     s6 * 256 + v0                 WORKGROUP  ?; 1, 2, 4, ...    (s6 is the workgroup's id)
//     v0 * s2                       LAUNCH     ?; ?, ?, ?, ...
//
// Sums and products of affine values wrap just as the values do, so nothing here needs a guard.
#pragma once

#include "ir/analysis/pattern.h"

// How far a value's base and steps stay the same. Each level includes those before it.
typedef enum {
    WJ_UNREACHED, // No path has given it a value yet.
    WJ_CONSTANT,
    WJ_LAUNCH,
    WJ_WORKGROUP,
    WJ_WAVE,    // Only the steps within a wave count.
    WJ_VARYING, // It is not affine.
} wj_level;

// A value without steps is uniform. The members that do not apply are 0, so facts compare as bytes.
typedef struct {
    uint8_t level;
    bool points_to_arguments; // It is half of the address of the kernel's.
    uint16_t loose_steps;     // A bit for each that is not a constant.
    wj_pattern value;         // The base counts only in a constant.
} wj_fact;

static inline wj_fact wj_fact_at(wj_level level) {
    return (wj_fact){.level = (uint8_t)level};
}

static inline wj_fact wj_constant_fact(uint32_t bits) {
    return (wj_fact){.level = WJ_CONSTANT, .value.base = bits};
}

bool wj_fact_is_uniform(const wj_fact *fact);
bool wj_fact_is(const wj_fact *fact, uint32_t constant);
// Whether a value with this pattern is one that the fact describes.
bool wj_fact_allows(const wj_fact *fact, const wj_pattern *pattern);

// Of a value that comes from one or the other, as each wave's path decides.
wj_fact wj_fact_of_either(const wj_fact *a, const wj_fact *b, unsigned lanes);

// Of a pure operation. Each argument, and the result, has a fact for each dword, or for a
// condition.
void wj_fact_of_operation(const wj_block *block, const wj_node *node,
                          const wj_fact *const arguments[3], wj_fact *result);
