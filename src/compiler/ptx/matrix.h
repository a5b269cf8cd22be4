// Matrix instructions, as shuffles and fused multiply-adds. Each sum gathers its products in order
// of depth, so it has the bits that the CPU gives.
#pragma once

#include "compiler/ptx/emitter.h"

bool wj_ptx_has_matrix(wj_matrix shape);
void wj_ptx_multiply(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result);
