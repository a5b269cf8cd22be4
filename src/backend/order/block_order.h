// Sorts a function's blocks into the order that program_order.h states.
#pragma once

#include "backend/order/outline.h"

// Gives the blocks' numbers, which the caller frees.
unsigned *wj_sort_outline(const wj_outline *function);
