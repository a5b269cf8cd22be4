// What the memory check does around HIP's calls on pools. Pointers and handles are integers.
#pragma once

#include "check/streams/past.h"

// `result` is where HIP has put the pointer. Pool 0 is the stream's own.
void wj_pool_allocated(uint64_t result, uint64_t size, uint64_t pool, uint64_t stream);
void wj_pool_frees(uint64_t block, uint64_t stream);
// After a call that has waited, and freed at once.
void wj_pool_gets_back(uint64_t block);

// What the packets that the calling thread submits stand for.
void wj_mark_packets(wj_mark mark);
wj_mark wj_take_mark(void);
