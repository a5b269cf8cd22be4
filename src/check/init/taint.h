// The init check's part of the pass. Each value gets a shadow of its own type, whose set bits are
// the undefined ones. check/init/definedness.h tells copies from what has been computed.
// It needs the nodes in order, with the shadows of the earlier ones.
//
//     %1 = GET_VECTOR #4               %1 = GET_VECTOR #4;  %2 = GET_VECTOR of its shadow
//     %3 = AND %1 0xff         ->      %3 = AND %1 0xff;    %4 = AND %2 0xff
#pragma once

#include "ir/copy.h"

// `shadows` is indexed by the original's values. WJ_NONE there stands for all defined.
void wj_copy_with_shadow(wj_copier *copier, wj_value *shadows, wj_value original);
void wj_check_exit(wj_copier *copier, const wj_value *shadows);
