// Lends a thread of the program the conditions that a worker has: a large stack, the default
// floating-point environment, no asynchronous signals and no cancellation.
#pragma once

#include <stdbool.h>

// Returns false, without calling `function`, while another thread is a guest.
bool wj_run_as_guest(void (*function)(void));

// For a forked child.
void wj_forget_guest(void);
