// The back end that runs kernels on an NVIDIA card. docs/cuda.md describes it. What it declines
// goes to the CPU's, which must come after it.
#pragma once

#include "exec/backend.h"

// Says false in a process that must keep to the CPU.
bool wj_cuda_open(void);

wj_backend_factory wj_cuda_backend_create;
