// Keeps the state of one work-item, from which the command reads its variables later.
#pragma once

#include "check/records.h"
#include "exec/wave.h"

// The wave is about to run the instruction at `pc`. A negative lane means its first active one.
// NULL if the kernel's debug information has no variables. Free it.
wj_lane_record *wj_record_lane(const wj_kernel_code *kernel, const wj_wave *wave, uint64_t pc,
                               int lane);
