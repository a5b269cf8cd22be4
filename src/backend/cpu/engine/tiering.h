// Decides when code is compiled, and samples the waves that are about to run it.
#pragma once

#include "backend/cpu/engine/kernel.h"

// The waves that want a version which has no code. `sample` is one of them.
typedef struct {
    const wj_cohort *cohort;
    wj_versions *table;
    wj_wave *sample;
    wj_interval room; // What they may run before other waves do.
} wj_callers;

// With the engine `jit`, it has code on return, unless it has refused the waves.
void wj_want_version(wj_callers callers, wj_version *version);

// Whether so many samples have given it no unit that it never will.
static inline bool wj_version_is_refused(const wj_version *version) {
    enum { MOST_REFUSALS = 4 };
    return atomic_load_explicit(&version->refusals, memory_order_relaxed) >= MOST_REFUSALS;
}

wj_live wj_live_at_start(wj_code *code, const wj_code_block *block);
