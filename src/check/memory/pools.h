// Frameworks carve their arrays from pools of their own, within which the checks see nothing.
#pragma once

#include "check/host_stack.h"

#include <stdint.h>

// Tells the supervisor if an allocation is one of theirs.
void wj_note_pool(const wj_host_stack *stack, uint64_t size);
