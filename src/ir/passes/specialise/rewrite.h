// Copies lifted blocks into a unit, and puts forms in the place of what they stand for. It needs to
// be given the blocks in the order in which they run.
//
//     %1 = GET_VECTOR #0                      (the form 0; 1, 2, 4, ...)
//     %2 = ADD %1 @9                   ->     %2 = LINEAR @9; 1, 2, 4, ...
//     %3 = COMPARE %2 < @8                    GUARD that all lanes agree;  @3 = COMPARE @9 < @8
#pragma once

#include "ir/passes/specialise/rewriter.h"

wj_rewriter *wj_rewrite_begin(const wj_sample *sample, wj_demand *demand);
wj_block wj_rewrite_finish(wj_rewriter *r, wj_value exit_value);

// Before any block: says what a register holds, or should hold if it is `stale`.
void wj_rewrite_assume_row(wj_rewriter *r, unsigned row, wj_form form, bool stale);

// Adds a block that starts `offset` bytes into the unit. Gives its exit value, which is wanted.
wj_value wj_rewrite_block(wj_rewriter *r, const wj_block *block, int64_t offset);
