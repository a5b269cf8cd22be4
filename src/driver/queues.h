// The ioctls that make and change queues. Running them is the GPU's job.
// Call these with the queue lock held.
#pragma once

#include "driver/handler.h"

wj_kfd_handler wj_kfd_create_queue, wj_kfd_update_queue, wj_kfd_destroy_queue;
wj_kfd_handler wj_kfd_set_cu_mask, wj_kfd_allocate_wave_barriers;

// CREATE_QUEUE's argument as of KFD 1.17.
typedef struct {
    __u64 ring_base_address, write_pointer_address, read_pointer_address, doorbell_offset;
    __u32 ring_size, gpu_id, queue_type, queue_percentage, queue_priority, queue_id;
    __u64 eop_buffer_address, eop_buffer_size, ctx_save_restore_address;
    __u32 ctx_save_restore_size, ctl_stack_size;
    __u32 sdma_engine_id, pad;
} wj_create_queue_args;
