// Decides when a block is worth compiling, and orders its code.
#pragma once

#include "engine/code.h"

// Says that a wave at the start of a variant finds no code there. With --engine jit, the code
// is there afterwards.
void wj_want_variant(wj_wave *wave, wj_code *code, wj_variant *variant);
