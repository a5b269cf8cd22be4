// Moves between f32 and the formats of ir/elements.h.
#pragma once

#include "ir/elements.h"
#include "ir/lift/lifter.h"

// What the target means by a format's name: gfx942's 8-bit floats are not OCP's.
wj_element wj_native_element(const wj_lifter *l, wj_element element);

// The f32 for the element in the low bits of a dword. Other bits are ignored.
wj_value wj_element_widen(wj_lifter *l, wj_value bits, wj_element element);
// An f32 as an element, rounded to nearest or, if there are `random` bits, stochastically.
wj_value wj_element_narrow(wj_lifter *l, wj_value value, wj_element element, wj_value random);
// Likewise for `value` times a power of two, where overflow must not be taken for an infinity.
wj_value wj_element_narrow_scaled(wj_lifter *l, wj_value value, wj_value factor, wj_element element,
                                  wj_value random);
