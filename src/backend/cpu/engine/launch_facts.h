// What the compiler may rely on in the launches of one shape.
#pragma once

#include "backend/cpu/engine/kernel.h"

// `program` counts from the kernel's entry. The first call for a shape analyses the kernel.
const wj_kernel_facts *wj_facts_of_kernel(const wj_kernel *kernel, wj_program program);

// The scalar registers in which the waves of a workgroup start with values of their own.
wj_registers wj_differing_at_start(const wj_kernel *kernel);
