// Turns a test of the work-item's number into a range of items, so that code under it touches only
// those. A reduction's steps, and work that is left to the first item, are like this.
//
//     %1 = LINEAR 0, 1, 2, 4, ...          @3 = MIN_U @2, 256
//     %3 = COMPARE %1 < @2          ->     @4 = ITEM_RANGE 0, @3
//                                          %5 = LANE_BIT @4
//
// It needs the forms of the comparison's arguments.
#pragma once

#include "ir/passes/specialise/form.h"

// Gives a mask, or WJ_NONE if there is no such range or nothing to gain by it.
wj_value wj_item_range(wj_guesser *g, wj_form a, unsigned relations, wj_form b);
