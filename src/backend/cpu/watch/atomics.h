// The hazard check's part that needs addresses.
#pragma once

#include "exec/step.h"

// Some GPUs do their float atomics in the L2 cache, which fine-grained memory passes by.
void wj_check_atomic(wj_wave *wave, const wj_step *step);
