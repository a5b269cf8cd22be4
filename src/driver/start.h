// Connects a process to its daemon, gives it its GPUs, and sees it through forks.
#pragma once

#include "driver/process.h"

// Connects on first use. Returns NULL, having logged why, when it cannot.
wj_process *wj_process_get(void);

// Whether this is the child of a process that had /dev/kfd open, and has not opened it afresh.
bool wj_process_inherited_kfd(void);
