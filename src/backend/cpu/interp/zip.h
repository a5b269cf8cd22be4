// A double lies in two rows, so each operation on it must zip its arguments' dwords together and
// unzip its result. From one of the commonest operations to the next, doubles stay zipped instead.
// It needs a lifted block.
//
//     %1 = FMUL ...;  SET_VECTOR %1 #4                 %1 = FMUL ...
//     %2 = FADD (GET_VECTOR #4) ...            ->      %2 = FADD %1 ...
//     SET_VECTOR %2 #4                                 SET_VECTOR %2 #4
#pragma once

#include "ir/ir.h"

// Whether it can take and give zipped values.
bool wj_can_zip(const wj_node *node);

// Gives a copy of the block's nodes, in which such operations take each other's values directly
// wherever nothing else would see them in registers. The caller frees the nodes alone.
wj_block wj_bypass_registers(const wj_block *block);
