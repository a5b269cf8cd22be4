#include "driver/gem.h"

#include "check/allocations.h"
#include "driver/storage.h"
#include "driver/svm.h"
#include "driver/syncobj_calls.h"
#include "util/log.h"
#include "util/util.h"

#include <drm/amdgpu_drm.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct mapping {
    uint64_t address;
    uint64_t size;
    struct mapping *next;
} mapping;

typedef struct {
    wj_storage *storage;
    mapping *mappings;
} object;

// Handles start at 1, since 0 means none.
static object *find_object(const wj_process *process, uint32_t gpu, uint32_t handle) {
    return wj_handles_find(&process->gpus[gpu].objects, (uint64_t)handle - 1);
}

// As in Linux, importing the same memory again gives the same handle, which one close ends.
int wj_gem_import(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_prime_handle *args = argument;
    wj_storage *storage = NULL;
    int error = wj_storage_import_dmabuf(process, args->fd, &storage);
    if (error)
        return error;
    if (storage->gem_handles[gpu]) {
        args->handle = storage->gem_handles[gpu];
        wj_storage_release(process, storage);
        return 0;
    }
    object *added = wj_allocate(1, sizeof *added);
    added->storage = storage;
    args->handle = wj_handles_add(&process->gpus[gpu].objects, added) + 1;
    storage->gem_handles[gpu] = args->handle;
    return 0;
}

int wj_gem_export(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_prime_handle *args = argument;
    const object *subject = find_object(process, gpu, args->handle);
    return subject ? wj_storage_export_dmabuf(process, subject->storage, args->flags, &args->fd)
                   : ENOENT;
}

static void unmap(wj_process *process, uint32_t gpu, mapping **link) {
    mapping *old = *link;
    wj_address_map_remove(process->gpus[gpu].memory, old->address, old->size);
    *link = old->next;
    free(old);
}

int wj_gem_close(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_gem_close *args = argument;
    object *subject = wj_handles_remove(&process->gpus[gpu].objects, (uint64_t)args->handle - 1);
    if (!subject)
        return EINVAL;
    while (subject->mappings)
        unmap(process, gpu, &subject->mappings);
    subject->storage->gem_handles[gpu] = 0;
    wj_storage_release(process, subject->storage);
    free(subject);
    return 0;
}

int wj_gem_metadata(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_amdgpu_gem_metadata *args = argument;
    const object *subject = find_object(process, gpu, args->handle);
    if (!subject)
        return ENOENT;
    wj_share record = {.id = subject->storage->share};
    wj_share_metadata *metadata = &record.metadata;
    if (args->op == AMDGPU_GEM_METADATA_OP_SET_METADATA) {
        *metadata = (wj_share_metadata){.flags = args->data.flags,
                                        .tiling = args->data.tiling_info,
                                        .size = args->data.data_size_bytes};
        memcpy(metadata->words, args->data.data, sizeof metadata->words);
        return wj_session_share(&process->session, WJ_SHARE_ANNOTATE, &record, -1, NULL);
    }
    if (args->op != AMDGPU_GEM_METADATA_OP_GET_METADATA)
        return EINVAL;
    int error = wj_session_share(&process->session, WJ_SHARE_DESCRIBE, &record, -1, NULL);
    args->data.flags = metadata->flags;
    args->data.tiling_info = metadata->tiling;
    args->data.data_size_bytes = metadata->size;
    memcpy(args->data.data, metadata->words, metadata->size);
    return error;
}

int wj_gem_operate(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_amdgpu_gem_op *args = argument;
    const object *subject = find_object(process, gpu, args->handle);
    if (!subject)
        return ENOENT;
    if (args->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO) {
        wj_log("GEM operation %u is not supported", args->op);
        return EINVAL;
    }
    if (!args->value)
        return EFAULT;
    uint32_t flags = subject->storage->kfd_flags;
    *(struct drm_amdgpu_gem_create_in *)wj_user_pointer(args->value) =
        (struct drm_amdgpu_gem_create_in){
            .bo_size = subject->storage->block.size,
            .alignment = WJ_PAGE_BYTES,
            .domains = flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM ? AMDGPU_GEM_DOMAIN_VRAM
                                                            : AMDGPU_GEM_DOMAIN_GTT,
            .domain_flags =
                flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC ? AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED : 0,
        };
    return 0;
}

