#include "gpu/admission.h"

#include "gpu/fault.h"
#include "gpu/scratch.h"
#include "util/util.h"

#include <inttypes.h>

enum { LARGEST_WORKGROUP = 1024 };

// Hardware would give such a kernel what the packet says, and it would compute nonsense.
static bool sizes_suffice(wj_queue *queue, const wj_launch *launch, const wj_kernel_needs *needs) {
    bool lacks_lds = wj_round_up(launch->lds_bytes, needs->lds_granule) < needs->lds_bytes;
    if (!lacks_lds && wj_round_up(launch->private_bytes, sizeof(uint32_t)) >= needs->private_bytes)
        return true;
    wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_LDS_SIZE,
                         "its packet gives it %" PRIu32 " bytes of %s, and it needs %" PRIu32,
                         lacks_lds ? launch->lds_bytes : launch->private_bytes,
                         lacks_lds ? "LDS" : "private memory",
                         lacks_lds ? needs->lds_bytes : needs->private_bytes);
    return false;
}

uint32_t wj_admit(wj_queue *queue, const wj_launch *launch) {
    const wj_gpu_config *gpu = &queue->gpu->config;
    uint64_t items = (uint64_t)launch->workgroup[0] * launch->workgroup[1] * launch->workgroup[2];
    wj_backend *last = queue->gpu->backends[queue->gpu->backend_count - 1];
    wj_kernel_needs needs;
    const char *problem;
    if (items == 0 || items > LARGEST_WORKGROUP) {
        wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_WORKGROUP_SIZE,
                             "a workgroup must have from 1 to 1024 work-items");
        return 0;
    }
    if ((problem = last->measure(last, launch, &needs))) {
        wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_CODE, "%s", problem);
        return 0;
    }
    if (launch->lds_bytes > gpu->lds_bytes) {
        wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_LDS_SIZE,
                             "it asks for more LDS than a compute unit has");
        return 0;
    }
    if (!sizes_suffice(queue, launch, &needs))
        return 0;
    uint32_t waves = (uint32_t)(wj_round_up(items, needs.lanes) / needs.lanes);
    uint32_t slots =
        needs.units * gpu->simds_per_unit * WJ_MIN(gpu->waves_per_simd, needs.waves_per_simd);
    if (waves > slots) {
        wj_report_bad_launch(queue, launch, WJ_QUEUE_OUT_OF_REGISTERS,
                             "a workgroup has %" PRIu32 " waves, and with %" PRIu32
                             " vector registers each there is room for %" PRIu32,
                             waves, needs.vgprs, slots);
        return 0;
    }
    if (!wj_scratch_secure(queue, launch, needs.lanes, waves))
        return 0;
    uint64_t together = slots / waves,
             lds_bytes = wj_round_up(launch->lds_bytes, needs.lds_granule);
    if (lds_bytes)
        together = WJ_MIN(together, WJ_MAX(needs.units * gpu->lds_bytes / lds_bytes, 1));
    return (uint32_t)(wj_round_up(gpu->compute_units, needs.units) / needs.units * together);
}
