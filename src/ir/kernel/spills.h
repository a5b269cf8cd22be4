// Follows the addresses that a kernel makes from its program counter, along one path.
//
// Unoptimised code makes a function's address once for several calls, and keeps it in between in
// two lanes of a vector register. A pointer from memory may wait for its call in just that way:
//
//     s[4:5] = PC + 0x40;  lanes 6 and 7 of v40 = s[4:5];  ...;  call lanes 6 and 7 of v40
//
// The register itself may be spilled and come back as another, so only the lane counts. Calls are
// taken to keep whatever is read after them.
#pragma once

#include "ir/ir.h"

// What holds a value that is made from the program counter and constants alone.
typedef struct {
    bool scalars[WJ_SREG_SHADOWS], lanes[WJ_MAX_LANES];
} wj_own_addresses;

// Goes from a block's start to its end, and says whether its exit's value is one of those.
bool wj_follow_addresses(const wj_block *ir, wj_own_addresses *own);
