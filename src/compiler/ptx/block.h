// Writes one block of a kernel, under the label B and its number.
#pragma once

#include "compiler/ptx/emitter.h"
#include "compiler/ptx/ordering.h"

void wj_ptx_block(wj_ptx_emitter *e, uint32_t index, const wj_precaution *precautions);
