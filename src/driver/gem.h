// The DRM ioctls on buffer objects. ROCr imports memory that KFD allocated, to map it at addresses
// of the program's choosing. Call these with the memory lock held. They give 0 or an errno value.
#pragma once

#include "driver/process.h"

typedef int wj_drm_handler(wj_process *process, uint32_t gpu, void *argument);

wj_drm_handler wj_gem_import, wj_gem_export, wj_gem_close;
wj_drm_handler wj_gem_metadata, wj_gem_operate, wj_gem_mmap_offset, wj_gem_map;
