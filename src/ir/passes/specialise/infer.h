// Finds the form of a lifted node from those of its arguments and of the registers.
#pragma once

#include "ir/passes/specialise/rewriter.h"

// Past this many nodes no more forms are made, which leaves room for the plain ones.
enum { WJ_NODES_WITH_FORMS = 30000 };

// Gives all but the value.
wj_rewritten wj_infer(wj_rewriter *r, const wj_lifted *in);

// What a comparison without a form can be instead, or WJ_NONE.
wj_value wj_infer_range(wj_rewriter *r, const wj_lifted *in);

void wj_want(wj_rewriter *r, wj_id id);
// Says that a value lacks a form which would have paid. See wj_demand.
void wj_regret(wj_rewriter *r, wj_id id);
bool wj_may_derive(const wj_rewriter *r, wj_id id);

// These two are wanted.
wj_value wj_rewrite_exec(wj_rewriter *r);
wj_form wj_rewrite_row(wj_rewriter *r, unsigned row);

// The form of a value that has been made the usual way, if its lanes can all be worked out.
wj_form wj_infer_from_ids(wj_rewriter *r, const wj_lifted *in, wj_value value);
