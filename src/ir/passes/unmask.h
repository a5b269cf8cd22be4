// Drops EXEC from the writes of vector registers whose other lanes nothing reads, and passes values
// from a write to the reads that follow it. It needs a whole kernel that indexes no register,
// before that is put in SSA form.
//
//     SET_VECTOR %1 (LANE_BIT EXEC) #4          SET_VECTOR %1 true #4
//     %2 = GET_VECTOR #4                  ->
//     STORE (LANE_BIT EXEC) %2                  STORE (LANE_BIT EXEC) %1
#pragma once

#include "ir/kernel/kernel.h"

void wj_unmask(wj_kernel_ir *kernel);
