// Finds where a kernel needs fences and barriers that it does not have itself. It needs its traits.
//
// A wait for stores is a release (docs/memory-model.md), and most only guard registers. So its
// fence is put off until the next store, and is made there only if some kernel could be looking:
//
//     STORE;  FENCE release wait;  STORE        st;  @is_observed fence;  st
//
// Warps do not run in step. So they meet between a read and a write, in either order, that may
// reach the same memory. Where all the waves of a workgroup take one path, that is a barrier:
//
//     STORE lds;  LOAD lds                      st.shared;  bar.sync;  ld.shared
//
// If they may come to different meetings, or wait for one another, they take turns (turns.h).
#pragma once

#include "compiler/ptx/request.h"
#include "ir/analysis/traits.h"

typedef struct {
    uint32_t meeting; // From 1, by its place in the program. Or 0 if waves need not meet first.
    bool releases;    // A fence comes first.
} wj_precaution;

typedef struct {
    wj_precaution **by_block; // For each node. The first is for the block's exit.
    bool takes_turns;
} wj_ordering;

wj_ordering wj_plan_ordering(const wj_kernel_ir *kernel, const wj_kernel_traits *traits,
                             const wj_ptx_request *request, const wj_ptx_code *code);
void wj_ordering_free(wj_ordering *ordering, const wj_kernel_ir *kernel);
