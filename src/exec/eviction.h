// Keeps a cache folder within its size.
#pragma once

#include <stdint.h>

// An entry's name is 32 hexadecimal digits and this, with more while it is being written. No other
// file is ever removed.
#define WJ_ENTRY_SUFFIX ".code"

// Counts a new entry, and removes the least recently used ones if the folder has grown too large.
void wj_eviction_count(const char *folder, uint64_t bytes, uint64_t limit);
