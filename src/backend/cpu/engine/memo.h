// Units that earlier processes found worth making, so that a block has its code from the first wave
// that comes, with no interpreting or specialising.
//
// A unit's guards make it right for any waves, so long as the GPU code is that from which it was
// made. A memo therefore has a hash of all the code that was looked at. Its key only has to find a
// unit that is likely to suit: it names the version, and the launch that first wanted it.
#pragma once

#include "backend/cpu/engine/kernel.h"
#include "backend/cpu/jit/service.h"

// Checkers and random schedules add to a unit what its key does not name.
static inline bool wj_has_memos(const wj_code *code) {
    return code->tiers.mode == WJ_ENGINE_AUTO && !code->tiers.watches && !code->tiers.shuffles &&
           !(code->tiers.disabled & WJ_PASS_LLVM) && wj_service_can_recall();
}

wj_key wj_memo_key(const wj_kernel *kernel, const wj_versions *table, unsigned index);

// The unit starts at `pc`. Of its blocks, it has only the last.
bool wj_recall_unit(wj_key key, wj_code *code, uint64_t pc, wj_unit *unit);

// `source` covers the GPU code that the unit was made from.
void wj_remember_unit(wj_key key, const wj_code *code, uint64_t pc, wj_interval source,
                      const wj_request *request);
