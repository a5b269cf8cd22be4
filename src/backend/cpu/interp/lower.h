// Turns an IR block into the interpreter's steps, in phases that keep waves in step. It needs a
// block that has been lowered for the host's memory order.
//
//     %1 = GET_VECTOR #2;  %2 = FADD %1 @3;  SET_VECTOR %2 #4     ->     one step: v4 = v2 + @3
#pragma once

#include "exec/step.h"

// Each phase's steps end with one that stops, and the next phase's follow.
typedef struct {
    uint32_t first_step;
    uint32_t first_call; // See interpret.c.
} wj_phase;

typedef struct {
    wj_step *steps; // They point at the block's tables.
    wj_phase *phases;
    uint32_t phase_count;
    uint32_t exit_value; // An offset in the wave.
    uint32_t instructions;
    int32_t last_instruction;
} wj_lowered;

wj_lowered wj_lower(const wj_block *block, const wj_handler *handlers);
void wj_lowered_free(wj_lowered *lowered);
