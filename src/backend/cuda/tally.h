// What --stats says of the card at exit: which kernels ran there, and why the others did not.
#pragma once

#include "exec/launch.h"

// These need the pool's lock. `problem` is NULL for a launch on the card.
typedef struct wj_tally wj_tally;
wj_tally *wj_tally_launch(wj_address_map *memory, const wj_launch *launch, const char *problem);
void wj_tally_time(wj_tally *tally, uint64_t nanoseconds);
