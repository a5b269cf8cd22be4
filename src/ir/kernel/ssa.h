// Puts a kernel's registers in SSA form. It needs the blocks and their edges.
//
// Phis are made on demand, by looking backwards from each read, and those with only one distinct
// operand are then removed, as in Braun and others, "Simple and Efficient Construction of Static
// Single Assignment Form" (2013). kernel.h has an example.
#pragma once

#include "ir/kernel/kernel.h"

void wj_make_ssa(wj_kernel_ir *kernel);
