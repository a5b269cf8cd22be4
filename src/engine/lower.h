// Turns an IR block into the interpreter's steps.
#pragma once

#include "engine/step.h"

typedef struct {
    wj_step *steps;      // They point at the block's tables.
    uint32_t exit_value; // An offset in the wave.
    uint32_t instructions;
    uint32_t first_call; // See interpret.c.
    int32_t last_instruction;
} wj_lowered;

wj_lowered wj_lower(const wj_block *block, const wj_handler *handlers);