int wj_gem_mmap_offset(wj_process *process, uint32_t gpu, void *argument) {
    union drm_amdgpu_gem_mmap *args = argument;
    const object *subject = find_object(process, gpu, args->in.handle);
    if (!subject)
        return ENOENT;
    args->out.addr_ptr = subject->storage->mmap_offset;
    return 0;
}

static int map(wj_process *process, uint32_t gpu, object *subject, const wj_gem_map_args *args) {
    const wj_arena_block *block = &subject->storage->block;
    wj_address_map *memory = process->gpus[gpu].memory;
    uint64_t size = args->map_size;
    if (!size || (args->va_address | args->offset_in_bo | size) % WJ_PAGE_BYTES ||
        size > block->size || args->offset_in_bo > block->size - size ||
        args->va_address > WJ_ADDRESS_LIMIT - size)
        return EINVAL;
    wj_svm_forget(process, args->va_address, size);
    if (wj_address_map_overlaps(memory, args->va_address, size))
        return EINVAL;
    if (args->flags & (AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE))
        wj_address_map_insert(memory,
                              (wj_region){args->va_address, size, block->host + args->offset_in_bo,
                                          args->flags & AMDGPU_VM_PAGE_WRITEABLE, false});
    mapping *added = wj_allocate(1, sizeof *added);
    *added = (mapping){args->va_address, size, subject->mappings};
    subject->mappings = added;
    return 0;
}

static int unmap_at(wj_process *process, uint32_t gpu, object *subject, uint64_t address) {
    mapping **link = &subject->mappings;
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    if (!*link)
        return ENOENT;
    wj_blocks_unmapped(address, (*link)->size);
    unmap(process, gpu, link);
    return 0;
}

// Each must hold a fence already, and then that has signalled.
static int check_input_fences(const wj_process *process, uint32_t gpu,
                              const wj_gem_map_args *args) {
    const uint32_t *handles = wj_user_pointer(args->input_fence_syncobj_handles);
    for (uint32_t i = 0; i < args->num_syncobj_handles; i++) {
        if (!handles)
            return EFAULT;
        const wj_syncobj *input = wj_sync_find(process, gpu, handles[i]);
        if (!input)
            return handles[i] ? ENOENT : EINVAL;
        if (!wj_syncobj_has_reached(input, 0))
            return EINVAL;
    }
    return 0;
}

int wj_gem_map(wj_process *process, uint32_t gpu, void *argument) {
    const wj_gem_map_args *args = argument;
    bool known = args->operation == AMDGPU_VA_OP_MAP || args->operation == AMDGPU_VA_OP_UNMAP;
    if (!known || args->flags & AMDGPU_VM_PAGE_PRT) {
        wj_log("GEM_VA operation %u with flags 0x%x is not supported", args->operation,
               args->flags);
        return EINVAL;
    }
    if (args->flags & AMDGPU_VM_DELAY_UPDATE && args->vm_timeline_syncobj_out)
        return EINVAL;
    object *subject = find_object(process, gpu, args->handle);
    int error = subject ? check_input_fences(process, gpu, args) : ENOENT;
    if (error)
        return error;
    wj_syncobj *timeline = wj_sync_find(process, gpu, args->vm_timeline_syncobj_out);
    if (args->vm_timeline_syncobj_out && !timeline)
        return ENOENT;
    error = args->operation == AMDGPU_VA_OP_MAP ? map(process, gpu, subject, args)
                                                : unmap_at(process, gpu, subject, args->va_address);
    if (!error && timeline)
        wj_syncobj_signal(timeline, args->vm_timeline_point);
    return error;
}
