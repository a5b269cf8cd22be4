// Finds the compiled code that suits a cohort, and runs it.
#pragma once

#include "backend/cpu/launch/cohort.h"

typedef enum {
    WJ_RAN_COMPILED,
    WJ_MUST_INTERPRET,
    WJ_MAY_GO_ALONE, // A loop starts here that each wave had better run by itself.
} wj_attempt_result;

// Runs one unit from `*block`, or several in a row, and gives their `end`. Otherwise it gives the
// block that the waves have come to, cut short at the limit.
wj_attempt_result wj_run_compiled(wj_execution *run, wj_code_block **block, wj_reached *end);

// Tries the `finisher` on a workgroup that is starting. With WJ_COHORT_MOVED, nothing has run.
wj_cohort_status wj_execute_again(wj_execution *run);
