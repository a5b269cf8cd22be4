// A foreign function interface, such as Python's ctypes, asks libc's own handle for a function,
// which passes over a preloaded library. For those that reach the driver, it gets a stand-in.
#include "check/journal.h"
#include "object/rocm.h"
#include "shim/devices.h"
#include "shim/hip_hook.h"
#include "shim/intercept.h"
#include "shim/nodes.h"
#include "util/pattern.h"

#include <stdbool.h>
#include <string.h>

int wj_intercept_ioctl(int fd, unsigned long request, ...) __asm__("ioctl");

// What is not the driver's goes straight to libc, as the caller asked.
static wj_mapper *_Atomic libc_mmap;
static int (*_Atomic libc_ioctl)(int, unsigned long, ...);

static void *map(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    return wj_route_mmap(libc_mmap, address, size, protection, flags, fd, offset);
}

static int control(int fd, unsigned long request, void *argument) {
    return (wj_node_of_descriptor(fd) ? wj_intercept_ioctl : libc_ioctl)(fd, request, argument);
}

static bool is_in(const void *code, const char *files) {
    Dl_info place;
    return code && dladdr(code, &place) && wj_matches_any(files, place.dli_fname);
}

typedef void *lookup(void *handle, const char *name);

__attribute__((noinline)) static void *stand_in(void *found, const char *name, const void *caller) {
    // Others, such as UCX, look for libc's function in order to overwrite it.
    if (!is_in(found, "/libc.so\n") || !is_in(caller, "/_ctypes\n/_cffi\n/libpython\n"))
        return found;
    if (strcmp(name, "ioctl") == 0) {
        libc_ioctl = found;
        return control;
    }
    libc_mmap = found;
    return map;
}

// The checks need to see the calls of a program that loads HIP itself.
__attribute__((noinline)) static void *hip_stand_in(void *found, const char *name,
                                                    const void *caller) {
    bool is_wanted = found && wj_run_watches(WJ_ANY_CHECK) && wj_hip_hook(name) &&
                     wj_hip_has_code_at(found) && !is_in(caller, "/libwavejit.so\n");
    if (!is_wanted)
        return found;
    wj_hip_is_called_from(caller); // The hook must not lead to another HIP.
    return wj_rocm_find(&(wj_rocm_import){.name = name}) == found ? wj_hip_hook(name) : found;
}

__attribute__((noinline)) static void *hook_if_defined(lookup *next, const char *name) {
    wj_rocm_import function = {.name = name};
    if (wj_rocm_find(&function))
        return wj_hip_hook(name);
    void *volatile nothing = next(RTLD_NEXT, name); // This sets the error.
    return nothing;
}

// RTLD_NEXT and RTLD_DEFAULT depend on the return address, so the last call must be a jump.
#ifdef __clang__
#define JUMP __attribute__((musttail)) return
#else
#define JUMP return
__attribute__((optimize("O2", "optimize-sibling-calls")))
#endif
WJ_INTERCEPT(void *, dlsym, void *handle, const char *name) {
    static lookup *_Atomic cached;
    lookup *next = cached;
    if (!next)
        cached = next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT &&
        (strcmp(name, "mmap") == 0 || strcmp(name, "mmap64") == 0 || strcmp(name, "ioctl") == 0))
        return stand_in(next(handle, name), name, __builtin_return_address(0));
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && strncmp(name, "hip", strlen("hip")) == 0)
        return hip_stand_in(next(handle, name), name, __builtin_return_address(0));
    // A program that asks whether it has one of HIP's functions must not find the hook alone.
    if (handle == RTLD_DEFAULT && strncmp(name, "hip", strlen("hip")) == 0 && wj_hip_hook(name))
        return hook_if_defined(next, name);
    JUMP next(handle, name);
}
