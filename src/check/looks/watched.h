// The bytes that --watch names. HIP's allocators say what they gave, since some carve it from
// larger pieces or map it themselves. What ROCr gives during those and HIP's other hooked calls is
// the runtime's own, and at any other time it is taken to be the program's.
#pragma once

#include "check/allocations.h"

void wj_watch_hip_call(bool begins);
// Call it with each new allocation, on the program's thread. It ends any that it overlaps.
void wj_watch_if_named(uint64_t base, uint64_t size, bool is_from_hip);
void wj_unwatch(uint64_t base);

// The watches that a write meets, with a bit for each. `allocation` gets the one that it is in, or
// zeros.
unsigned wj_watches_of(uint64_t address, unsigned bytes, wj_allocation *allocation);
