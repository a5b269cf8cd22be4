// The ioctls that make and change queues. Running them is the GPU's job.
#include "base/log.h"
#include "driver/kfd.h"

#include <errno.h>

enum { DOORBELL_BYTES = 8, DOORBELLS_PER_PAGE = 1024, MOST_QUEUES = 1024 };

static bool choose_kind(uint32_t type, wj_queue_kind *kind) {
    switch (type) {
    case KFD_IOC_QUEUE_TYPE_COMPUTE_AQL: *kind = WJ_QUEUE_AQL; return true;
    case KFD_IOC_QUEUE_TYPE_SDMA:
    case KFD_IOC_QUEUE_TYPE_SDMA_XGMI: *kind = WJ_QUEUE_SDMA; return true;
    case KFD_IOC_QUEUE_TYPE_COMPUTE: *kind = WJ_QUEUE_PM4; return true;
    default: wj_log("queues of type %u are not supported", type); return false;
    }
}

int wj_kfd_create_queue(wj_process *process, void *argument) {
    struct kfd_ioctl_create_queue_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    wj_queue_config config = {.ring = args->ring_base_address,
                              .ring_bytes = args->ring_size,
                              .read_pointer = args->read_pointer_address,
                              .write_pointer = args->write_pointer_address};
    if (gpu < 0 || !choose_kind(args->queue_type, &config.kind))
        return EINVAL;
    if (!wj_session_alive(&process->session))
        return ENODEV;
    if (process->queues.count == MOST_QUEUES) {
        wj_log("a process may have at most %d queues", MOST_QUEUES);
        return ENOMEM;
    }
    wj_queue *queue = wj_queue_create(process->gpus[gpu].hardware, &config);
    if (!queue)
        return EINVAL;
    args->queue_id = wj_handles_add(&process->queues, queue);
    // Doorbells are never read, so queues may share one.
    args->doorbell_offset =
        WJ_DOORBELL_OFFSET + (uint64_t)(args->queue_id % DOORBELLS_PER_PAGE) * DOORBELL_BYTES;
    return 0;
}

int wj_kfd_update_queue(wj_process *process, void *argument) {
    const struct kfd_ioctl_update_queue_args *args = argument;
    wj_queue *queue = wj_handles_find(&process->queues, args->queue_id);
    // Bits above the percentage choose a chiplet.
    bool active = (args->queue_percentage & 0xff) && args->ring_base_address && args->ring_size;
    return queue && wj_queue_update(queue, args->ring_base_address, args->ring_size, active)
               ? 0
               : EINVAL;
}

int wj_kfd_destroy_queue(wj_process *process, void *argument) {
    const struct kfd_ioctl_destroy_queue_args *args = argument;
    wj_queue *queue = wj_handles_remove(&process->queues, args->queue_id);
    if (!queue)
        return EINVAL;
    wj_queue_destroy(queue);
    return 0;
}

// A mask affects only timing, which is not modelled.
int wj_kfd_set_cu_mask(wj_process *process, void *argument) {
    const struct kfd_ioctl_set_cu_mask_args *args = argument;
    bool valid = args->num_cu_mask && args->num_cu_mask % 32 == 0;
    return valid && wj_handles_find(&process->queues, args->queue_id) ? 0 : EINVAL;
}

// Each kernel has wave barriers of its own, so there is nothing to share out.
int wj_kfd_allocate_wave_barriers(wj_process *process, void *argument) {
    struct kfd_ioctl_alloc_queue_gws_args *args = argument;
    args->first_gws = 0;
    return wj_handles_find(&process->queues, args->queue_id) ? 0 : EINVAL;
}
