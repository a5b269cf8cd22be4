// Compares accesses with the addresses that a debugger watches.
#pragma once

#include "exec/step.h"

// Before the access. The wave traps after its instruction.
void wj_match_address_watches(wj_wave *wave, const wj_step *step);
