// Finds where a kernel's indirect jumps may go, in one walk, for a back end that must have all of a
// kernel before any of it runs. It needs blocks that never end within the making of an address.
//
// A jump that leaves its own end in registers is a call, and what follows it is taken to be
// reached. A jump whose block does not make its address is a return, to wherever its function is
// called from:
//
//     s[4:5] = PC + 0x40;  s[30:31] = PC + 8;  jump to s[4:5]     an edge to +0x40
//     +0x40: ...;  jump to s[30:31]                               one back to +8
//
// Unless it uses the ABI's return address, it may also go to any code whose address the kernel
// takes. That misses an address which comes from memory, so the caller must rule those out.
#pragma once

#include "ir/kernel/control_flow.h"

// Code lies between the offsets `first` and `end`. Says false if it has more than `most_blocks`.
// The caller frees the list either way.
bool wj_find_jumps(wj_program program, uint32_t mode, int64_t first, int64_t end,
                   unsigned most_blocks, wj_jumps *jumps);

// Whether a block that ends in a jump is a call.
bool wj_leaves_return_address(const wj_block *ir);
