// The blocks that a unit has taken so far.
#pragma once

#include "ir/passes/specialise/infer.h"
#include "ir/passes/specialise/rewrite.h"

// Branches that turned out not to suit predication, by the offset of their block.
typedef struct {
    int64_t offsets[2 * WJ_MAX_TRACE];
    unsigned count;
    bool loops; // And whether unrolling is.
} wj_refusals;

typedef struct {
    wj_rewriter *r;
    wj_unit *unit;
    wj_refusals *refusals;
    uint32_t extents[WJ_MAX_TRACE]; // The bytes that it takes of each block.
    unsigned bytes;
    wj_value exit_value;
    wj_value repeats; // When it goes back to its start, if it can.
    bool spoiled;     // By a new refusal, so that it has to be made again.
    bool has_loop, has_barrier;
} wj_trace;

// Adds a block, of which `ir` may be only the first part.
void wj_trace_add(wj_trace *t, wj_place place, const wj_block *ir);
bool wj_trace_has_room(const wj_trace *t, wj_place place, const wj_source *source);
// A unit that starts a workgroup may go through a few rounds of a loop, if it then comes to the
// kernel's end. Each of these notes that it is about to.
bool wj_trace_may_unroll(wj_trace *t);
bool wj_trace_covers(wj_trace *t, wj_place place);

// Whether the unit may pass through a block before other waves run, and a note that it does.
bool wj_trace_may_reach(const wj_trace *t, wj_place place, const wj_block *ir);
void wj_trace_reach(const wj_trace *t, wj_place place, const wj_block *ir);
