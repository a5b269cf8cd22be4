// Stores that have been stamped, and that their threads have yet to make. Two writes of one value
// are no race, so whoever meets such a stamp needs the value that is on its way.
#pragma once

#include "check/race/race_state.h"

// Around both the check and the store itself.
void wj_begin_store(uint32_t group, const wj_race_access *store);
void wj_end_store(void);

uint8_t wj_byte_of_store(const wj_race_access *store, wj_run_of_lanes run, uintptr_t host);
// What is at an address that a workgroup has stamped, or is about to be.
uint8_t wj_byte_stored_by(uint32_t group, uintptr_t host);
