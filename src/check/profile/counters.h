// The profile's counts, which rise in place in the journal.
#pragma once

#include "check/targets.h"
#include "exec/kernel_code.h"

void wj_count_execution(const wj_kernel_code *kernel, uint64_t pc, uint32_t bytes, uint64_t exec);

// `lds` is where the workgroup's LDS starts on the host.
void wj_count_traffic(const wj_kernel_code *kernel, uint64_t pc, const wj_targets *targets,
                      const uint8_t *lds, bool reads, bool writes);
