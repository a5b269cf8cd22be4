// The sources of arithmetic instructions, as meanings receive them.
#pragma once

#include "ir/lift/lifter.h"

// Applies the operand's selection and modifiers to its raw value.
wj_value wj_prepare_source(wj_lifter *l, const wj_operand *operand, wj_value raw);
// Likewise for one half of a packed result.
wj_value wj_prepare_element(wj_lifter *l, const wj_operand *operand, wj_value raw, unsigned half);
wj_value wj_join_elements(wj_lifter *l, const wj_operand *operand, wj_value low, wj_value high);

// Moves `raw` between lanes as the instruction's DPP controls say, and narrows `l->mask`.
wj_value wj_apply_dpp(wj_lifter *l, wj_value raw);
// Gives each lane `raw` from the lane that `sources` names. One whose source is not `present`, or
// is inactive, gets zero or leaves `l->mask`, as the instruction's DPP flags say.
wj_value wj_move_lanes(wj_lifter *l, wj_value raw, wj_value sources, wj_value present);
