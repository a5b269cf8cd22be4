// What a launch needs of its engine.
#pragma once

#include "backend/cpu/engine/kernel.h"

// The translations for the kernel that starts at `entry`, retained, and dropped first if stale.
wj_code *wj_engine_code(wj_engine *engine, uint64_t entry, unsigned watches, uint64_t identity);
void wj_engine_drop_code(wj_engine *engine);
