// The handlers of ioctls. Each takes the ioctl's structure, and returns 0 or an errno value.
#pragma once

#include "driver/process.h"

typedef int wj_kfd_handler(wj_process *process, void *argument);
typedef int wj_drm_handler(wj_process *process, uint32_t gpu, void *argument);
