// Turns the lanes that a shuffle takes from into a table, so that it becomes the host's own. That
// needs them to come from constants, ids, and registers that were worked out before the unit.
//
//     %2 = SHR_U (GET_VECTOR #7) 2          GUARD (IS_TABLE (GET_VECTOR #7) 4, 8, 12, ...)
//     GATHER_LANES %1 %2              ->    GATHER_LANES %1 (1, 2, 3, ...)
#pragma once

#include "ir/passes/specialise/rewriter.h"

// Gives a table that is the same in the active lanes, or else `sources`.
wj_value wj_guess_shuffle(wj_rewriter *r, wj_value sources);
