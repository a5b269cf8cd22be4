// Keeps waves in step (docs/schedule.md) when they may come to different meetings.
//
// Each wave names the meeting that it has come to, and all that have not ended pass one barrier,
// from wherever they are. Those at the earliest meeting go on, and the others ask again. A barrier
// of the kernel's own is the last meeting of all, so it opens when every wave has come to one.
//
// A wave that may be waiting for a later one names meeting 0. Then all run freely, until the next
// barrier of the kernel's own.
#pragma once

#include "compiler/ptx/emitter.h"

// Each of these suits a kernel that takes no turns too.
void wj_ptx_start_turns(wj_ptx_emitter *e);
void wj_ptx_meet(wj_ptx_emitter *e, uint32_t meeting);
void wj_ptx_barrier(wj_ptx_emitter *e);
// For a wave that sleeps, and one that starts a round of a loop.
void wj_ptx_give_way(wj_ptx_emitter *e);
void wj_ptx_give_way_if_late(wj_ptx_emitter *e);
