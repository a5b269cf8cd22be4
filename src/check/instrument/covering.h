// The probes for coverage. Each fires only when it has something to say, so that one which stays in
// compiled code costs a test.
#pragma once

#include "check/instrument/pass.h"

// Before an instruction's nodes, and after them. A branch ends its block, so by then its condition
// has been copied.
void wj_cover_start(wj_pass_state *p, const wj_instruction *in, bool follows_new_mask);
void wj_cover_end(wj_pass_state *p, const wj_instruction *in);
