// Puts addresses of code in terms that the supervisor can look up, even after the process has gone.
#pragma once

#include "check/host_stack.h"
#include "check/records.h"
#include "exec/kernel_code.h"

wj_text wj_kernel_text(const wj_kernel_code *kernel);
wj_code_place wj_gpu_place(const wj_kernel_code *kernel, uint64_t pc);
// The whole path of a file that the host's loader names so.
wj_text wj_module_text(const char *name);

// Either may be NULL.
wj_stack wj_stack_of_host(const wj_host_stack *stack);
wj_stack wj_stack_of_wave(const wj_kernel_code *kernel, const wj_calls *calls);

// For wj_kernel_code, from an address in the kernel's code.
uint64_t wj_code_identity(const wj_kernel_code *kernel, uint64_t pc);
