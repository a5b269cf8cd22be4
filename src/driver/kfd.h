// The KFD ioctls that have a file of their own. Each takes its kfd_ioctl_*_args, and returns 0 or
// an errno value.
#pragma once

#include "driver/process.h"

typedef int wj_kfd_handler(wj_process *process, void *argument);

// memory.c and svm.c. Call these with the memory lock held.
wj_kfd_handler wj_kfd_allocate_memory, wj_kfd_free_memory, wj_kfd_map_memory, wj_kfd_unmap_memory;
wj_kfd_handler wj_kfd_svm;
// Keeps a buffer of at least `size` bytes for ever, and returns its bytes, or NULL.
void *wj_buffer_keep(wj_process *process, uint64_t handle, uint64_t size);
// For a buffer that is about to be reached by another way, which the checkers are told. NULL for
// pinned host memory, and for a handle that names nothing.
wj_storage *wj_buffer_expose(wj_process *process, uint64_t handle);
// Makes a buffer at a GPU address, or 0. It takes over the caller's reference, even if it fails.
int wj_buffer_adopt(wj_process *process, wj_storage *storage, uint64_t address, __u64 *handle);
void wj_svm_forget(wj_process *process, uint64_t address, uint64_t size);
// Finds what a GPU may reach at an address.
bool wj_svm_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region);
// Counts host memory as pinned. WJ_HOST_MEMORY takes the refund.
int wj_charge_host_memory(wj_process *process, uint64_t bytes);

// ipc.c. Call these with the memory lock held.
wj_kfd_handler wj_kfd_export_handle, wj_kfd_import_handle;
wj_kfd_handler wj_kfd_export_dmabuf, wj_kfd_import_dmabuf, wj_kfd_get_dmabuf_info;

// Their arguments, where Linux 6.1's header lacks them.
typedef struct {
    __u64 handle;
    __u32 flags;
    __s32 dmabuf;
} wj_export_dmabuf_args;

typedef struct {
    __u64 handle;
    __u32 share_handle[4];
    __u32 gpu_id;
    __u32 flags;
} wj_export_handle_args;

typedef struct {
    __u64 handle;
    __u64 address;
    __u64 mmap_offset;
    __u32 share_handle[4];
    __u32 gpu_id;
    __u32 flags;
} wj_import_handle_args;

// queues.c. Call these with the queue lock held.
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
