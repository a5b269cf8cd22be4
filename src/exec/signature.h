// Which handler runs an IR node, and the form in which it takes each argument.
#pragma once

#include "exec/step.h"

static inline bool wj_in_rows(const wj_node *node) {
    return !node->uniform && node->dwords != 0;
}

// Whether argument `index` must be in rows, even if it is uniform.
bool wj_takes_rows(const wj_block *block, const wj_node *node, unsigned index);

// Whether it is an integer or float operation that has handlers of its own.
bool wj_is_arithmetic(const wj_node *node);

// A step for the node, with every operand absent, all lanes written and no handler yet.
wj_step wj_step_for(const wj_block *block, const wj_node *node);

// The handler that starts the step. That is `id`, unless the rounding mode has to be set first.
unsigned wj_first_handler(const wj_step *step);

wj_step wj_plain_step(unsigned op, wj_operands operands, unsigned dwords);
