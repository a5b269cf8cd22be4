// The pass that adds the checkers' work to a lifted block. Both engines then run it like any other.
// It needs the block's instruction words too, since waits leave no node.
//
//     INSTRUCTION;  LOAD ...     ->     INSTRUCTION;  PROBE waits;  LOAD ...
#pragma once

#include "check/instrument/pass.h"

// Takes over a block that was lifted from that code.
wj_block wj_instrument(wj_block block, const wj_watched_code *code);
