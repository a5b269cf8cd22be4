#include "driver/queues.h"

#include "driver/debuggee.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <stdlib.h>

enum { DOORBELL_BYTES = 8, DOORBELLS_PER_PAGE = 1024, MOST_QUEUES = 1024 };
enum { TYPE_SDMA_BY_ENGINE = 4, NO_ENGINE = -1 };

typedef struct {
    wj_queue *hardware;
    int gpu;
    int sdma_engine; // Those for PCIe are numbered first, and then those for XGMI.
} queue_record;

static wj_queue *find_queue(const wj_process *process, uint32_t id) {
    const queue_record *record = wj_handles_find(&process->queues, id);
    return record ? record->hardware : NULL;
}

// Bits above the percentage choose a chiplet.
static uint32_t percentage(uint32_t field) {
    return field & 0xff;
}

static bool is_valid_share(uint32_t percentage_field, uint32_t priority) {
    return percentage(percentage_field) <= KFD_MAX_QUEUE_PERCENTAGE &&
           priority <= KFD_MAX_QUEUE_PRIORITY;
}

static bool choose_kind(uint32_t type, wj_queue_kind *kind) {
    switch (type) {
    case KFD_IOC_QUEUE_TYPE_COMPUTE_AQL: *kind = WJ_QUEUE_AQL; return true;
    case KFD_IOC_QUEUE_TYPE_SDMA:
    case TYPE_SDMA_BY_ENGINE:
    case KFD_IOC_QUEUE_TYPE_SDMA_XGMI: *kind = WJ_QUEUE_SDMA; return true;
    case KFD_IOC_QUEUE_TYPE_COMPUTE: *kind = WJ_QUEUE_PM4; return true;
    default: wj_log("queues of type %u are not supported", type); return false;
    }
}

static uint32_t count_queues(const wj_process *process, int gpu, int engine) {
    uint32_t count = 0;
    for (uint32_t id = 0; id < process->queues.limit; id++) {
        const queue_record *record = wj_handles_find(&process->queues, id);
        count += record && record->gpu == gpu && record->sdma_engine == engine;
    }
    return count;
}

// SDMA queues are never oversubscribed: an engine has only so many. Linux fills the engines in
// turn, and counts the queues of all processes. Here each process is counted alone.
static int choose_engine(const wj_process *process, const wj_create_queue_args *args,
                         queue_record *record) {
    const wj_device *device = process->gpus[record->gpu].device;
    uint32_t first = 0, end = device->sdma_engines + device->sdma_xgmi_engines;
    if (args->queue_type == KFD_IOC_QUEUE_TYPE_SDMA) {
        end = device->sdma_engines;
    } else if (args->queue_type == KFD_IOC_QUEUE_TYPE_SDMA_XGMI) {
        first = device->sdma_engines;
    } else if (args->sdma_engine_id < end) {
        first = args->sdma_engine_id;
        end = first + 1;
    } else {
        wj_log("GPU %d has no SDMA engine %u: it has %u", record->gpu, args->sdma_engine_id, end);
        return EINVAL;
    }
    uint32_t fewest = device->sdma_queues_per_engine;
    for (uint32_t engine = first; engine < end; engine++) {
        uint32_t count = count_queues(process, record->gpu, (int)engine);
        if (count < fewest) {
            fewest = count;
            record->sdma_engine = (int)engine;
        }
    }
    if (record->sdma_engine != NO_ENGINE)
        return 0;
    wj_log("GPU %d has no free SDMA queue on the engines that were asked for", record->gpu);
    return ENOMEM;
}

int wj_kfd_create_queue(wj_process *process, void *argument) {
    wj_create_queue_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    wj_queue_config config = {.ring = args->ring_base_address,
                              .ring_bytes = args->ring_size,
                              .read_pointer = args->read_pointer_address,
                              .write_pointer = args->write_pointer_address,
                              .save_area = args->ctx_save_restore_address,
                              .save_area_bytes = args->ctx_save_restore_size,
                              .control_stack_bytes = args->ctl_stack_size,
                              .raises_exceptions = wj_runtime_takes_exceptions(),
                              .type = args->queue_type};
    if (gpu < 0 || !is_valid_share(args->queue_percentage, args->queue_priority) ||
        !choose_kind(args->queue_type, &config.kind))
        return EINVAL;
    if (!wj_session_alive(&process->session))
        return ENODEV;
    if (process->queues.count == MOST_QUEUES) {
        wj_log("a process may have at most %d queues", MOST_QUEUES);
        return ENOMEM;
    }
    queue_record made = {.gpu = gpu, .sdma_engine = NO_ENGINE};
    int error = config.kind == WJ_QUEUE_SDMA ? choose_engine(process, args, &made) : 0;
    if (error)
        return error;
    queue_record *record = wj_allocate(1, sizeof *record);
    *record = made;
    config.id = wj_handles_add(&process->queues, record);
    record->hardware = wj_queue_create(process->gpus[gpu].hardware, &config);
    if (!record->hardware) {
        free(wj_handles_remove(&process->queues, config.id));
        return EINVAL;
    }
    args->queue_id = config.id;
    // Doorbells are never read, so queues may share one.
    args->doorbell_offset =
        WJ_DOORBELL_OFFSET + (uint64_t)(args->queue_id % DOORBELLS_PER_PAGE) * DOORBELL_BYTES;
    return 0;
}

int wj_kfd_update_queue(wj_process *process, void *argument) {
    const struct kfd_ioctl_update_queue_args *args = argument;
    wj_queue *queue = find_queue(process, args->queue_id);
    if (!queue || !is_valid_share(args->queue_percentage, args->queue_priority))
        return EINVAL;
    bool active = percentage(args->queue_percentage) && args->ring_base_address && args->ring_size;
    return wj_queue_update(queue, args->ring_base_address, args->ring_size, active) ? 0 : EINVAL;
}

int wj_kfd_destroy_queue(wj_process *process, void *argument) {
    const struct kfd_ioctl_destroy_queue_args *args = argument;
    queue_record *record = wj_handles_remove(&process->queues, args->queue_id);
    if (!record)
        return EINVAL;
    wj_queue_destroy(record->hardware);
    free(record);
    return 0;
}

// A mask affects only timing, which is not modelled.
int wj_kfd_set_cu_mask(wj_process *process, void *argument) {
    const struct kfd_ioctl_set_cu_mask_args *args = argument;
    bool valid = args->num_cu_mask && args->num_cu_mask % 32 == 0;
    return valid && find_queue(process, args->queue_id) ? 0 : EINVAL;
}

// Each kernel has wave barriers of its own, so there is nothing to share out.
int wj_kfd_allocate_wave_barriers(wj_process *process, void *argument) {
    struct kfd_ioctl_alloc_queue_gws_args *args = argument;
    args->first_gws = 0;
    return find_queue(process, args->queue_id) ? 0 : EINVAL;
}
