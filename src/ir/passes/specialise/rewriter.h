// What the rewriter knows of registers and values, at one point in a unit.
#pragma once

#include "ir/passes/specialise/demand.h"
#include "ir/passes/specialise/direct.h"
#include "ir/passes/specialise/masks.h"

// Where a register's content came from.
typedef struct {
    wj_id id;
    uint8_t dword;
    bool written;
    wj_value mask; // The EXEC that it was written under, or WJ_NONE if not in all its lanes.
} wj_origin;

typedef struct {
    wj_op op; // A minimum or a maximum, or else 0.
    wj_id arguments[2];
} wj_extreme;

typedef struct {
    wj_value value;
    wj_form form, low;
    wj_form half; // Of a value that has the same low 16 bits.
    wj_extreme extreme;
    wj_id regret; // The value whose failed guard left this one without a form.
} wj_rewritten;

typedef struct {
    wj_guesser g;
    wj_demand *demand;
    wj_translations translations;
    wj_rewritten *values; // By id.
    wj_id next_id;
    uint32_t instructions;
    uint32_t branch_dwords; // Written to vector registers under a narrower mask.
    bool in_bracket;
    int64_t instruction;      // The offset of the one at hand.
    wj_registers tabled_rows; // Those that a shuffle has guarded.
    bool row_examined[WJ_VECTOR_REGISTERS];
    bool row_is_zero[WJ_VECTOR_REGISTERS]; // A shadow that has been guarded, and is still so.
    wj_origin rows[WJ_VECTOR_REGISTERS], scalars[WJ_SCALAR_REGISTERS];
} wj_rewriter;

// One lifted node, with its arguments as they have been rewritten.
typedef struct {
    const wj_block *block;
    const wj_node *node;
    wj_id id;
    unsigned use; // A set of wj_lane_use.
    wj_id argument_ids[WJ_MAX_ARGUMENTS];
    wj_value values[WJ_MAX_ARGUMENTS];
    wj_form forms[WJ_MAX_ARGUMENTS];
} wj_lifted;

// Whether one value fills the register in all the lanes that are active now.
static inline bool wj_row_is_whole(wj_rewriter *r, unsigned row) {
    wj_value mask = r->rows[row].mask;
    return mask == r->g.exec || (mask && wj_mask_within(&r->g, r->g.mask, mask));
}
