// The nodes that have no effect beyond a wave's registers.
#pragma once

#include "compiler/ptx/emitter.h"

// Gives the node's slots whichever forms are needed of them, or writes its registers.
void wj_ptx_value(wj_ptx_emitter *e, wj_value value);

// Derives the threads' own bits, where they are needed and the node has made only all the bits.
void wj_ptx_complete(wj_ptx_emitter *e, wj_value value);
