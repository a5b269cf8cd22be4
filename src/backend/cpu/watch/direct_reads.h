// The race check of loads that compiled code makes by itself. Where a workgroup runs as one, it is
// told of each once.
#pragma once

#include "backend/cpu/watch/state.h"

void wj_watch_direct_read(wj_wave *wave, const wj_step *step);
