// Pinned host memory: the program's pages, at whatever GPU address the runtime chose. Call these
// with the memory lock held.
#pragma once

#include "driver/process.h"

typedef struct wj_userptr wj_userptr;

// Returns NULL unless every page is writable, as Linux asks.
wj_userptr *wj_userptr_create(wj_process *process, wj_region region);
void wj_userptr_destroy(wj_process *process, wj_userptr *pin);
void wj_userptr_set_mapped(wj_process *process, wj_userptr *pin, uint32_t gpu, bool mapped);

// Finds what a GPU may reach at an address, among the pins that are leased to it.
bool wj_userptr_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region);

// Takes every pin with a page in this range of the host's from the GPUs, for good.
void wj_userptr_forget(wj_process *process, uint64_t address, uint64_t size);
