// The race check of LDS, a phase at a time. A phase is what lies between two barriers.
//
// Whether two waves meet in one depends only on which of them use which bytes, and most kernels use
// the same in every workgroup and in every round. So accesses are hashed, and put off in a log that
// the next barrier throws away. The log reaches the shadow memory only when the phase takes a turn
// that this thread has not yet found harmless. Reads that come before any write always are.
#pragma once

#include "backend/cpu/watch/state.h"

void wj_watch_direct_lds_read(wj_wave *wave, const wj_step *probe, wj_makers makers);

// Checks a plain load or store of LDS, and says false of any other access.
bool wj_watch_plain_lds(wj_wave *wave, const wj_step *step);
// Call it before another is checked that has lanes in LDS.
void wj_disturb_phase(wj_wave *wave, wj_race_action action);

static inline void wj_start_phase(wj_lds_phase *phase) {
    *phase = (wj_lds_phase){.has_atomics = phase->has_atomics, .log = phase->log};
}
