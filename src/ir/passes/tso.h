// Lowers the IR's memory model for the CPU engines. It needs a block as the lifter made it. tso.c
// has an example, and docs/memory-model.md the reasons.
#pragma once

#include "ir/ir.h"

// Takes a block from the lifter. Removes the fences that total store order and one thread for each
// workgroup already give, and sets WJ_ACCESS_COHERENT and WJ_ACCESS_STREAMING.
void wj_lower_for_tso(wj_block *block);
