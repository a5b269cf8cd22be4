#include "backend/cpu/watch/atomics.h"

#include "backend/cpu/engine/sides.h"
#include "backend/cpu/handlers/access.h"
#include "check/init/host_writes.h"

#include <inttypes.h>

void wj_check_atomic(wj_wave *wave, const wj_step *step) {
    if (step->access.atomic < WJ_ATOMIC_FADD || step->access.space == WJ_SPACE_LDS ||
        wave->kernel->facts->fine_grained_float_atomics)
        return;
    wj_targets targets;
    wj_find_targets_by_lane(wave, step, &targets);
    WJ_FOR_LANES (lane, wj_distinct_lanes(&targets, targets.global)) {
        if (!wj_is_fine_grained(wave->config->memory, targets.host[lane]))
            continue;
        wj_side side = wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), (int)lane);
        wj_finding finding = {.kind = WJ_FINDING_UNSUPPORTED_ATOMIC,
                              .address =
                                  wj_gpu_address_of(wave->config->memory, targets.host[lane]),
                              .is_global = true,
                              .sides = &side,
                              .side_count = 1};
        if (!wj_is_repeat(&finding))
            wj_report(&finding,
                      "address 0x%" PRIx64 " is in fine-grained memory, where a %s may lose a "
                      "float atomic",
                      finding.address, wj_target_name(wave->config->target));
        return;
    }
}
