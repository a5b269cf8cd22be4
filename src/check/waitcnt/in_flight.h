// The part of the waitcnt check that needs addresses: an access that meets another which is still
// in flight. A wave must wait for its own direct loads to LDS, and before a barrier for whatever it
// has read or written that other waves will write, or has written that they will read.
#pragma once

#include "check/findings.h"
#include "check/targets.h"
#include "check/waitcnt/waitcnt.h"

// It serves one workgroup after another.
typedef struct wj_in_flight wj_in_flight;

wj_in_flight *wj_in_flight_create(void);
void wj_in_flight_start(wj_in_flight *self, const uint8_t *lds);

void wj_in_flight_count(wj_in_flight *self, unsigned wave, const wj_transition *transition);
void wj_in_flight_barrier(wj_in_flight *self);
// `op` is a load, a store or an atomic.
void wj_in_flight_access(wj_in_flight *self, wj_side side, wj_op op, const wj_targets *targets);
