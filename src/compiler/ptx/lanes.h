// Values that differ by lane in a known way, and moves between lanes.
#pragma once

#include "compiler/ptx/emitter.h"

enum { WJ_WARP = 32 };

// Each thread's own of these.
wj_ptx wj_ptx_table(wj_ptx_text *t, const uint8_t values[WJ_WARP]);

// For each thread, a dword in the lane that `lanes` has for it.
wj_ptx wj_ptx_gather(wj_ptx_emitter *e, const wj_ptx_slot *value, const uint8_t lanes[WJ_WARP]);

// READ_LANE, GATHER_LANES or SCATTER_LANES.
void wj_ptx_move_lanes(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result);
