// The race check. check/race/stamps.h says who last used each dword, and when. check/race/order.h
// knows what orders workgroups; within one, barriers do.
#pragma once

#include "check/race/patterns.h"
#include "check/race/race_state.h"

wj_ordered_kernel *wj_race_start_kernel(const wj_kernel_code *code, uint64_t entry, uint32_t waves,
                                        const wj_work *work);
// The same for a copy or the host, by a name such as "a copy", and an access of theirs to a range.
// `data` is what a write leaves there, or NULL.
wj_ordered_kernel *wj_race_start_agent(const wj_work *work, wj_address_map *memory,
                                       const char *name);
void wj_race_sweep(wj_ordered_kernel *agent, uintptr_t host, uint64_t size, bool write,
                   const uint8_t *data);

void wj_race_start_group(wj_race_group *group, wj_ordered_kernel *kernel, uint64_t index,
                         const uint8_t *lds, uint32_t lds_bytes);
void wj_race_barrier(wj_race_group *group);
void wj_race_drain(wj_race_wave *wave);
void wj_race_refresh(wj_race_wave *wave);

// Around the GPU's own barrier between workgroups.
void wj_race_arrive(wj_race_wave *wave);
void wj_race_depart(wj_race_wave *wave);

// Leaves out the driver's mailboxes for events, which any wave may write to.
void wj_race_ignore(const void *host, uint64_t size);
bool wj_race_ignores(const void *host);

// Call it before an access, unless that is a coherent load. Says whether it has met no other
// wave's.
bool wj_race_check(wj_race_wave *wave, const wj_race_access *access);
// Takes the place of that for several waves' reads of global memory, unless it says false.
bool wj_race_check_directly(wj_race_group *group, uint64_t pc, const wj_direct_read *read,
                            wj_makers makers);
// And this for a plain access to LDS that has been put off since the workgroup had that clock.
void wj_race_catch_up(wj_race_wave *wave, const wj_race_access *access, uint32_t clock);

// The last two leave this to the caller, at the time of the access.
static inline void wj_race_note_access(wj_race_wave *wave) {
    wave->last_clock = wave->group->clock + 1;
    wave->has_data = true;
}

// Call it after a coherent load, or an atomic that returns a value.
void wj_race_observe(wj_race_wave *wave, const wj_race_access *access);
