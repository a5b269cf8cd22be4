// Chooses the blocks of a unit, by following the sample for as long as its way can be known before
// any effect. It needs a rewriter that has had no block yet.
//
//     block A: branch to C if s4 < 2          GUARD s4 >= 2
//     block B: ...; barrier            ->     A, B and D as one block
//     block D: ...
#pragma once

#include "ir/passes/specialise/trace.h"

wj_trace wj_follow(wj_rewriter *r, wj_unit *unit, wj_refusals *refusals);
