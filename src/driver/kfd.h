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
uint64_t wj_buffer_offset(uint64_t handle);
void wj_svm_forget(wj_process *process, uint64_t address, uint64_t size);
// Whether a range of whole pages is mapped in this process.
bool wj_is_host_memory(uint64_t address, uint64_t size);

// queues.c. Call these with the queue lock held.
wj_kfd_handler wj_kfd_create_queue, wj_kfd_update_queue, wj_kfd_destroy_queue;
wj_kfd_handler wj_kfd_set_cu_mask, wj_kfd_allocate_wave_barriers;
