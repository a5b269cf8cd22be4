// How a finding names the wave that made an access.
#pragma once

#include "backend/cpu/engine/kernel.h"
#include "check/findings.h"

static inline wj_side wj_side_of(const wj_wave *wave, uint64_t pc, const char *action, int lane) {
    return (wj_side){&wave->kernel->info.code,
                     pc,
                     action,
                     wave->place->index,
                     (int)wave->scalars[WJ_SREG_WAVE_INDEX],
                     lane,
                     &wave->calls};
}

static inline const char *wj_action_of(const wj_step *step) {
    unsigned op = wj_step_op(step);
    return op == WJ_OP_LOAD ? "read" : op == WJ_OP_STORE ? "write" : "atomic update";
}
