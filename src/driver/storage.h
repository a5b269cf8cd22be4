// The bytes of VRAM and GTT, which KFD buffers and GEM handles refer to, in this process or in
// several. Call these with the memory lock held. Those that return int give 0 or an errno value.
#pragma once

#include "driver/process.h"
#include "protocol/share.h"

// An mmap offset is a storage's number, shifted by this. So none is larger.
enum { WJ_STORAGE_SHIFT = 40 };

struct wj_storage {
    wj_arena_block block;
    uint32_t gpu;
    uint32_t kfd_flags;
    uint64_t mmap_offset;
    uint64_t share; // Its id with the daemon, or 0 while no other process can know of it.
    uint32_t references;
    bool borrowed; // From another process's arena.
    uint32_t gem_handles[WJ_MAX_GPUS];
    wj_storage *next_shared;
};

// These give the caller a reference.
int wj_storage_create(wj_process *process, uint32_t gpu, uint32_t kfd_flags, uint64_t size,
                      wj_storage **storage);
int wj_storage_import(wj_process *process, uint64_t share, wj_storage **storage);
int wj_storage_import_dmabuf(wj_process *process, int dmabuf, wj_storage **storage);

void wj_storage_release(wj_process *process, wj_storage *storage);

// NULL for an mmap offset that lies in none.
wj_storage *wj_storage_at(const wj_process *process, uint64_t mmap_offset);

// Makes sure that it has a share id.
int wj_storage_share(wj_process *process, wj_storage *storage);
// `flags` may hold O_CLOEXEC.
int wj_storage_export_dmabuf(wj_process *process, wj_storage *storage, uint32_t flags, int *dmabuf);

// For memory that the host or another process is to map, when a card may have it. It drops the lock
// meanwhile, and says false if another thread has then freed the storage.
bool wj_storage_keep_at_home(wj_process *process, wj_storage *storage);
