#include "driver/ipc.h"

#include "driver/memory.h"
#include "driver/storage.h"

#include <errno.h>
#include <string.h>

// The 16 bytes that a program may copy to another.
typedef struct {
    uint64_t share;
    uint32_t runtime_flags; // The importer gets back what the exporter gave.
    uint32_t unused;
} share_handle;

int wj_kfd_export_handle(wj_process *process, void *argument) {
    wj_export_handle_args *args = argument;
    wj_storage *storage = wj_buffer_expose(process, args->handle);
    int error = storage ? wj_storage_share(process, storage) : EINVAL;
    if (!error)
        memcpy(args->share_handle, &(share_handle){storage->share, args->flags, 0},
               sizeof args->share_handle);
    return error;
}

int wj_kfd_import_handle(wj_process *process, void *argument) {
    wj_import_handle_args *args = argument;
    share_handle given;
    memcpy(&given, args->share_handle, sizeof given);
    wj_storage *storage = NULL;
    int error = wj_storage_import(process, given.share, &storage);
    if (error)
        return error;
    args->mmap_offset = storage->mmap_offset;
    args->gpu_id = process->gpus[storage->gpu].device->gpu_id;
    args->flags = given.runtime_flags;
    return wj_buffer_adopt(process, storage, args->address, &args->handle);
}

int wj_kfd_export_dmabuf(wj_process *process, void *argument) {
    wj_export_dmabuf_args *args = argument;
    wj_storage *storage = wj_buffer_expose(process, args->handle);
    return storage ? wj_storage_export_dmabuf(process, storage, args->flags, &args->dmabuf)
                   : EINVAL;
}

int wj_kfd_import_dmabuf(wj_process *process, void *argument) {
    struct kfd_ioctl_import_dmabuf_args *args = argument;
    if (wj_process_find_gpu(process, args->gpu_id) < 0)
        return EINVAL;
    wj_storage *storage = NULL;
    int error = wj_storage_import_dmabuf(process, (int)args->dmabuf_fd, &storage);
    return error ? error : wj_buffer_adopt(process, storage, args->va_addr, &args->handle);
}

int wj_kfd_get_dmabuf_info(wj_process *process, void *argument) {
    struct kfd_ioctl_get_dmabuf_info_args *args = argument;
    wj_share record = {0};
    int error = wj_session_identify(&process->session, (int)args->dmabuf_fd, &record);
    if (error)
        return error;
    uint32_t room = args->metadata_size;
    args->size = record.size;
    args->gpu_id = process->session.machine.devices[record.gpu].gpu_id;
    args->flags = record.kfd_flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT |
                                      KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC);
    args->metadata_size = record.metadata.size;
    if (args->metadata_ptr && room < record.metadata.size)
        return EINVAL;
    if (args->metadata_ptr)
        memcpy(wj_user_pointer(args->metadata_ptr), record.metadata.words, record.metadata.size);
    return 0;
}
