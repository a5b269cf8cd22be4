// Takes the checkers' work out of a unit, where the sample suggests that they will find nothing.
// It needs blocks that check/instrument has been through.
//
//     %1 = GET_VECTOR of v4's shadow     ->     GUARD that it is zero
//     %2 = OR %1 ...                            (folds away)
#pragma once

#include "ir/passes/specialise/infer.h"

// Guards that the shadows which a node reads are zero, if the sample's are. Gives the zeros that
// take its place, or WJ_NONE.
wj_value wj_guess_defined(wj_rewriter *r, const wj_lifted *in);

// Call it for each SET_VECTOR. Says whether that would only write zeros over zeros in shadows.
bool wj_note_shadow_write(wj_rewriter *r, const wj_lifted *in);

wj_value wj_rewrite_probe(wj_rewriter *r, const wj_lifted *in);
