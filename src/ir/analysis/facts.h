// Proves what it can of a whole kernel, for one shape of launch, before any of it has run.
//
// Calls make the graph and the facts depend on one another: a function's address is a constant that
// only the analysis finds, and a return goes to each constant that reaches it. So both are made
// again until no jump gains a target.
//
//     s[4:5] = PC + 0x40;  s[30:31] = PC + 8;  jump to s[4:5]     an edge to +0x40
//     +0x40: ...;  jump to s[30:31]                               then one back to +8
//
// Code that could come back anywhere would spoil every fact. So a kernel has none if a jump stays
// unknown, as through a table of functions, or if it is too large to follow.
#pragma once

#include "ir/analysis/propagate.h"

typedef struct {
    wj_kernel_ir ir; // It has no blocks if nothing is proved.
    wj_fact *by_definition;
} wj_kernel_facts;

// The program's offsets count from the kernel's entry.
wj_kernel_facts *wj_prove(wj_program program, const wj_launch_facts *launch);
void wj_kernel_facts_free(wj_kernel_facts *facts);

// The facts at one place, whichever way the waves have come there.
typedef struct {
    const wj_kernel_facts *kernel;
    int64_t offset;
    const wj_kernel_block *block; // NULL if none starts there.
} wj_facts_at;

wj_facts_at wj_facts_at_place(const wj_kernel_facts *kernel, wj_place place);

// `at` may be NULL.
wj_fact wj_proved_of_vector(const wj_facts_at *at, unsigned row);
// Whether all the waves of a workgroup have the same in a scalar register.
bool wj_is_proved_shared(const wj_facts_at *at, unsigned scalar);
// Of a place that counts from this one.
bool wj_starts_inner_loop(const wj_facts_at *at, wj_place place);
