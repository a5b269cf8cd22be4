// The race check of loads that compiled code makes by itself, whose addresses are regular.
//
// Many kernels only read LDS between two barriers. Such reads can race with nothing until someone
// writes, so they wait in a list, which the next barrier throws away.
#pragma once

#include "backend/cpu/watch/state.h"

void wj_watch_direct_read(wj_wave *wave, const wj_step *step);

// Call it before any store, atomic or arrival, since each may release the reads to other waves.
void wj_before_writing(wj_wave *wave, bool in_lds, bool is_atomic);
