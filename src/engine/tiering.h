// Decides when a block is worth compiling, and orders its code.
#pragma once

#include "engine/kernel.h"

// Says that a wave at the start of a variant finds no code there. With --engine jit, the code
// is there afterwards.
void wj_want_variant(wj_wave *wave, wj_code *code, wj_variant *variant);

// Likewise for the first wave of a workgroup. The code may never come, whatever the engine.
void wj_want_merged(wj_wave *wave, const wj_kernel *kernel, wj_variant *variant);

wj_live wj_live_at_start(wj_code *code, const wj_code_block *block);
