// Reports for --print-at and --watch, one for each work-item.
#pragma once

#include "check/targets.h"
#include "exec/step.h"

void wj_print_at_line(const wj_wave *wave, uint64_t pc, uint64_t lanes);

// Before a store or an atomic.
void wj_report_watched_writes(wj_wave *wave, const wj_step *step, const wj_targets *targets);
