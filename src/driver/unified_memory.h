// XNACK. A GPU that retries its faults may use any memory of the process, as under Linux's HMM,
// but for the driver's own blocks, which it has only if they were mapped for it.
#pragma once

#include "driver/handler.h"

wj_kfd_handler wj_kfd_set_xnack_mode;
void wj_set_xnack(wj_process *process, bool is_on);

// Finds what a GPU may reach at an address that nothing has mapped for it. Needs the memory lock.
bool wj_unified_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region);
