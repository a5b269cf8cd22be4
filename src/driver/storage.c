#include "driver/storage.h"

#include "backend/cuda/vram.h"
#include "util/guard.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

// What this process is charged for it.
static uint64_t vram_bytes(const wj_storage *storage) {
    bool charged = storage->kfd_flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM && !storage->borrowed;
    return charged ? storage->block.size : 0;
}

static void add_shared(wj_process *process, wj_storage *storage, uint64_t share) {
    storage->share = share;
    storage->next_shared = process->shared_storage;
    process->shared_storage = storage;
}

// Storage that is only waiting to be collected has no references.
static wj_storage **find_shared(wj_process *process, uint64_t share, bool referenced) {
    wj_storage **link = &process->shared_storage;
    while (*link && ((*link)->share != share || ((*link)->references > 0) != referenced))
        link = &(*link)->next_shared;
    return link;
}

// Numbers start at 1, since an offset of 0 means none.
static wj_storage *keep(wj_process *process, wj_storage made) {
    wj_storage *storage = wj_allocate(1, sizeof *storage);
    *storage = made;
    storage->references = 1;
    storage->mmap_offset = (wj_handles_add(&process->storage, storage) + UINT64_C(1))
                           << WJ_STORAGE_SHIFT;
    return storage;
}

wj_storage *wj_storage_at(const wj_process *process, uint64_t mmap_offset) {
    return wj_handles_find(&process->storage, (mmap_offset >> WJ_STORAGE_SHIFT) - 1);
}

int wj_storage_create(wj_process *process, uint32_t gpu, uint32_t kfd_flags, uint64_t size,
                      wj_storage **storage) {
    wj_storage made = {.block.size = size, .gpu = gpu, .kfd_flags = kfd_flags};
    uint64_t cost = vram_bytes(&made);
    int error = cost ? wj_session_charge(&process->session, gpu, cost) : 0;
    if (error)
        return error;
    if (!wj_arenas_allocate(&process->arenas, size, &made.block)) {
        wj_session_refund(&process->session, gpu, cost);
        return ENOMEM;
    }
    if (cost && !(kfd_flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC) &&
        !wj_vram_adopt(made.block.host, size)) {
        wj_arenas_release(&process->arenas, &made.block);
        wj_session_refund(&process->session, gpu, cost);
        return ENOMEM;
    }
    *storage = keep(process, made);
    return 0;
}

static void let_go(wj_process *process, uint64_t share) {
    wj_session_share(&process->session, WJ_SHARE_LET_GO, &(wj_share){.id = share}, -1, NULL);
}

int wj_storage_import(wj_process *process, uint64_t share, wj_storage **storage) {
    *storage = *find_shared(process, share, true);
    if (*storage) {
        (*storage)->references++;
        return 0;
    }
    wj_share record = {.id = share};
    int arena = -1;
    int error = wj_session_share(&process->session, WJ_SHARE_HOLD, &record, -1, &arena);
    if (error)
        return error == ENOENT ? EINVAL : error;
    wj_storage made = {.gpu = record.gpu, .kfd_flags = record.kfd_flags, .borrowed = true};
    if (!wj_arenas_borrow(&process->arenas, arena, record.offset, record.size, &made.block)) {
        let_go(process, share);
        return ENOMEM;
    }
    *storage = keep(process, made);
    add_shared(process, *storage, share);
    return 0;
}

int wj_storage_import_dmabuf(wj_process *process, int dmabuf, wj_storage **storage) {
    wj_share record = {0};
    int error = wj_session_identify(&process->session, dmabuf, &record);
    return error ? error : wj_storage_import(process, record.id, storage);
}

static void destroy(wj_process *process, wj_storage *storage) {
    wj_vram_release(storage->block.host);
    wj_arenas_release(&process->arenas, &storage->block);
    free(storage);
}

static void destroy_shared(wj_process *process, wj_storage **link) {
    wj_storage *storage = *link;
    if (storage) {
        *link = storage->next_shared;
        destroy(process, storage);
    }
}

// A block that was shared may be used again only when the daemon says that nobody holds it.
static void collect(wj_process *process) {
    wj_share record = {0};
    while (wj_session_share(&process->session, WJ_SHARE_COLLECT, &record, -1, NULL) == 0)
        destroy_shared(process, find_shared(process, record.id, false));
}

void wj_storage_release(wj_process *process, wj_storage *storage) {
    if (storage->references > 1) {
        storage->references--;
        return;
    }
    wj_handles_remove(&process->storage, (storage->mmap_offset >> WJ_STORAGE_SHIFT) - 1);
    uint64_t share = storage->share;
    if (share)
        let_go(process, share);
    wj_session_refund(&process->session, storage->gpu, vram_bytes(storage));
    if (!share)
        destroy(process, storage);
    else if (storage->borrowed)
        destroy_shared(process, find_shared(process, share, true));
    else
        storage->references = 0;
    if (share && *find_shared(process, share, false))
        collect(process);
}

// A kernel that holds it may have to lease host memory before it can end, which takes the lock.
bool wj_storage_keep_at_home(wj_process *process, wj_storage *storage) {
    if (storage->share || !wj_vram_is_adopted(storage->block.host))
        return true;
    storage->references++;
    wj_unlock_memory();
    wj_vram_keep_at_home(storage->block.host);
    wj_lock_memory();
    bool remains = storage->references > 1;
    wj_storage_release(process, storage);
    return remains;
}

int wj_storage_share(wj_process *process, wj_storage *storage) {
    if (!wj_storage_keep_at_home(process, storage))
        return EINVAL;
    if (storage->share)
        return 0;
    wj_share record = {.offset = storage->block.offset,
                       .size = storage->block.size,
                       .vram_bytes = vram_bytes(storage),
                       .gpu = storage->gpu,
                       .kfd_flags = storage->kfd_flags};
    wj_guard_pin();
    int error =
        wj_session_share(&process->session, WJ_SHARE_OFFER, &record, *storage->block.fd, NULL);
    wj_guard_unpin();
    if (!error)
        add_shared(process, storage, record.id);
    return error;
}

int wj_storage_export_dmabuf(wj_process *process, wj_storage *storage, uint32_t flags,
                             int *dmabuf) {
    int error = wj_storage_share(process, storage);
    if (!error)
        error = wj_session_share(&process->session, WJ_SHARE_EXPORT,
                                 &(wj_share){.id = storage->share}, -1, dmabuf);
    if (!error && !(flags & O_CLOEXEC))
        fcntl(*dmabuf, F_SETFD, 0);
    return error;
}
