// A runtime rings a doorbell with a plain store. While the pool is idle the doorbells' pages are
// write-protected through userfaultfd, so that store wakes a thread here, and raises no signal.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Watches private pages of the program's, if the host allows. `rung` runs while the ringer waits.
void wj_doorbells_watch(void *pages, size_t size, void (*rung)(void));

// Has the next store to any of them caught. Returns false if that was already so, or cannot be.
bool wj_doorbells_arm(void);

// For a thread that announces its ring, and so need not be stopped at it.
void wj_doorbells_disarm(void);

void wj_doorbells_forget_after_fork(void);
