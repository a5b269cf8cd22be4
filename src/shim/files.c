// The libc functions that take a path, or report a file's status.
#include "driver/driver.h"
#include "shim/intercept.h"
#include "shim/nodes.h"
#include "shim/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define LIST(...) __VA_ARGS__

// In each of these definitions, the argument list may use `real`, the redirected `path`.
#define REDIRECTED(type, name, parameters, arguments)                                              \
    WJ_INTERCEPT(type, name, LIST parameters) {                                                    \
        const char *real = WJ_REDIRECT(path);                                                      \
        return WJ_NEXT(name)(LIST arguments);                                                      \
    }

REDIRECTED(FILE *, fopen, (const char *path, const char *mode), (real, mode))
REDIRECTED(FILE *, fopen64, (const char *path, const char *mode), (real, mode))
REDIRECTED(DIR *, opendir, (const char *path), (real))
REDIRECTED(int, scandir, (const char *path, void *list, void *filter, void *order),
           (real, list, filter, order))
REDIRECTED(int, scandir64, (const char *path, void *list, void *filter, void *order),
           (real, list, filter, order))
REDIRECTED(int, access, (const char *path, int mode), (real, mode))
REDIRECTED(int, eaccess, (const char *path, int mode), (real, mode))
REDIRECTED(int, euidaccess, (const char *path, int mode), (real, mode))
REDIRECTED(int, faccessat, (int at, const char *path, int mode, int flags), (at, real, mode, flags))
REDIRECTED(ssize_t, readlink, (const char *path, char *target, size_t size), (real, target, size))
REDIRECTED(ssize_t, __readlink_chk, (const char *path, char *target, size_t size, size_t room),
           (real, target, size, room))
REDIRECTED(ssize_t, readlinkat, (int at, const char *path, char *target, size_t size),
           (at, real, target, size))
REDIRECTED(ssize_t, getxattr, (const char *path, const char *key, void *value, size_t size),
           (real, key, value, size))
REDIRECTED(ssize_t, lgetxattr, (const char *path, const char *key, void *value, size_t size),
           (real, key, value, size))

// Opening /dev/kfd is what makes a process the driver's client.
static bool may_open(const char *path) {
    int error = path && strcmp(path, "/dev/kfd") == 0 && wj_driver_folder() ? wj_kfd_open() : 0;
    if (error)
        errno = error;
    return !error;
}

#define OPEN(name, parameters, arguments)                                                          \
    WJ_INTERCEPT(int, name, LIST parameters, ...) {                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                        \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                          \
        va_end(rest);                                                                              \
        const char *real = WJ_REDIRECT(path);                                                      \
        return may_open(path) ? WJ_NEXT(name)(LIST arguments, mode) : -1;                          \
    }

#define FORTIFIED_OPEN(name, parameters, arguments)                                                \
    WJ_INTERCEPT(int, name, LIST parameters) {                                                     \
        const char *real = WJ_REDIRECT(path);                                                      \
        return may_open(path) ? WJ_NEXT(name)(LIST arguments) : -1;                                \
    }

OPEN(open, (const char *path, int flags), (real, flags))
OPEN(open64, (const char *path, int flags), (real, flags))
OPEN(openat, (int at, const char *path, int flags), (at, real, flags))
OPEN(openat64, (int at, const char *path, int flags), (at, real, flags))
FORTIFIED_OPEN(__open_2, (const char *path, int flags), (real, flags))
FORTIFIED_OPEN(__open64_2, (const char *path, int flags), (real, flags))
FORTIFIED_OPEN(__openat_2, (int at, const char *path, int flags), (at, real, flags))
FORTIFIED_OPEN(__openat64_2, (int at, const char *path, int flags), (at, real, flags))

// On a 64-bit host, each function and its twin take the same structure.
#define STATUS(name, parameters, arguments)                                                        \
    WJ_INTERCEPT(int, name, LIST parameters) {                                                     \
        int result = WJ_NEXT(name)(LIST arguments);                                                \
        if (result == 0)                                                                           \
            wj_node_disguise(status);                                                              \
        return result;                                                                             \
    }
#define STATUS_TWINS(name, parameters, arguments)                                                  \
    STATUS(name, parameters, arguments) STATUS(name##64, parameters, arguments)

STATUS_TWINS(stat, (const char *path, struct stat *status), (WJ_REDIRECT(path), status))
STATUS_TWINS(lstat, (const char *path, struct stat *status), (WJ_REDIRECT(path), status))
STATUS_TWINS(fstat, (int fd, struct stat *status), (fd, status))
STATUS_TWINS(fstatat, (int at, const char *path, struct stat *status, int flags),
             (at, WJ_REDIRECT(path), status, flags))

// Libraries built before glibc 2.33 call these instead, and dlsym no longer finds libc's own.
#define OLD_STATUS(name, parameters, call)                                                         \
    WJ_INTERCEPT(int, name, int version, LIST parameters) {                                        \
        (void)version;                                                                             \
        return call;                                                                               \
    }
#define OLD_STATUS_TWINS(name, parameters, call)                                                   \
    OLD_STATUS(name, parameters, call) OLD_STATUS(name##64, parameters, call)

OLD_STATUS_TWINS(__xstat, (const char *path, struct stat *status), wj_intercept_stat(path, status))
OLD_STATUS_TWINS(__lxstat, (const char *path, struct stat *status),
                 wj_intercept_lstat(path, status))
OLD_STATUS_TWINS(__fxstat, (int fd, struct stat *status), wj_intercept_fstat(fd, status))
OLD_STATUS_TWINS(__fxstatat, (int at, const char *path, struct stat *status, int flags),
                 wj_intercept_fstatat(at, path, status, flags))

WJ_INTERCEPT(int, statx, int at, const char *path, int flags, unsigned mask, struct statx *status) {
    int result = WJ_NEXT(statx)(at, WJ_REDIRECT(path), flags, mask, status);
    if (result != 0)
        return result;
    dev_t number = wj_node_of_file(
        status->stx_mode, makedev(status->stx_dev_major, status->stx_dev_minor), status->stx_ino);
    if (number) {
        status->stx_mode = S_IFCHR | 0666;
        status->stx_rdev_major = major(number);
        status->stx_rdev_minor = minor(number);
    }
    return 0;
}

#define RESOLVE(name, parameters, arguments)                                                       \
    WJ_INTERCEPT(char *, name, LIST parameters) {                                                  \
        const char *real = WJ_REDIRECT(path);                                                      \
        char *result = WJ_NEXT(name)(LIST arguments);                                              \
        if (result && real != path)                                                                \
            wj_path_restore(result);                                                               \
        return result;                                                                             \
    }

RESOLVE(realpath, (const char *path, char *resolved), (real, resolved))
RESOLVE(__realpath_chk, (const char *path, char *resolved, size_t room), (real, resolved, room))

// Older rocminfo looks for the driver in the output of lsmod, which need not even be installed.
WJ_INTERCEPT(FILE *, popen, const char *command, const char *mode) {
    char *extended = NULL;
    if (!command || strncmp(command, "lsmod ", strlen("lsmod ")) != 0 || !wj_driver_folder() ||
        asprintf(&extended, "lsmod() { command lsmod 2>/dev/null; echo 'amdgpu 0 0'; }; %s",
                 command) < 0)
        return WJ_NEXT(popen)(command, mode);
    FILE *stream = WJ_NEXT(popen)(extended, mode);
    free(extended);
    return stream;
}
