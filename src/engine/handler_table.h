// The table of step handlers for each kind of host vector.
#pragma once

#include "engine/host.h"
#include "engine/step.h"

// Indexed by WJ_HANDLER.
const wj_handler *wj_handlers(wj_simd simd);
