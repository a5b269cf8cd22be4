// The DRM ioctls on buffer objects. ROCr imports memory that KFD allocated, to map it at addresses
// of the program's choosing. Call these with the memory lock held.
#pragma once

#include "driver/handler.h"

wj_drm_handler wj_gem_import, wj_gem_export, wj_gem_close;
wj_drm_handler wj_gem_metadata, wj_gem_operate, wj_gem_mmap_offset, wj_gem_map;

// drm_amdgpu_gem_va, with the fences that Linux 6.1's header lacks.
typedef struct {
    __u32 handle, pad, operation, flags;
    __u64 va_address, offset_in_bo, map_size;
    __u64 vm_timeline_point;
    __u32 vm_timeline_syncobj_out, num_syncobj_handles;
    __u64 input_fence_syncobj_handles;
} wj_gem_map_args;
