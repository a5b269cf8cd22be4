// What the schedule asks about a kernel's code, for waves that do not run together.
#pragma once

#include "backend/cpu/engine/kernel.h"

// It is worked out when it is first needed, and lasts as long as the code.
const wj_program_order *wj_order_of(const wj_kernel *kernel);

// If a loop that writes no memory starts at the block, the address past it. Otherwise 0. Waves
// cannot see one another there, and leave only for later code, so each may run all its rounds by
// itself.
uint64_t wj_reading_loop_end(const wj_kernel *kernel, wj_code_block *head);
