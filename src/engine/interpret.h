// Runs the steps of a block.
#pragma once

#include "engine/lower.h"

// Gives a block that has `count` steps its `first_call`.
unsigned wj_reserve_calls(unsigned count);

void wj_run_steps(wj_wave *wave, const wj_lowered *block);
