// In a short kernel, starting a wave and checking its guards take longer than its work. If one unit
// runs from the start to the end, forms can span a workgroup, and all its waves share that cost.
#pragma once

#include "ir/specialise/rewrite.h"

// Whether the work-item ids are linear across the workgroup.
bool wj_merge_has_forms(const wj_sample *sample);

// Gives those registers their forms, if the sample asks for merging.
void wj_merge_begin(wj_rewriter *r);

// Whether every wave can run the unit on the first one's scalar registers.
bool wj_merge_suits(const wj_unit *unit);
