// The part of the waitcnt check that needs addresses: reads of LDS whose write is outstanding.
// A wave must wait for its own direct loads, and before a barrier for whatever others will read.
#pragma once

#include "check/findings.h"
#include "check/targets.h"
#include "check/waitcnt/waitcnt.h"

// One workgroup's.
typedef struct wj_lds_writes wj_lds_writes;

wj_lds_writes *wj_lds_writes_create(const uint8_t *lds, uint32_t bytes);

void wj_lds_writes_count(wj_lds_writes *writes, unsigned wave, const wj_transition *transition);
void wj_lds_writes_barrier(wj_lds_writes *writes);
void wj_lds_writes_note(wj_lds_writes *writes, const wj_side *writer, const wj_targets *targets);
void wj_lds_writes_check(const wj_lds_writes *writes, const wj_side *reader,
                         const wj_targets *targets);
