// Operations within a lane.
#pragma once

#include "compiler/ptx/emitter.h"

// These give a condition, or the whole value in one register. The first takes neither logic nor
// what only moves dwords.
wj_ptx wj_ptx_integer(wj_ptx_emitter *e, const wj_node *node, unsigned half);
wj_ptx wj_ptx_float(wj_ptx_emitter *e, const wj_node *node, unsigned half);

// Of the low half of a dword.
wj_ptx wj_ptx_widen_half(wj_ptx_text *t, wj_ptx bits);
// A subnormal f32 keeps only its sign.
wj_ptx wj_ptx_flush(wj_ptx_text *t, wj_ptx bits);
