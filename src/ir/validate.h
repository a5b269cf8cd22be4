// Checks that a block is what ir.h says, so that a pass which breaks one is caught where it does.
#pragma once

#include "ir/ir.h"

typedef struct {
    const char *text; // NULL if the block is well formed.
    wj_value node;    // The first that is wrong, or WJ_NONE for the block itself or its exit.
} wj_problem;

// Safe on arbitrary nodes, as long as the block has as many as it says.
wj_problem wj_block_problem(const wj_block *block);

// Ends the program with the problem, if there is one, after printing the block.
void wj_block_validate(const wj_block *block, const char *pass);
