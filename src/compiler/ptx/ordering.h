// Finds where a kernel needs fences and barriers that it does not have itself. It needs its traits.
//
// A wait for stores is a release (docs/memory-model.md), and most only guard registers. So its
// fence is put off until the next store, and is made there only if some kernel could be looking:
//
//     STORE;  FENCE release wait;  STORE        st;  @is_observed fence;  st
//
// Warps do not run in step. Where all the waves of a workgroup take the same path, a barrier goes
// between a read and a write, in either order, of the same kind of memory:
//
//     STORE lds;  LOAD lds                      st.shared;  bar.sync;  ld.shared
//
// A kernel gets no such barriers if its waves may wait for one another, or meet at barriers of its
// own by different paths, since they could then never open.
#pragma once

#include "compiler/ptx/request.h"
#include "ir/analysis/traits.h"

enum { WJ_MEETS_FIRST = 1, WJ_RELEASES_FIRST = 2 };

// By block, a set of those for each node. The first entry is for the block's exit. Each array is to
// be freed, and then the whole.
uint8_t **wj_plan_ordering(const wj_kernel_ir *kernel, const wj_kernel_traits *traits,
                           const wj_ptx_request *request);
