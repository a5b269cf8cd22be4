#include "backend/cpu/watch/address_watches.h"

#include "backend/cpu/handlers/access.h"
#include "exec/debugging.h"

void wj_match_address_watches(wj_wave *wave, const wj_step *step) {
    unsigned op = wj_step_op(step);
    unsigned access = op == WJ_OP_LOAD    ? WJ_ON_LOAD
                      : op == WJ_OP_STORE ? WJ_ON_STORE
                                          : WJ_ON_ATOMIC;
    for (unsigned i = 0; i < WJ_ADDRESS_WATCHES && wave->debugged->heeds_watches; i++) {
        const wj_address_watch *watch = &wj_debugging.watches[wave->config->gpu][i];
        if (!(watch->accesses & access))
            continue;
        wj_targets targets;
        wj_find_targets_by_lane(wave, step, &targets);
        WJ_FOR_LANES (lane, targets.global) {
            uint64_t address = wj_address_of_target(wave, step, targets.host[lane]);
            if (address < watch->address + watch->bytes && watch->address < address + targets.bytes)
                wave->debugged->causes |= 1U << i;
        }
    }
}
