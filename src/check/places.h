// Puts addresses of code in terms that the supervisor can look up, even after the process has gone.
#pragma once

#include "check/records.h"
#include "exec/kernel_code.h"

wj_text wj_kernel_text(const wj_kernel_code *kernel);
wj_code_place wj_gpu_place(const wj_kernel_code *kernel, uint64_t pc);
// Of the call that returns to this address.
wj_code_place wj_host_place(const void *return_address);
