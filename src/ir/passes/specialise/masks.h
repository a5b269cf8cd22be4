// Lane masks, which scalar instructions combine.
#pragma once

#include "ir/passes/specialise/guess.h"

// Whether no lane of `a` can be missing from `b`, by the logic that made them alone.
bool wj_mask_within(wj_guesser *g, wj_value a, wj_value b);

static inline bool wj_masks_equal(wj_guesser *g, wj_value a, wj_value b) {
    return wj_mask_within(g, a, b) && wj_mask_within(g, b, a);
}

// A mask as a condition. What came from lanes stays there, so that no stage has to end for it.
wj_value wj_mask_lanes(wj_guesser *g, wj_value bits);

// Makes `bits`, which lie within the unit's EXEC, the EXEC of the next block.
void wj_run_under(wj_guesser *g, wj_value bits);

// In a predicated branch: a constant that says whether a mask has any lane, in every wave that has
// entered, or WJ_NONE if that is not sure.
wj_value wj_mask_has_lanes(wj_guesser *g, wj_value bits);

// Whether it lies within a range of a workgroup's items, so that code under it wastes little.
bool wj_mask_has_range(wj_guesser *g, wj_value bits);

// Items outside these are sure not to be in a mask.
wj_items wj_items_in_mask(wj_guesser *g, wj_value bits);

// These two take the known bounds of a range.
bool wj_is_worth_skipping(wj_guesser *g, wj_value first, wj_value end);
wj_value wj_range_between(wj_guesser *g, wj_value first, wj_value end);

// The range of all the items that a mask lacks, or WJ_NONE if those are no range.
wj_value wj_other_items(wj_guesser *g, wj_value bits);
