// Buffers: VRAM, GTT and pinned host memory, and their mappings for the GPUs and the program.
// Call these with the memory lock held.
#pragma once

#include "driver/handler.h"

wj_kfd_handler wj_kfd_allocate_memory, wj_kfd_free_memory, wj_kfd_map_memory, wj_kfd_unmap_memory;

// Keeps a buffer of at least `size` bytes for ever, and returns its bytes, or NULL.
void *wj_buffer_keep(wj_process *process, uint64_t handle, uint64_t size);
// For a buffer that is about to be reached by another way, which the checkers are told. NULL for
// pinned host memory, and for a handle that names nothing.
wj_storage *wj_buffer_expose(wj_process *process, uint64_t handle);
// Makes a buffer at a GPU address, or 0. It takes over the caller's reference, even if it fails.
int wj_buffer_adopt(wj_process *process, wj_storage *storage, uint64_t address, __u64 *handle);
