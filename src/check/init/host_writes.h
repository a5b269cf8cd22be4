// The host can write device memory directly, as HIP does for small copies, and leaves no shadow.
// So before a byte is believed to be undefined, the memory itself is asked.
#pragma once

#include "util/address_map.h"

// The GPU address of a host byte, or 0. It is quick for one near the thread's last.
uint64_t wj_gpu_address_of(wj_address_map *memory, uintptr_t host);
// Likewise what its region says.
bool wj_is_fine_grained(wj_address_map *memory, uintptr_t host);

// Marks as defined what the host has written of the bytes at `host`.
void wj_notice_host_writes(wj_address_map *memory, uintptr_t host, uint64_t size);
