// A debugger finds a wave's private memory as hardware would: from one base, a size for each wave,
// and the number of its slot. Waves bring their own here, so one that it sees moves into a slot.
#pragma once

#include "exec/wave.h"

// The most that every generation's registers can say.
enum { WJ_SCRATCH_SLOTS = 512, WJ_SCRATCH_SLOT_BYTES = (8 << 20) - 1024 };

// 0 until a wave has moved.
uint64_t wj_scratch_slots_base(void);

// For a debugged wave that stands still. Gives its slot, or -1 if it needs none or none suits.
int wj_move_scratch_to_slot(wj_wave *wave);
void wj_move_scratch_back(wj_wave *wave);
