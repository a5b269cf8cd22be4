// Removes what a block does not need: values that nothing uses, and writes that nothing reads. It
// needs to be told which registers are live after the block, or else keeps their last writes.
//
//     %1 = ADD ...;  SET_VECTOR %1 #4
//     %2 = LOAD ...;  SET_VECTOR %2 #4     ->     %2 = LOAD ...;  SET_VECTOR %2 #4
#pragma once

#include "ir/registers.h"

// Drops unused values, and writes of scalar registers that nothing reads. `live_scalars` says which
// registers may be read after the block; NULL means all of them.
void wj_prune(wj_block *block, const wj_registers *live_scalars);

// Also drops writes of vector registers. `live_vectors` concerns the lanes of the EXEC that the
// block starts with, which `full` says are all of them.
void wj_prune_vectors(wj_block *block, const wj_registers *live_scalars,
                      const wj_registers *live_vectors, bool full);

// Keeps the nodes whose entries are not 0, and leaves their new numbers there.
void wj_keep_nodes(wj_block *block, wj_value *renamed);
