// Follows a wave's outstanding memory operations as hardware counts them.
//
// What is outstanding depends only on the way that the wave has taken, so it is a state of an
// automaton. Each transition, a run of instructions from some state, is worked out once.
#pragma once

#include "check/findings.h"
#include "isa/isa.h"

// The accesses of each kind complete in order.
typedef enum {
    WJ_LDS_READ,
    WJ_LDS_WRITE,
    WJ_DIRECT_LOAD,
    WJ_GLOBAL_READ,
    WJ_GLOBAL_WRITE,
    WJ_FLIGHT_KINDS,
} wj_flight_kind;

typedef struct {
    uint64_t use, load; // Addresses of instructions.
    wj_operand_kind file;
    uint16_t reg;
    bool overwrites;
} wj_hazard;

typedef struct {
    uint32_t next; // An even number, and 0 when nothing is outstanding.
    uint32_t hazard_count;
    uint16_t issued[WJ_FLIGHT_KINDS], outstanding[WJ_FLIGHT_KINDS];
    wj_hazard hazards[];
} wj_transition;

const wj_transition *wj_transition_of(const wj_kernel_code *kernel, uint32_t state, uint64_t pc,
                                      uint32_t bytes);

void wj_report_hazard(const wj_hazard *hazard, wj_side wave);

// Whether the kernel seems to load straight to LDS, or to reach a barrier with an access in flight.
bool wj_leaves_accesses_in_flight(const wj_kernel_code *kernel, uint64_t pc);

// Whether it changes the state even when nothing is outstanding.
bool wj_leaves_work_pending(const wj_instruction *in);
// Whether it is a wait, or adds to a counter.
bool wj_changes_counters(const wj_instruction *in);
bool wj_drains_stores(const wj_instruction *in);
bool wj_invalidates_caches(const wj_instruction *in);
