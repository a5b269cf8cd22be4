// Runs a divergent branch under its mask, which costs less than leaving the unit for it if it is
// short or its mask has a range. Branches and loops within it are followed as the sample goes. It
// needs a trace whose last block skips the branch when EXEC is empty.
//
//     EXEC = %1;  skip if EXEC is 0           STORE under %1 ...
//     STORE ...;  s5 = 7               ->     s5 = (BALLOT %1) == 0 ? s5 : 7
#pragma once

#include "ir/passes/specialise/trace.h"

// Whether the trace's last block branches on whether EXEC is empty, and if so which way it then
// goes.
bool wj_skips_when_empty(wj_trace *t, bool *to_target);

// Adds what lies between `start` and `join` as if the branch past it were never taken, which does
// no harm while EXEC is empty. Returns false if that is not so, or if it is too long.
bool wj_predicate(wj_trace *t, wj_place start, wj_place join);
