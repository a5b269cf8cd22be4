// The instructions at which the lines of --print-at begin. Sets of lines have a bit for each.
#pragma once

#include "exec/kernel_code.h"

// Those that a kernel may come to. Call it before the next, with the kernel's identity.
unsigned wj_find_printed_lines(const wj_kernel_code *kernel);
unsigned wj_printed_lines_at(uint64_t identity, uint64_t pc);
