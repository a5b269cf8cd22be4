// The pass that adds the checkers' work to a lifted block. Both engines then run it like any other.
// It needs the block's instruction words too, since waits leave no node.
//
//     INSTRUCTION;  LOAD ...     ->     INSTRUCTION;  PROBE waits;  LOAD ...
#pragma once

#include "ir/ir.h"
#include "target/target.h"

// Takes over a block that was lifted from `words`. `watches` is a set of wj_watch_flag.
wj_block wj_instrument(wj_block block, unsigned watches, wj_target target, const uint32_t *words);
