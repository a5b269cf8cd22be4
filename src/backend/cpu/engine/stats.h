// What --stats prints at exit: where a process's kernels spent their time, and what was compiled.
#pragma once

#include "backend/cpu/engine/engine.h"

// Set by wj_stats_prepare. On hot paths, test it before calling anything else here.
extern bool wj_stats_enabled;

// Reads WAVEJIT_STATS.
void wj_stats_prepare(void);

// The totals of all kernels with one name.
typedef struct wj_kernel_stats wj_kernel_stats;

// Counts a launch of the kernel with that descriptor.
wj_kernel_stats *wj_stats_count_launch(const wj_backend_config *config, uint64_t descriptor);
// Says that addresses may now belong to other kernels.
void wj_stats_forget_addresses(void);

// A thread's time between these goes to the kernel, and to the interpreter until the tier changes.
void wj_stats_begin(wj_kernel_stats *kernel);
void wj_stats_tier(bool compiled);
void wj_stats_end(uint64_t instructions, uint64_t serial_instructions);

// The rest may be called when statistics are off. Time between these goes to no kernel. They nest.
void wj_stats_pause(void);
void wj_stats_resume(void);
