// Takes one of wavejit's threads past a debugger's breakpoint in a host function, such as malloc.
#pragma once

#include <stdbool.h>
#include <ucontext.h>

// Covers the libraries that are loaded by then.
void wj_prepare_host_steps(void);

// For a handler of SIGTRAP, so they call nothing. With RIP at the breakpoint, the first says
// whether a step has begun. The second is for the trap that follows, and says whether it was that.
bool wj_begin_host_step(greg_t *registers);
bool wj_end_host_step(greg_t *registers);
