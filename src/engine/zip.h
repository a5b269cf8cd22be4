// A double lies in two rows, so each operation on it must zip its arguments' dwords together and
// unzip its result. From one of the commonest operations to the next, doubles stay zipped instead.
#pragma once

#include "ir/ir.h"

// Whether it can take and give zipped values.
bool wj_can_zip(const wj_node *node);

// Gives a copy of the block's nodes, in which such operations take each other's values directly
// wherever nothing else would see them in registers. The caller frees the nodes alone.
wj_block wj_bypass_registers(const wj_block *block);
