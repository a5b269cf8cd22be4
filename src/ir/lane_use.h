// Finds which values of a block matter in lanes that are not active. Most do not, so a masked
// write can be passed on unmerged, and lanes that are all inactive can be skipped.
// It needs a block whose vector nodes come before any write of EXEC, or a unit.
//
//     %1 = ADD ...;  SET_VECTOR %1 (LANE_BIT EXEC)     %1 matters only in active lanes
//     %2 = ADD ...;  READ_LANE %2 5                    %2 matters in every lane
#pragma once

#include "ir/ir.h"

typedef enum {
    WJ_IS_ACTIVE = 1,     // EXEC as it was at the start of the block, as bits or as a condition.
    WJ_WITHIN_ACTIVE = 2, // A mask or a condition that holds in no other lane.
    WJ_EVERY_LANE = 4,    // A value that is needed, or an effect that happens, in other lanes too.
} wj_lane_use;

// A set of wj_lane_use for each node. The caller frees them.
uint8_t *wj_lane_uses(const wj_block *block);
