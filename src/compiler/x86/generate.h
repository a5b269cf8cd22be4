// The quick tier: AVX2 code straight from the plan, in the program, at a few microseconds for each
// GPU instruction. It takes the same units as LLVM does, and gives the same bits.
#pragma once

#include "exec/request.h"

// The code starts at its first byte and runs at any multiple of 32. It calls this process's
// functions by their addresses, so it cannot be cached. The caller frees it. Returns NULL if a
// wave has too few temporaries for the unit.
uint8_t *wj_quick_generate(const wj_unit *unit, size_t *size);
