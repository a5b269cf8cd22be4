// Works out a per-lane value in every lane of the sample. That needs it to come from constants,
// ids, and registers that hold a small table which a guard can check.
//
//     %1 = LINEAR (0; 1, 2, 4, ...)
//     %2 = XOR %1 1                      1, 0, 3, 2, ...
#pragma once

#include "ir/passes/specialise/rewriter.h"

enum { WJ_MAX_TABLED_ROWS = 2 };

typedef struct {
    wj_rewriter *r;
    bool may_guard;
    wj_value rows[WJ_MAX_TABLED_ROWS]; // The reads that the results rest on.
    unsigned row_count;
    unsigned wave, visits;
} wj_evaluation;

// The result holds in the active lanes. A true condition has every bit set.
bool wj_evaluate_wave(wj_evaluation *s, wj_value value, unsigned wave,
                      uint64_t lanes[WJ_MAX_LANES]);

// The form of a dword that comes from constants and ids alone, if it has one. The steps on the way
// need not, as in `id % 32 > 15 ? 4 : 0`.
wj_form wj_form_of_items(wj_rewriter *r, wj_value value);

// Makes sure of the registers that the results rest on.
void wj_guard_tables(const wj_evaluation *s);
