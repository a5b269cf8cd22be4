// Values that are linear in the bits of the lane number, such as most indexes and addresses.
//
// Sums and products of forms wrap just as the values do, so they need no guard. Whatever looks at
// the size of a value guards that no lane has wrapped.
#pragma once

#include "ir/analysis/pattern.h"
#include "ir/passes/specialise/guess.h"

// Known values of one width. It is valid in the active lanes. A condition has no steps.
typedef struct {
    wj_value base;               // WJ_NONE if the value has no form.
    wj_value step[WJ_FORM_BITS]; // WJ_NONE for zero.
} wj_form;

// How far the lanes lie below and above the base, in two dwords. Only constant steps go down.
typedef struct {
    int64_t down;
    wj_value up;
} wj_reach;

static const wj_form wj_no_form = {.base = WJ_NONE};

static inline wj_form wj_uniform_form(wj_value value) {
    return (wj_form){.base = value};
}

static inline bool wj_form_is_narrow(const wj_guesser *g, wj_form form) {
    return wj_ir_dwords(g->ir, form.base) == 1;
}

bool wj_form_is_uniform(wj_form form);
wj_value wj_form_step(wj_guesser *g, wj_form form, unsigned bit); // Also if it is zero.
wj_value wj_wide_step(wj_guesser *g, wj_value step);              // In two dwords.
void wj_form_set_step(wj_guesser *g, wj_form *form, unsigned bit, wj_value step);
// Guards that the steps are small, which the reach of a form of two dwords relies on.
bool wj_form_is_bounded(wj_guesser *g, wj_form form);
wj_reach wj_form_reach(wj_guesser *g, wj_form form);
// Pins the steps that are at most `stride` for each lane, among the first so many items.
wj_form wj_form_pin_steps(wj_guesser *g, wj_form form, int64_t stride, unsigned items);

// Each of these gives no form if an argument has none, or if the sample fails a guard.
wj_form wj_form_add(wj_guesser *g, wj_op add_or_sub, wj_form a, wj_form b);
wj_form wj_form_scale(wj_guesser *g, wj_op mul_or_shl, wj_form a, wj_value factor);
wj_form wj_form_pack(wj_guesser *g, wj_form low, wj_form high);
wj_form wj_form_widen(wj_guesser *g, wj_form a, bool is_signed);
wj_form wj_form_shift_right(wj_guesser *g, wj_op op, wj_form a, wj_value count);
wj_form wj_form_dword(wj_guesser *g, wj_form a, unsigned index);

// That every lane of a form of one dword lies between 0 and `limit`.
wj_value wj_form_within(wj_guesser *g, wj_form form, wj_value limit);
// Guards that no lane lies past an end of the signed or the unsigned numbers.
bool wj_form_never_wraps(wj_guesser *g, wj_form form, bool is_signed);
// Its least or its greatest value, if it never wraps.
wj_value wj_form_bound(wj_guesser *g, wj_form form, bool upper);
// Splits off its low `bits`, if no lane carries out of them. `high` gets only its steps.
bool wj_form_split(wj_guesser *g, wj_form form, unsigned bits, wj_form *low, wj_form *high);

// The form of a pure operation on forms.
wj_form wj_form_derive(wj_guesser *g, const wj_node *node, const wj_form arguments[3]);

wj_form wj_constant_form(wj_guesser *g, const wj_pattern *p);
// The form of a register that the unit has not written, and of a table.
wj_form wj_form_of_row(wj_guesser *g, unsigned row);
// Likewise, with no guard, for ids that are the same in every workgroup.
wj_form wj_form_of_ids(wj_guesser *g, unsigned row);
wj_form wj_form_of_table(wj_guesser *g, const wj_lane_table *table);

// The low dwords of base and steps as one value, and the value in each lane of a form that
// is uniform or of one dword.
wj_value wj_form_encode(wj_guesser *g, wj_form form);
wj_value wj_form_value(wj_guesser *g, wj_form form);
