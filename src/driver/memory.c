// Buffers: VRAM, GTT and pinned host memory, and their mappings for the GPUs and the program.
#include "base/log.h"
#include "base/util.h"
#include "driver/driver.h"
#include "driver/kfd.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

// A buffer's mmap offset is its handle, shifted by this. So no buffer is larger.
enum { HANDLE_SHIFT = 40 };

enum {
    VRAM = KFD_IOC_ALLOC_MEM_FLAGS_VRAM,
    USERPTR = KFD_IOC_ALLOC_MEM_FLAGS_USERPTR,
    // Doorbells and HDP flush registers are written and never read, so plain memory serves.
    KINDS = VRAM | USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_GTT | KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL |
            KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP,
};

typedef struct {
    wj_region region;
    wj_block block; // Unused for USERPTR.
    uint32_t flags;
    uint32_t gpu;
    uint32_t mapped; // A bit for each GPU.
    bool kept;
} buffer;

// Handles start at 1, since 0 means none.
static buffer *find_buffer(wj_process *process, uint64_t handle) {
    return wj_handles_find(&process->buffers, handle - 1);
}

uint64_t wj_buffer_offset(uint64_t handle) {
    return handle << HANDLE_SHIFT;
}

bool wj_is_host_memory(uint64_t address, uint64_t size) {
    return msync(wj_user_pointer(address), size, MS_ASYNC) == 0;
}

static int back_with_block(wj_process *process, buffer *made) {
    uint64_t size = made->region.size;
    int error = made->flags & VRAM ? wj_session_charge(&process->session, made->gpu, size) : 0;
    if (error)
        return error;
    if (!wj_arenas_allocate(&process->arenas, size, &made->block)) {
        if (made->flags & VRAM)
            wj_session_refund(&process->session, made->gpu, size);
        return ENOMEM;
    }
    made->region.host = made->block.host;
    return 0;
}

static int back_with_host_memory(buffer *made, uint64_t address) {
    made->region.host = wj_user_pointer(address);
    return wj_is_host_memory(address, made->region.size) ? 0 : EFAULT;
}

int wj_kfd_allocate_memory(wj_process *process, void *argument) {
    struct kfd_ioctl_alloc_memory_of_gpu_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    if (gpu < 0 || !args->size || !(args->flags & KINDS) || args->va_addr % WJ_PAGE_BYTES)
        return EINVAL;
    if (args->size > UINT64_C(1) << HANDLE_SHIFT)
        return ENOMEM;
    if (args->va_addr > WJ_ADDRESS_LIMIT - args->size)
        return EINVAL;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM) {
        wj_log("queue memory that is mapped twice is not supported");
        return EINVAL;
    }
    if (!wj_session_alive(&process->session))
        return ENODEV;
    buffer made = {
        .region = {.base = args->va_addr,
                   .size = wj_round_up(args->size, WJ_PAGE_BYTES),
                   .writable = args->flags & (1U << 31)}, // The header's _WRITABLE overflows int.
        .flags = args->flags,
        .gpu = (uint32_t)gpu,
    };
    int error = args->flags & USERPTR ? back_with_host_memory(&made, args->mmap_offset)
                                      : back_with_block(process, &made);
    if (error)
        return error;
    // libc frees large blocks without passing through the shim, which leaves stale ranges.
    if (made.region.base)
        wj_svm_forget(process, made.region.base, made.region.size);
    buffer *stored = wj_allocate(1, sizeof *stored);
    *stored = made;
    args->handle = wj_handles_add(&process->buffers, stored) + 1;
    args->mmap_offset = wj_buffer_offset(args->handle);
    return 0;
}

static void set_mapped(wj_process *process, buffer *subject, uint32_t gpu, bool mapped) {
    if ((subject->mapped >> gpu & 1) == mapped)
        return;
    subject->mapped ^= 1U << gpu;
    if (mapped)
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
    if (!(subject->flags & USERPTR))
        wj_arenas_release(&process->arenas, &subject->block);
    if (subject->flags & VRAM)
        wj_session_refund(&process->session, subject->gpu, subject->region.size);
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
    return subject->region.host;
}

// Turns an mmap offset into a place in an arena.
static bool locate(uint64_t offset, uint64_t size, int *fd, uint64_t *arena_offset) {
    wj_process *process = wj_process_peek();
    if (!process)
        return false;
    uint64_t within = offset & wj_low_bits(HANDLE_SHIFT);
    wj_lock_memory();
    const buffer *subject = find_buffer(process, offset >> HANDLE_SHIFT);
    bool found = subject && size <= subject->block.size && within <= subject->block.size - size;
    if (found) {
        *fd = subject->block.fd;
        *arena_offset = subject->block.offset + within;
    }
    wj_unlock_memory();
    return found;
}

void *wj_driver_mmap(void *address, size_t size, int protection, int flags, uint64_t offset) {
    if (offset >= WJ_DOORBELL_OFFSET)
        return mmap(address, size, protection, flags | MAP_ANONYMOUS, -1, 0);
    int fd = -1;
    if (!locate(offset, size, &fd, &offset)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    void *mapping = mmap(address, size, protection, flags, fd, (off_t)offset);
    if (mapping != MAP_FAILED)
        madvise(mapping, size, MADV_DONTDUMP);
    return mapping;
}
