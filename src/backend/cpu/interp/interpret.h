// Runs the steps of a phase.
#pragma once

#include "exec/step.h"

// Gives a phase that has `count` steps its `first_call`.
unsigned wj_reserve_calls(unsigned count);

void wj_run_steps(wj_wave *wave, const wj_step *step, unsigned first_call);
