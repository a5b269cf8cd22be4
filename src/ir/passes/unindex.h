// Replaces reads and writes of indexed registers with a choice among all that a kernel has, for a
// back end whose registers have no addresses. It goes before unmask.h.
//
//     %2 = GET_VECTOR_AT %1 #4     ->     %2 = SELECT (%1 == -3) v1 v0
//                                         %3 = SELECT (%1 == -2) v2 %2 ...
#pragma once

#include "ir/kernel/kernel.h"

// Says false if a block would grow too large.
bool wj_unindex(wj_kernel_ir *kernel, unsigned vector_registers);
