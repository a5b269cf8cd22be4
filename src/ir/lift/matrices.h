// The operands of matrix instructions.
#pragma once

#include "ir/lift/lifter.h"

// A constant stands for every element.
wj_value wj_read_matrix(wj_lifter *l, const wj_operand *operand);
// Clears some bits of every pair of dwords, and then flips some. A mask of 32 bits is for each one.
wj_value wj_change_signs(wj_lifter *l, wj_value matrix, uint64_t cleared, uint64_t flipped);
// Gives each lane the part of B that the instruction's `blgp` names.
wj_value wj_move_b_lanes(wj_lifter *l, wj_value b);
// Gives the shape the target's own summation, if that is wanted and a model of it exists.
wj_matrix wj_with_summation(const wj_lifter *l, wj_matrix shape, wj_element sum);
