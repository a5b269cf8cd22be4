// Shared virtual memory: ranges of the program's own memory that GPUs reach at the same addresses.
// Nothing ever migrates, so attributes other than access are only remembered. As in Linux, a range
// lasts until its pages are unmapped, which its witness shows, and counts as pinned until then.
// With XNACK nothing is pinned, and ranges serve only to take access away.
// Call these with the memory lock held.
#pragma once

#include "driver/handler.h"

wj_kfd_handler wj_kfd_svm;

void wj_svm_forget(wj_process *process, uint64_t address, uint64_t size);
// Finds what a GPU may reach at an address.
bool wj_svm_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region);
// With XNACK: cuts a region around an address down to what the ranges allow a GPU, if anything.
bool wj_svm_restrict(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region);
// Counts host memory as pinned. WJ_HOST_MEMORY takes the refund.
int wj_charge_host_memory(wj_process *process, uint64_t bytes);
