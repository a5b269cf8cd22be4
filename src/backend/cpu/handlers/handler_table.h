// The table of step handlers for each kind of host vector.
#pragma once

#include "exec/host.h"
#include "exec/step.h"

// Indexed by WJ_HANDLER.
const wj_handler *wj_handlers(wj_simd simd);
