// The blocks that a pool hands out in the order of a stream, as hipMallocAsync does.
//
// The host makes and frees such a block long before the stream gets there. So each call puts a
// *mark* in the stream, a fill of the block's first byte, and the block begins or ends when that
// starts. A kernel must come after the first mark, and before the second. It is asked when it first
// touches the block, and again at the second mark, so the answer does not depend on which ran
// first.
#pragma once

#include "check/findings.h"
#include "check/streams/past.h"

// On the host, before the mark. Until that starts, any use of the block is too early.
void wj_block_promised(uint64_t base, uint64_t size);
// As a mark starts. The host's own calls pass work of their own.
void wj_block_marked(const wj_work *work);

// Whether the work needs no introduction to what lies at this address.
bool wj_block_knows(const wj_work *work, uint64_t address);
void wj_block_introduce(const wj_work *work, uint64_t address, wj_side access);
