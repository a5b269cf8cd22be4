// Follows 16-bit arithmetic, which leaves anything in the high halves of its registers. It needs
// the forms of the node's arguments.
//
//     %2 = ADD %1 5                                      %1 has the form f
//     %4 = OR (AND %3 0xffff0000) (AND %2 0xffff)        no form, but its half is f + 5
//     %5 = AND %4 0xffff                                 the form f + 5, if that does not wrap
#pragma once

#include "ir/passes/specialise/rewriter.h"

// The form of a dword that has the same low half as the node's.
wj_form wj_derive_half(wj_rewriter *r, const wj_lifted *in);

// Whether the node drops the high half of a value that has such a form.
bool wj_needs_only_half(const wj_rewriter *r, const wj_lifted *in);

// The node's form, with those forms in place of its arguments. `user` depends on them.
wj_form wj_form_from_halves(wj_rewriter *r, const wj_lifted *in, wj_id user);
