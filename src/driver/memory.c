#include "driver/memory.h"

#include "backend/cuda/vram.h"
#include "check/allocations.h"
#include "driver/driver.h"
#include "driver/storage.h"
#include "driver/svm.h"
#include "driver/userptr.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    VRAM = KFD_IOC_ALLOC_MEM_FLAGS_VRAM,
    USERPTR = KFD_IOC_ALLOC_MEM_FLAGS_USERPTR,
    // Doorbells and HDP flush registers are written and never read, so plain memory serves.
    KINDS = VRAM | USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_GTT | KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL |
            KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP,
};

typedef struct {
    wj_region region;
    wj_storage *storage; // It has one of these two.
    wj_userptr *pin;
    uint32_t mapped; // A bit for each GPU.
    bool takes_host_memory;
    bool kept;
} buffer;

// Handles start at 1, since 0 means none.
static buffer *find_buffer(wj_process *process, uint64_t handle) {
    return wj_handles_find(&process->buffers, handle - 1);
}

wj_storage *wj_buffer_expose(wj_process *process, uint64_t handle) {
    const buffer *subject = find_buffer(process, handle);
    if (subject)
        wj_allocations_shared(subject->region.base, subject->region.size);
    return subject ? subject->storage : NULL;
}

static bool is_writable(uint32_t flags) {
    return flags & (1U << 31); // The header's _WRITABLE overflows int.
}

static bool is_fine_grained(uint32_t flags) {
    return flags & (KFD_IOC_ALLOC_MEM_FLAGS_COHERENT | KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED);
}

static bool is_valid_place(uint64_t address, uint64_t size) {
    return address % WJ_PAGE_BYTES == 0 && address <= WJ_ADDRESS_LIMIT - size;
}

static uint64_t add_buffer(wj_process *process, buffer made) {
    // libc frees large blocks without passing through the shim, which leaves stale ranges.
    if (made.region.base)
        wj_svm_forget(process, made.region.base, made.region.size);
    buffer *added = wj_allocate(1, sizeof *added);
    *added = made;
    return wj_handles_add(&process->buffers, added) + 1;
}

int wj_buffer_adopt(wj_process *process, wj_storage *storage, uint64_t address, __u64 *handle) {
    const wj_arena_block *block = &storage->block;
    if (!is_valid_place(address, block->size)) {
        wj_storage_release(process, storage);
        return EINVAL;
    }
    wj_region region = {address, block->size, block->host, is_writable(storage->kfd_flags),
                        is_fine_grained(storage->kfd_flags)};
    *handle = add_buffer(process, (buffer){.region = region, .storage = storage});
    return 0;
}

static int pin_host_memory(wj_process *process, struct kfd_ioctl_alloc_memory_of_gpu_args *args,
                           uint64_t size) {
    wj_region region = {args->va_addr, size, wj_user_pointer(args->mmap_offset),
                        is_writable(args->flags), is_fine_grained(args->flags)};
    wj_userptr *pin = wj_userptr_create(process, region);
    if (!pin)
        return EFAULT;
    args->handle = add_buffer(process, (buffer){.region = region, .pin = pin});
    args->mmap_offset = 0;
    return 0;
}

static int create_buffer(wj_process *process, struct kfd_ioctl_alloc_memory_of_gpu_args *args,
                         uint32_t gpu, uint64_t size) {
    if (args->flags & USERPTR)
        return pin_host_memory(process, args, size);
    wj_storage *storage = NULL;
    int error = wj_storage_create(process, gpu, args->flags, size, &storage);
    if (error)
        return error;
    args->mmap_offset = storage->mmap_offset;
    return wj_buffer_adopt(process, storage, args->va_addr, &args->handle);
}

int wj_kfd_allocate_memory(wj_process *process, void *argument) {
    struct kfd_ioctl_alloc_memory_of_gpu_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    if (gpu < 0 || !args->size || !(args->flags & KINDS))
        return EINVAL;
    if (args->size > UINT64_C(1) << WJ_STORAGE_SHIFT)
        return ENOMEM;
    if (!is_valid_place(args->va_addr, args->size))
        return EINVAL;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM) {
        wj_log("queue memory that is mapped twice is not supported");
        return EINVAL;
    }
    if (!wj_session_alive(&process->session))
        return ENODEV;
    uint64_t size = wj_round_up(args->size, WJ_PAGE_BYTES);
    if (!(args->flags & (USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_GTT)))
        return create_buffer(process, args, (uint32_t)gpu, size);
    int error = wj_charge_host_memory(process, size);
    if (error)
        return error;
    if ((error = create_buffer(process, args, (uint32_t)gpu, size)))
        wj_session_refund(&process->session, WJ_HOST_MEMORY, size);
    else
        find_buffer(process, args->handle)->takes_host_memory = true;
    return error;
}

