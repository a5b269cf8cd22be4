#pragma once

#include <stdint.h>

// Notes that the calling thread has found this in a signal, and gives it back.
int64_t wj_signal_has_value(uint64_t signal, int64_t value);

// For a thread that has submitted work: see check/race/guards.h.
void wj_hold_submitter(void);
