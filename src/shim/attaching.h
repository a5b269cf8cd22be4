// What a debugger of GPUs does to a process before it asks anything of the driver.
#pragma once

#include <stdbool.h>

// Whether this process is one.
bool wj_is_gpu_debugger(void);
