// What compiled code calls around a phase that the waves may all run alike. If the rows that it
// reads are the same in each, the first wave runs it, and the others get copies of what it wrote.
#pragma once

#include "exec/request.h"

// The first sets the cohort's `distinct`, and the second goes by that.
wj_twin_helper wj_compare_twins, wj_copy_to_twins;
