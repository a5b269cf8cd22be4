// Lends a thread of the program the conditions that a worker has: a large stack, the default
// floating-point environment, no asynchronous signals and no cancellation.
#pragma once

#include <stdbool.h>

// Returns false, without calling `function`, while another caller has them.
bool wj_run_on_caller(void (*function)(void));

// For a forked child.
void wj_forget_caller(void);
