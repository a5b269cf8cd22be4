// The libc functions that reach the driver through a descriptor, or change memory that it holds.
#include "shim/devices.h"
#include "driver/driver.h"
#include "driver/process.h"
#include "shim/host_limits.h"
#include "shim/intercept.h"
#include "shim/nodes.h"
#include "shim/signals.h"

#include <errno.h>
#include <linux/ioctl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

WJ_INTERCEPT(int, ioctl, int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool may_be_ours = _IOC_TYPE(request) == 'K' || _IOC_TYPE(request) == 'd';
    dev_t node = may_be_ours ? wj_node_of_descriptor(fd) : 0;
    if (!node)
        return WJ_NEXT(ioctl)(fd, request, argument);
    wj_catch_host_faults();
    int error = major(node) == WJ_KFD_MAJOR
                    ? wj_kfd_ioctl((uint32_t)request, argument)
                    : wj_drm_ioctl(minor(node), (uint32_t)request, argument);
    if (error <= 0)
        return -error;
    if (wj_process_peek())
        error = wj_session_pass_on(&wj_process_peek()->session, error);
    errno = error;
    return -1;
}

void *wj_route_mmap(wj_mapper *host, void *address, size_t size, int protection, int flags, int fd,
                    off_t offset) {
    if (flags & MAP_FIXED)
        wj_driver_host_unmapping(address, size);
    if (!(flags & MAP_ANONYMOUS) && wj_node_of_descriptor(fd))
        return wj_driver_mmap(address, size, protection, flags, (uint64_t)offset);
    void *mapped = host(address, size, protection, flags, fd, offset);
    if (mapped == MAP_FAILED && flags & MAP_ANONYMOUS)
        wj_explain_refused_mapping(size);
    return mapped;
}

WJ_INTERCEPT_OVERWRITTEN(void *, mmap, (address, size, protection, flags, fd, offset),
                         void *address, size_t size, int protection, int flags, int fd,
                         off_t offset) {
    return wj_route_mmap(WJ_NEXT(mmap), address, size, protection, flags, fd, offset);
}

WJ_INTERCEPT(void *, mmap64, void *address, size_t size, int protection, int flags, int fd,
             off_t offset) {
    return wj_intercept_mmap(address, size, protection, flags, fd, offset);
}

WJ_INTERCEPT_OVERWRITTEN(int, munmap, (address, size), void *address, size_t size) {
    wj_driver_host_unmapping(address, size);
    return WJ_NEXT(munmap)(address, size);
}

WJ_INTERCEPT(void *, mremap, void *address, size_t size, size_t new_size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return wj_driver_host_remap(WJ_NEXT(mremap), address, size, new_size, flags, wanted);
}

WJ_INTERCEPT(int, madvise, void *address, size_t size, int advice) {
    return wj_driver_host_advise(WJ_NEXT(madvise), address, size, advice);
}

WJ_INTERCEPT(int, posix_madvise, void *address, size_t size, int advice) {
    return wj_driver_host_advise(WJ_NEXT(posix_madvise), address, size, advice);
}

// A program may clear its environment before it opens a GPU.
__attribute__((constructor)) static void remember_environment(void) {
    wj_driver_read_environment();
}
