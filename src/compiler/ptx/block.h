// Writes one block of a kernel, under the label B and its number.
#pragma once

#include "compiler/ptx/emitter.h"

// `ordering` is the block's part of wj_plan_ordering.
void wj_ptx_block(wj_ptx_emitter *e, uint32_t index, const uint8_t *ordering);
