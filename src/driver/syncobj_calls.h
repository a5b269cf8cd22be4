// The DRM ioctls on sync objects, with the checks and errors of Linux's drm_syncobj.c. Call these
// with the memory lock held.
#pragma once

#include "driver/handler.h"
#include "driver/syncobj.h"

wj_drm_handler wj_sync_create, wj_sync_destroy, wj_sync_to_fd, wj_sync_from_fd;
wj_drm_handler wj_sync_wait, wj_sync_wait_timeline, wj_sync_query, wj_sync_transfer;
wj_drm_handler wj_sync_reset, wj_sync_signal, wj_sync_signal_timeline;

// NULL for a handle that names nothing.
wj_syncobj *wj_sync_find(const wj_process *process, uint32_t gpu, uint32_t handle);

// drm_syncobj_handle, with the point that Linux 6.1's header lacks.
typedef struct {
    __u32 handle, flags;
    __s32 fd;
    __u32 pad;
    __u64 point;
} wj_sync_fd_args;
