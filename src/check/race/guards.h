// Finds the host's accesses to pinned or managed memory that work has used, before it has waited
// for that work.
//
// When a kernel or a copy ends, the pages that it has used are protected, and they stay so until
// the host learns of its end. The first access to each then faults, and is checked like a wave's.
// The emulator uses the same addresses, so the pages are open whenever any work runs. That is why
// a thread that submits work is held until the GPUs are idle.
//
// A system call fails on a protected page, where an instruction would fault. So only pages are
// guarded of which the work has used every allocated byte.
#pragma once

#include "check/race/order.h"

void wj_guard_allocation(uint64_t base, uint64_t size);
void wj_unguard_allocation(uint64_t base);
void wj_guards_forget(void); // In a forked child.
bool wj_has_guarded_allocations(void);

// Around any work.
void wj_guards_open(void);
void wj_guards_close(void);
// Before the second: the work has used up to so many bytes of the allocation that holds an address.
void wj_guard_after(const wj_ordered_kernel *work, uint64_t address, uint64_t bytes);

// Call it when the host may have learnt something.
void wj_guards_review(void);

// For the handler of SIGSEGV. Says whether the page was guarded, and is now open.
bool wj_guards_admit(uintptr_t address, bool write, void *instruction);
