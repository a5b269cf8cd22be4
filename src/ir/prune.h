// Removes what a block does not need.
#pragma once

#include "ir/ir.h"

// Drops unused values, and writes of scalar registers that nothing reads. `live_scalars` says which
// registers may be read after the block; NULL means all of them.
void wj_prune(wj_block *block, const bool live_scalars[WJ_SCALAR_REGISTERS]);
