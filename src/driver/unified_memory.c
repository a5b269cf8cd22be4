#include "driver/unified_memory.h"

#include "backend/cuda/card.h"
#include "driver/svm.h"
#include "util/log.h"

#include <errno.h>

// A lease keeps within one of these, which bounds the search for its ends.
#define WINDOW_BYTES (UINT64_C(1) << 30)

static bool all_retry_faults(const wj_machine *machine) {
    bool all = true;
    for (uint32_t i = 0; i < machine->count; i++)
        all &= wj_facts[machine->devices[i].target].retries_faults;
    return all;
}

void wj_set_xnack(wj_process *process, bool is_on) {
    process->has_xnack = is_on;
    wj_card_note_xnack(is_on);
}

int wj_kfd_set_xnack_mode(wj_process *process, void *argument) {
    struct kfd_ioctl_set_xnack_mode_args *args = argument;
    int error = 0;
    pthread_mutex_lock(&process->queue_lock);
    if (args->xnack_enabled < 0)
        args->xnack_enabled = process->has_xnack;
    else if (process->queues.count)
        error = EBUSY;
    else if (args->xnack_enabled && !all_retry_faults(&process->session.machine))
        error = EPERM;
    else
        wj_set_xnack(process, args->xnack_enabled);
    if (!wj_feature_allows(process->needs_xnack, process->has_xnack))
        wj_log("%s is built for xnack%c, but HSA_XNACK or --gpu asks for the opposite",
               program_invocation_short_name, process->has_xnack ? '-' : '+');
    pthread_mutex_unlock(&process->queue_lock);
    return error;
}

bool wj_unified_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region) {
    if (address >= WJ_ADDRESS_LIMIT)
        return false;
    uint64_t base = address & -WINDOW_BYTES;
    *region = (wj_region){base, WINDOW_BYTES, wj_user_pointer(base), true, true};
    for (uint32_t i = 0; i < process->session.machine.count; i++)
        if (!wj_address_map_keep_out(process->gpus[i].memory, address, region))
            return false;
    return wj_arenas_keep_out(&process->arenas, address, region) &&
           wj_svm_restrict(process, gpu, address, region) && wj_host_narrow_gently(region, address);
}
