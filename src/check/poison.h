// The pattern in new device memory, by which check/init/host_writes.h sees what the host has
// changed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Real data is unlikely to have this dword, and as a float or an index it stands out.
#define WJ_POISON 0xdbe7a5c3U

// Fills a small new allocation with a pattern. Says if it has.
bool wj_poison(uint64_t base, uint64_t size);
