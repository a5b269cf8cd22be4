// Where an instruction sends a wave, and which of its lanes.
#pragma once

#include "isa/isa.h"

bool wj_jumps_through_register(const wj_instruction *in);
bool wj_is_call(const wj_instruction *in);

// The address of the next instruction and that of a direct branch's target. Each is 0 if no wave
// goes there. A call comes back to the next.
void wj_ways_from(const wj_instruction *in, uint64_t pc, uint64_t ways[2]);

bool wj_writes_exec(const wj_instruction *in);

// What source code would call a branch.
typedef enum {
    WJ_NO_BRANCH,
    WJ_BRANCH_OF_WAVES, // On SCC or VCC.
    WJ_BRANCH_OF_LANES, // Some lanes go on, and the rest sleep.
} wj_branch_kind;

// `next` is the instruction that follows, or NULL.
wj_branch_kind wj_branch_kind_of(const wj_instruction *in, const wj_instruction *next);
