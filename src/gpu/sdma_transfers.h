// How the copy engine moves bytes between GPU addresses, which may cross regions. Each of these
// returns false once it has failed the queue for an address that is not mapped.
#pragma once

#include "gpu/queue.h"

bool wj_sdma_copy(wj_queue *queue, uint64_t to, uint64_t from, uint64_t size);
// The ranges must not overlap.
bool wj_sdma_swap(wj_queue *queue, uint64_t a, uint64_t b, uint64_t size);
// Repeats the bytes of `pattern`, lowest first.
bool wj_sdma_fill(wj_queue *queue, uint64_t to, uint32_t pattern, uint64_t size);
