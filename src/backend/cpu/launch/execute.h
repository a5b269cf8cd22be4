// Runs a cohort from block to block, in compiled code where it has some, while it stays together.
#pragma once

#include "backend/cpu/launch/cohort.h"

// Its waves are at the first one's `resume`.
wj_cohort_status wj_execute(wj_execution *run);
