// Finds barriers that only some waves of a workgroup reach. A deserter is a wave that ended while
// others came to one.
#pragma once

#include "backend/cpu/watch/state.h"

// A barrier opens for the `waiting` waves, of which there is at least one.
void wj_check_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended);

// A report of a deserter is held back until a wave that passed the barrier makes the same access.
void wj_watch_access(wj_wave *wave, uint64_t pc, bool writes);
