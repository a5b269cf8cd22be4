// Runs a cohort from block to block, in compiled code where it has some, while it stays together.
#pragma once

#include "backend/cpu/launch/cohort.h"

// The block that a wave goes to from one whose exit has that value.
wj_code_block *wj_next_block(wj_code *code, wj_code_block *block, const wj_wave *wave,
                             uint64_t value);

// Its waves are at the first one's `resume`.
wj_cohort_status wj_execute(wj_execution *run);
