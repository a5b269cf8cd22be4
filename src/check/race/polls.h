// Tells accesses that synchronise from those that only carry data, where their encodings do not.
// An atomic or volatile load of LDS is an ordinary instruction, so its loop has to give it away.
#pragma once

#include "exec/kernel_code.h"

// Whether the instruction is a store marked as coherent, or reads what a loop at or just after it
// keeps reading.
bool wj_synchronises(const wj_kernel_code *kernel, uint64_t pc, bool in_lds);

// Whether a store looks volatile or atomic, so that the host may be polling for it.
bool wj_raises_flag(const wj_kernel_code *kernel, uint64_t pc);
