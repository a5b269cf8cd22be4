// The bytes that --watch names.
#pragma once

#include "check/allocations.h"

// Call it with each new allocation, on the program's thread.
void wj_watch_if_named(const wj_allocation *made);

// The watches that a write meets, with a bit for each. `allocation` gets the one that it is in, or
// zeros.
unsigned wj_watches_of(uint64_t address, unsigned bytes, wj_allocation *allocation);
