// Finds what all the waves of a workgroup work out alike. Compilers of tiles make them do so when a
// tile is too small to deal out: each wave gets all of it, and one stores the result.
#pragma once

#include "ir/registers.h"

// Roughly in host cycles. Less than this does not repay comparing and copying registers.
enum { WJ_WORTH_SHARING = 1000 };

// Says for each node of a unit for a whole workgroup whether it is the same in every wave, given
// that these vector registers start so. No effect is, but for plain loads and whole writes of
// vector registers. The caller frees the array.
bool *wj_find_alike(const wj_block *block, wj_registers rows);

// What a wave saves by not running a node, counting only the dear ones.
unsigned wj_saving_of(const wj_node *node);
