// How busy the host is.
#pragma once

#include <stdint.h>

// The total time, in nanoseconds, for which the cores that this process may run on have been idle.
// It stays 0 where the kernel does not say. One thread at a time.
uint64_t wj_idle_time(void);
