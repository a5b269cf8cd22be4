// The KFD ioctls that pass buffers between processes: by a handle, as in AMD's own driver, or by a
// dmabuf descriptor, as in Linux.
// Call these with the memory lock held.
#pragma once

#include "driver/handler.h"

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
