// Joins matrix instructions that add to the same registers, so that the sums are loaded and stored
// once. It is for v_mfma_f32_32x32x2_f32, which does only two multiply-adds for each sum. It needs
// a pruned block.
//
//     %3 = MATRIX %1 %2 (GET_VECTOR #16)
//     SET_VECTOR %3 #16                            %6 = PACK %1 %4;  %7 = PACK %2 %5
//     %6 = MATRIX %4 %5 (GET_VECTOR #16)     ->    %8 = MATRIX %6 %7 (GET_VECTOR #16)
//     SET_VECTOR %6 #16                            SET_VECTOR %8 #16
#pragma once

#include "ir/ir.h"

// Says whether it has joined any, which may leave reads that nothing uses.
bool wj_chain_matrices(wj_block *block);
