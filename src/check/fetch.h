// Reads instructions from GPU memory.
#pragma once

#include "exec/launch.h"
#include "isa/isa.h"

// The mapped words from `pc` on, if there are any.
const uint32_t *wj_code_words(wj_address_map *memory, uint64_t pc, size_t *count);

bool wj_decode_at(const wj_kernel_code *kernel, uint64_t pc, wj_instruction *instruction);

// Completes a fault from the instruction at its address.
void wj_name_instruction(const wj_kernel_code *kernel, wj_fault *fault);
