// Follows a wave's outstanding memory operations as hardware counts them.
//
// What is outstanding depends only on the way that the wave has taken, so it is a state of an
// automaton. Each transition, a run of instructions from some state, is worked out once.
#pragma once

#include "exec/kernel_code.h"
#include "isa/isa.h"

// Each kind of write to LDS completes in order.
typedef enum { WJ_DS_WRITE, WJ_DIRECT_LOAD, WJ_LDS_WRITE_KINDS } wj_lds_write_kind;

typedef struct {
    uint64_t use, load; // Addresses of instructions.
    wj_operand_kind file;
    uint16_t reg;
    bool overwrites;
} wj_hazard;

typedef struct {
    uint32_t next; // An even number, and 0 when nothing is outstanding.
    uint32_t hazard_count;
    uint16_t issued[WJ_LDS_WRITE_KINDS], outstanding[WJ_LDS_WRITE_KINDS];
    wj_hazard hazards[];
} wj_transition;

const wj_transition *wj_transition_of(const wj_kernel_code *kernel, uint32_t state, uint64_t pc,
                                      uint32_t bytes);

void wj_report_hazard(const wj_hazard *hazard, const wj_kernel_code *kernel, uint64_t workgroup,
                      int wave);

// Whether the kernel seems to load straight to LDS, or to reach a barrier with a write outstanding.
bool wj_leaves_lds_writes_pending(const wj_kernel_code *kernel, uint64_t pc);

// Whether it changes the state even when nothing is outstanding.
bool wj_leaves_work_pending(const wj_instruction *in);
// Whether it is a wait, or adds to a counter.
bool wj_changes_counters(const wj_instruction *in);
bool wj_drains_stores(const wj_instruction *in);
bool wj_invalidates_caches(const wj_instruction *in);