static void set_mapped(wj_process *process, buffer *subject, uint32_t gpu, bool mapped) {
    if ((subject->mapped >> gpu & 1) == mapped)
        return;
    subject->mapped ^= 1U << gpu;
    if (subject->pin)
        wj_userptr_set_mapped(process, subject->pin, gpu, mapped);
    else if (mapped)
        wj_address_map_insert(process->gpus[gpu].memory, subject->region);
    else
        wj_address_map_remove(process->gpus[gpu].memory, subject->region.base,
                              subject->region.size);
}

int wj_kfd_free_memory(wj_process *process, void *argument) {
    const struct kfd_ioctl_free_memory_of_gpu_args *args = argument;
    buffer *subject = find_buffer(process, args->handle);
    if (!subject)
        return EINVAL;
    if (subject->kept)
        return EPERM;
    for (uint32_t gpu = 0; gpu < WJ_MAX_GPUS; gpu++)
        set_mapped(process, subject, gpu, false);
    wj_blocks_unmapped(subject->region.base, subject->region.size);
    if (subject->storage)
        wj_storage_release(process, subject->storage);
    else
        wj_userptr_destroy(process, subject->pin);
    if (subject->takes_host_memory)
        wj_session_refund(&process->session, WJ_HOST_MEMORY, subject->region.size);
    free(wj_handles_remove(&process->buffers, args->handle - 1));
    return 0;
}

// MAP and UNMAP have the same arguments.
static int change_mappings(wj_process *process, struct kfd_ioctl_map_memory_to_gpu_args *args,
                           bool mapped) {
    buffer *subject = find_buffer(process, args->handle);
    const uint32_t *ids = wj_user_pointer(args->device_ids_array_ptr);
    if (!subject || !subject->region.base || !ids || !args->n_devices)
        return EINVAL;
    for (; args->n_success < args->n_devices; args->n_success++) {
        int gpu = wj_process_find_gpu(process, ids[args->n_success]);
        if (gpu < 0)
            return EINVAL;
        set_mapped(process, subject, (uint32_t)gpu, mapped);
    }
    return 0;
}

int wj_kfd_map_memory(wj_process *process, void *argument) {
    return change_mappings(process, argument, true);
}

int wj_kfd_unmap_memory(wj_process *process, void *argument) {
    return change_mappings(process, argument, false);
}

void *wj_buffer_keep(wj_process *process, uint64_t handle, uint64_t size) {
    buffer *subject = find_buffer(process, handle);
    if (!subject || subject->region.size < size)
        return NULL;
    subject->kept = true;
    wj_vram_keep_at_home(subject->region.host);
    return subject->region.host;
}

// Turns an mmap offset into a place in an arena.
static bool locate(uint64_t offset, uint64_t size, int protection, const int **fd,
                   uint64_t *arena_offset) {
    wj_process *process = wj_process_peek();
    if (!process)
        return false;
    uint64_t within = offset & wj_low_bits(WJ_STORAGE_SHIFT);
    wj_lock_memory();
    wj_storage *subject = wj_storage_at(process, offset);
    bool found = subject && size <= subject->block.size && within <= subject->block.size - size;
    if (found && protection != PROT_NONE)
        found = wj_storage_keep_at_home(process, subject);
    if (found) {
        *fd = subject->block.fd;
        *arena_offset = subject->block.offset + within;
    }
    wj_unlock_memory();
    return found;
}

void *wj_driver_mmap(void *address, size_t size, int protection, int flags, uint64_t offset) {
    if (offset >= WJ_DOORBELL_OFFSET)
        return wj_gpu_map_doorbells(address, size, protection, flags);
    const int *fd = NULL;
    if (!locate(offset, size, protection, &fd, &offset)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    wj_guard_pin();
    void *mapping = mmap(address, size, protection, flags, *fd, (off_t)offset);
    wj_guard_unpin();
    if (mapping != MAP_FAILED)
        madvise(mapping, size, MADV_DONTDUMP);
    return mapping;
}
