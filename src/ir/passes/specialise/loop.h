// Keeps the forms of vector registers in spare scalars while a unit repeats. They are checked once
// before the loop, and those that it changes are written back once after it.
// It needs the first pass's forms of a trace that comes back to its start.
//
//     body    v2 = v2 + 1024;  LOAD v2     ->     enter   GUARD v2 is (@1; 4, 8, ...);  state = @1
//                                                 body    state += 1024;  LOAD direct
//                                                 leave   v2 = LINEAR state; 4, 8, ...
#pragma once

#include "ir/passes/specialise/rewrite.h"

typedef struct {
    unsigned row;
    bool changes, base_is_constant;
    unsigned state; // Its first spare scalar.
    bool step_is_constant[WJ_FORM_BITS];
    uint32_t step[WJ_FORM_BITS];
    uint32_t base; // In the sample.
} wj_kept_row;

enum { WJ_MAX_KEPT_ROWS = 48 };

typedef struct {
    wj_kept_row rows[WJ_MAX_KEPT_ROWS];
    unsigned count;
} wj_loop;

// Chooses the rows, at the end of the first pass.
void wj_loop_choose(wj_loop *loop, wj_rewriter *r);

// These two surround the second pass. The end says whether every row still has a form that fits.
void wj_loop_begin_round(const wj_loop *loop, wj_rewriter *r);
bool wj_loop_end_round(const wj_loop *loop, wj_rewriter *r);

// Makes the blocks that enter and leave the loop, and takes the rows off those that the body
// has to write.
void wj_loop_surround(const wj_loop *loop, const wj_sample *sample, wj_unit *unit);
