// Chooses the blocks of a unit, by following the sample.
#pragma once

#include "ir/specialise/rewrite.h"

// Branches that turned out not to suit predication, by the offset of their block.
typedef struct {
    int64_t offsets[2 * WJ_MAX_TRACE];
    unsigned count;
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
} wj_trace;

wj_trace wj_follow(wj_rewriter *r, wj_unit *unit, wj_refusals *refusals);

// Adds a block, of which `ir` may be only the first part.
void wj_trace_add(wj_trace *t, wj_place place, const wj_block *ir);
bool wj_trace_has_room(const wj_trace *t, const wj_block *ir);
bool wj_trace_covers(const wj_trace *t, wj_place place);

// Whether the trace's last block branches on whether EXEC is empty, and if so which way it then
// goes.
bool wj_skips_when_empty(wj_trace *t, bool *to_target);

// Adds what lies between `start` and `join` as if the branch past it were never taken, which does
// no harm while EXEC is empty. Returns false if that is not so, or if it is too long.
bool wj_predicate(wj_trace *t, wj_place start, wj_place join);
