// Values that are linear in the bits of the lane number, such as most indexes and addresses.
//
// Sums and products of forms wrap just as the values do, so they need no guard. Whatever looks at
// the size of a value guards that no lane has wrapped. A form of two dwords always has that guard,
// so all its lanes share the high dword.
#pragma once

#include "ir/specialise/guess.h"

// Known values of one width. It is valid in the active lanes. A condition has no steps.
typedef struct {
    wj_value base;               // WJ_NONE if the value has no form.
    wj_value step[WJ_LANE_BITS]; // WJ_NONE for zero.
} wj_form;

// How far the lanes lie below and above the base, in two dwords. Only constant steps go down.
typedef struct {
    int64_t down;
    wj_value up;
} wj_reach;

static const wj_form wj_no_form = {WJ_NONE};

static inline wj_form wj_uniform_form(wj_value value) {
    return (wj_form){.base = value};
}

bool wj_form_is_uniform(wj_form form);
void wj_form_set_step(wj_guesser *g, wj_form *form, unsigned bit, wj_value step);
wj_reach wj_form_reach(wj_guesser *g, wj_form form);
// Pins the steps that are at most `stride` for each lane.
wj_form wj_form_pin_steps(wj_guesser *g, wj_form form, int64_t stride);

// Each of these gives no form if an argument has none, or if the sample fails a guard.
wj_form wj_form_add(wj_guesser *g, wj_op add_or_sub, wj_form a, wj_form b);
wj_form wj_form_scale(wj_guesser *g, wj_op mul_or_shl, wj_form a, wj_value factor);
wj_form wj_form_pack(wj_guesser *g, wj_form low, wj_form high);
wj_form wj_form_widen(wj_guesser *g, wj_form a, bool is_signed);
wj_form wj_form_dword(wj_guesser *g, wj_form a, unsigned index);

// The form of a pure operation on forms.
wj_form wj_form_derive(wj_guesser *g, const wj_node *node, const wj_form arguments[3]);

// The form of a register that the unit has not written, and of a table.
wj_form wj_form_of_row(wj_guesser *g, unsigned row);
wj_form wj_form_of_table(wj_guesser *g, const wj_lane_table *table);

// The low dwords of base and steps as one value, and the value in each lane.
wj_value wj_form_encode(wj_guesser *g, wj_form form);
wj_value wj_form_value(wj_guesser *g, wj_form form);
