// The kernel driver, as the shim sees it. Functions that return int give 0 or an errno value.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Notes where to look for the daemon, without looking.
void wj_driver_read_environment(void);

// The daemon's folder, or NULL if there can be none. The first call may start one.
const char *wj_driver_folder(void);

// Has the daemon bring the tree's files of memory use up to date. It leaves errno alone.
void wj_driver_refresh_usage(void);

int wj_kfd_open(void);
// A count comes with its sign changed.
int wj_kfd_ioctl(uint32_t request, void *argument);
int wj_drm_ioctl(uint32_t minor, uint32_t request, void *argument);

// mmap of /dev/kfd or a render node. Offsets are unique across them all.
void *wj_driver_mmap(void *address, size_t size, int protection, int flags, uint64_t offset);

// Says that host memory is about to go, so that GPUs lose it too.
void wj_driver_host_unmapping(void *address, size_t size);

// mremap and madvise, which `host` does once the driver is out of the way.
typedef void *wj_remapper(void *address, size_t size, size_t new_size, int flags, ...);
typedef int wj_adviser(void *address, size_t size, int advice);
void *wj_driver_host_remap(wj_remapper *host, void *address, size_t size, size_t new_size,
                           int flags, void *wanted);
int wj_driver_host_advise(wj_adviser *host, void *address, size_t size, int advice);
