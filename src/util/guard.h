// Keeps the library's lasting descriptors from a program that closes all it does not know, or that
// picks their numbers for its own. To the program, those numbers look unused.
#pragma once

#include <stdbool.h>

// Moves `*place` aside and guards it. It may change whenever it is not pinned. -1 is left alone.
void wj_guard(int *place);
// Closes it, and stores -1.
void wj_guard_close(int *place);

// No guarded descriptor moves between these. They nest.
void wj_guard_pin(void);
void wj_guard_unpin(void);

// Runs `work` to its end on a thread whose descriptors are its own, out of the program's reach.
// Only standard error is there at first, and none outlast it. It must not use a FILE, which any
// thread may flush. Before Linux 5.9, or with no thread to be had, it shares the program's
// descriptors.
void wj_guard_run_apart(void (*work)(void *context), void *context);

// Call it first in a forked child, whose copies of the descriptors are then ordinary.
void wj_guard_reset_after_fork(void);

// For the shim. The first two take no lock.
bool wj_guard_has(int fd);
// The lowest guarded descriptor in a range, or -1.
int wj_guard_lowest(unsigned first, unsigned last);
// Gives up a number that the program is about to overwrite. Returns false if no other is free.
bool wj_guard_vacate(int fd);
