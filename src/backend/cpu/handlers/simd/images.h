// Accesses to images.
#pragma once

#include "backend/cpu/handlers/simd/vector.h"
#include "check/targets.h"

// Runs a LOAD, STORE or ATOMIC step. With `targets`, it only says where the lanes would go.
const wj_step *WJ_FOR_THIS_SIMD(wj_access_image)(wj_wave *wave, const wj_step *step,
                                                 wj_targets *targets);
