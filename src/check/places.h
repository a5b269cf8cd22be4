// Puts addresses of code in terms that the supervisor can look up, even after the process has gone.
#pragma once

#include "check/kernel_code.h"
#include "check/records.h"
#include "isa/isa.h"

bool wj_decode_at(const wj_kernel_code *kernel, uint64_t pc, wj_instruction *instruction);

wj_text wj_kernel_text(const wj_kernel_code *kernel);
wj_code_place wj_gpu_place(const wj_kernel_code *kernel, uint64_t pc);
// Of the call that returns to this address.
wj_code_place wj_host_place(const void *return_address);
