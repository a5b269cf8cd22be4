// Lends a thread of the program the conditions that a worker has: a large stack, the default
// floating-point environment, no asynchronous signals and no cancellation.
#pragma once

#include <signal.h>
#include <stdbool.h>

// The program's handlers must run on its own threads, outside the emulator.
void wj_block_signals(sigset_t *previous);

// Returns false, without calling `function`, while another thread is a guest.
bool wj_run_as_guest(void (*function)(void));

// For a forked child.
void wj_forget_guest(void);
