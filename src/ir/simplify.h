// The identities that the builder applies before it makes a node.
#pragma once

#include "ir/builder.h"

// Returns a simpler value that equals `node`, or WJ_NONE.
wj_value wj_simplify(wj_builder *ir, const wj_node *node);
