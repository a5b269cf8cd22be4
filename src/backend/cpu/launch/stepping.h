// Runs waves for a debugger, an instruction at a time. This stands for the hardware's exceptions,
// and for the part of ROCr's trap handler that halts a wave. gpu/context_save.c has the rest.
#pragma once

#include "backend/cpu/launch/workgroup.h"

// These give a workgroup's waves their wj_debugged_wave, and take it away.
void wj_start_debugging(wj_workgroup *group);
void wj_stop_debugging(wj_workgroup *group);

// After their registers have been started.
void wj_launch_debugged(wj_workgroup *group);

uint32_t wj_halted_waves(const wj_workgroup *group);

// Finds the instruction that a wave is at, as memory now holds it.
void wj_fetch_for_step(wj_wave *wave);
// Says whether that is to run, or is a trap that has been dealt with.
bool wj_begin_step(wj_workgroup *group, wj_wave *wave);
// Returns false for a fault that no debugger will hear of.
bool wj_end_step(wj_workgroup *group, wj_wave *wave);
