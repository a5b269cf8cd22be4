// Turns GPU code into IR, one basic block at a time.
#pragma once

#include "ir/ir.h"
#include "isa/opcodes.h"
#include "target/target.h"

#include <stddef.h>

// Bounds the time that one block takes to compile.
enum { WJ_BLOCK_INSTRUCTIONS = 400 };

// Whether sums of products get the hardware's own bits. It is set before any code is lifted.
extern bool wj_has_silicon_numerics;

// An instruction without a meaning ends its block with a fault that names it.
bool wj_has_meaning(wj_opcode opcode);

// Lifts the block at the start of `words`, which run to the end of mapped memory, for a wave whose
// MODE register holds `mode`. Any bytes give a block: bad ones end it with a fault. Each
// instruction, a bad one too, begins with an INSTRUCTION node.
wj_block wj_lift(wj_target target, unsigned lanes, uint32_t mode, const uint32_t *words,
                 size_t word_count);
wj_block wj_lift_at_most(unsigned instructions, wj_target target, unsigned lanes, uint32_t mode,
                         const uint32_t *words, size_t word_count);
