// Memory accesses in full generality, a lane at a time. simd/memory.c handles the common shapes
// first, and comes here for the rest and for every fault.
#pragma once

#include "check/targets.h"
#include "exec/step.h"

// The region that holds `address`, or NULL.
static inline const wj_region *wj_region_of(wj_wave *wave, const wj_step *step, uint64_t address) {
    return wj_region_cache_find(wave->regions, wj_pc_of(wave, step), address);
}

// Runs a LOAD, STORE or ATOMIC step.
const wj_step *wj_access_by_lane(wj_wave *wave, const wj_step *step);

// One lane's part of a step, at a global address. Both return false after raising a fault.
bool wj_transfer_global(wj_wave *wave, const wj_step *step, unsigned lane, uint64_t address,
                        void *data, unsigned bytes);
bool wj_update_global(wj_wave *wave, const wj_step *step, unsigned lane, uint64_t address,
                      uint32_t *old);

const wj_step *wj_load_scalars(wj_wave *wave, const wj_step *step);

// For checkers: where the lanes would go, without going there. Those that would fault go nowhere.
void wj_find_targets_by_lane(wj_wave *wave, const wj_step *step, wj_targets *targets);

// The GPU address of a global one, just afterwards.
uint64_t wj_address_of_target(wj_wave *wave, const wj_step *step, uintptr_t host);

// Notes what a coherent load or an atomic saw. A wave that keeps seeing the same thing in the same
// place is waiting for someone, so it yields.
static inline void wj_note_poll(wj_wave *wave, const wj_step *step, uint64_t where, uint32_t seen) {
    enum { REPEATS_THAT_STALL = 4 };
    uint64_t pc = wj_pc_of(wave, step);
    unsigned site = (pc / 8 ^ pc / 32) % WJ_POLL_SITES;
    uint64_t signature = (where ^ pc << 20) + seen * UINT64_C(0x9e3779b97f4a7c15);
    if (wave->polls[site] != signature) {
        wave->polls[site] = signature;
        wave->repeated_polls[site] = 0;
        wave->stall_places = wave->poll_pc = 0;
    } else if (++wave->repeated_polls[site] >= REPEATS_THAT_STALL) {
        wave->repeated_polls[site] = 0;
        wave->stalled = true;
        wave->polled = where;
        wave->poll_pc = pc;
    }
}
