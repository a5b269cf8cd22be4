// The identities that the builder applies before it makes a node. They need the constant argument
// of an operation that commutes to come second.
//
//     AND %1 0xffffffff      ->     %1
//     BALLOT (LANE_BIT @1)   ->     @1
#pragma once

#include "ir/builder.h"

// Returns a simpler value that equals `node`, or WJ_NONE.
wj_value wj_simplify(wj_builder *ir, const wj_node *node);
