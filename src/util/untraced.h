// A debugger stops all of a program's threads, and then expects the GPU to answer and to step. So
// from the time that one comes, wavejit's threads are of a kind that ptrace does not follow. Those
// that were there before are left out of its list: see shim/listings.c.
#pragma once

#include <signal.h>
#include <stdbool.h>

// The start of the name of each of wavejit's threads.
#define WJ_THREAD_PREFIX "wavejit-"

// It lasts for the life of the process.
void wj_hide_threads(void);
bool wj_threads_are_hidden(void);

// Around work with the GPU's locks that a program's thread does itself. The first returns false
// once threads are hidden, and the work is then not for this thread.
bool wj_begin_stoppable_work(void);
void wj_end_stoppable_work(void);
// After hiding. Returns when no such work is under way, or after a second.
void wj_outwait_stoppable_work(void);
void wj_forget_stoppable_work_after_fork(void);

// For a handler of SIGTRAP, before it calls anything else. Says whether the signal was from a
// breakpoint that one of these threads came to, which is now dealt with.
bool wj_pass_breakpoint(const siginfo_t *signal, ucontext_t *interrupted);

// The whole life of one of wavejit's threads.
void wj_run_own_thread(void *(*run)(void *), void *argument);
bool wj_is_own_thread(void);
