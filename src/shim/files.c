// The libc functions that take a path, or report a file's status.
#include "driver/driver.h"
#include "shim/host_limits.h"
#include "shim/intercept.h"
#include "shim/nodes.h"
#include "shim/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define LIST(...) __VA_ARGS__

// In each of these definitions, the argument list may use `real`, the redirected `path`. A relative
// one starts from `base`.
#define REDIRECTED(type, name, base, parameters, arguments)                                        \
    WJ_INTERCEPT(type, name, LIST parameters) {                                                    \
        const char *real = WJ_REDIRECT_AT(base, path);                                             \
        return WJ_NEXT(name)(LIST arguments);                                                      \
    }

REDIRECTED(int, access, AT_FDCWD, (const char *path, int mode), (real, mode))
REDIRECTED(int, eaccess, AT_FDCWD, (const char *path, int mode), (real, mode))
REDIRECTED(int, euidaccess, AT_FDCWD, (const char *path, int mode), (real, mode))
REDIRECTED(int, faccessat, at, (int at, const char *path, int mode, int flags),
           (at, real, mode, flags))
REDIRECTED(long, pathconf, AT_FDCWD, (const char *path, int name), (real, name))
REDIRECTED(ssize_t, getxattr, AT_FDCWD,
           (const char *path, const char *key, void *value, size_t size), (real, key, value, size))
REDIRECTED(ssize_t, lgetxattr, AT_FDCWD,
           (const char *path, const char *key, void *value, size_t size), (real, key, value, size))
REDIRECTED(ssize_t, listxattr, AT_FDCWD, (const char *path, char *keys, size_t size),
           (real, keys, size))
REDIRECTED(ssize_t, llistxattr, AT_FDCWD, (const char *path, char *keys, size_t size),
           (real, keys, size))
REDIRECTED(int, inotify_add_watch, AT_FDCWD, (int fd, const char *path, uint32_t mask),
           (fd, real, mask))
REDIRECTED(int, chdir, AT_FDCWD, (const char *path), (real))
REDIRECTED(int, posix_spawn_file_actions_addchdir_np, AT_FDCWD, (void *actions, const char *path),
           (actions, real))

// The links in /proc give places.
static ssize_t restore_target(char *target, ssize_t length, size_t size) {
    if (length <= 0 || (size_t)length == size)
        return length;
    char after = target[length];
    target[length] = '\0';
    wj_path_restore(target);
    ssize_t restored = (ssize_t)strlen(target);
    memset(target + restored, 0, (size_t)(length - restored));
    target[length] = after;
    return restored;
}

#define READ_LINK(name, base, parameters, arguments)                                               \
    WJ_INTERCEPT(ssize_t, name, LIST parameters) {                                                 \
        const char *real = WJ_REDIRECT_AT(base, path);                                             \
        return restore_target(target, WJ_NEXT(name)(LIST arguments), size);                        \
    }

READ_LINK(readlink, AT_FDCWD, (const char *path, char *target, size_t size), (real, target, size))
READ_LINK(__readlink_chk, AT_FDCWD, (const char *path, char *target, size_t size, size_t room),
          (real, target, size, room))
READ_LINK(readlinkat, at, (int at, const char *path, char *target, size_t size),
          (at, real, target, size))
READ_LINK(__readlinkat_chk, at, (int at, const char *path, char *target, size_t size, size_t room),
          (at, real, target, size, room))

// Opening /dev/kfd is what makes a process the driver's client. No setting in sysfs can be changed,
// and the files' modes would not stop root.
static bool may_open(const char *path, const char *real, bool writes) {
    const char *known = real == path ? NULL : wj_path_of_place(real);
    int error = 0;
    if (known && strcmp(known, "/dev/kfd") == 0) {
        wj_check_host_for_runtime();
        error = wj_kfd_open();
    } else if (known && writes && strncmp(known, "/sys/", strlen("/sys/")) == 0) {
        error = EACCES;
    }
    if (error)
        errno = error;
    return !error;
}

#define OPEN_STREAM(name, parameters, arguments)                                                   \
    WJ_INTERCEPT(FILE *, name, LIST parameters) {                                                  \
        const char *real = WJ_REDIRECT(path);                                                      \
        bool writes = real != path && (*mode != 'r' || strchr(mode, '+'));                         \
        return may_open(path, real, writes) ? WJ_NEXT(name)(LIST arguments) : NULL;                \
    }

OPEN_STREAM(fopen, (const char *path, const char *mode), (real, mode))
OPEN_STREAM(fopen64, (const char *path, const char *mode), (real, mode))
OPEN_STREAM(freopen, (const char *path, const char *mode, FILE *stream), (real, mode, stream))
OPEN_STREAM(freopen64, (const char *path, const char *mode, FILE *stream), (real, mode, stream))

#define OPEN(name, base, parameters, arguments)                                                    \
    WJ_INTERCEPT(int, name, LIST parameters, ...) {                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                        \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                          \
        va_end(rest);                                                                              \
        const char *real = WJ_REDIRECT_AT(base, path);                                             \
        return may_open(path, real, flags & O_ACCMODE) ? WJ_NEXT(name)(LIST arguments, mode) : -1; \
    }

#define FORTIFIED_OPEN(name, base, parameters, arguments)                                          \
    WJ_INTERCEPT(int, name, LIST parameters) {                                                     \
        const char *real = WJ_REDIRECT_AT(base, path);                                             \
        return may_open(path, real, flags & O_ACCMODE) ? WJ_NEXT(name)(LIST arguments) : -1;       \
    }

OPEN(open, AT_FDCWD, (const char *path, int flags), (real, flags))
OPEN(open64, AT_FDCWD, (const char *path, int flags), (real, flags))
OPEN(openat, at, (int at, const char *path, int flags), (at, real, flags))
OPEN(openat64, at, (int at, const char *path, int flags), (at, real, flags))
FORTIFIED_OPEN(__open_2, AT_FDCWD, (const char *path, int flags), (real, flags))
FORTIFIED_OPEN(__open64_2, AT_FDCWD, (const char *path, int flags), (real, flags))
FORTIFIED_OPEN(__openat_2, at, (int at, const char *path, int flags), (at, real, flags))
FORTIFIED_OPEN(__openat64_2, at, (int at, const char *path, int flags), (at, real, flags))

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
             (at, WJ_REDIRECT_AT(at, path), status, flags))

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
    int result = WJ_NEXT(statx)(at, WJ_REDIRECT_AT(at, path), flags, mask, status);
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
        if (result)                                                                                \
            wj_path_restore(result);                                                               \
        return result;                                                                             \
    }

RESOLVE(realpath, (const char *path, char *resolved), (real, resolved))
RESOLVE(__realpath_chk, (const char *path, char *resolved, size_t room), (real, resolved, room))
RESOLVE(canonicalize_file_name, (const char *path), (real))

WJ_INTERCEPT(char *, getcwd, char *buffer, size_t size) {
    char place[WJ_PATH_BYTES];
    const char *path = wj_place_of_descriptor(AT_FDCWD, place) ? wj_path_of_place(place) : NULL;
    if (!path || (buffer && !size))
        return WJ_NEXT(getcwd)(buffer, size);
    size_t needed = strlen(path) + 1;
    if (size && size < needed) {
        errno = ERANGE;
        return NULL;
    }
    buffer = buffer ? buffer : malloc(size ? size : needed);
    return buffer ? memcpy(buffer, path, needed) : NULL;
}

WJ_INTERCEPT(char *, __getcwd_chk, char *buffer, size_t size, size_t room) {
    return size > room ? WJ_NEXT(__getcwd_chk)(buffer, size, room)
                       : wj_intercept_getcwd(buffer, size);
}

WJ_INTERCEPT(char *, get_current_dir_name, void) {
    char *place = WJ_NEXT(get_current_dir_name)();
    if (place)
        wj_path_restore(place);
    return place;
}

// For a file in the tree, the folder on whose file system it seems to lie. Otherwise NULL.
static const char *seeming_root(int fd) {
    char place[WJ_PATH_BYTES];
    const char *path = wj_place_of_descriptor(fd, place) ? wj_path_of_place(place) : NULL;
    return !path ? NULL : strncmp(path, "/dev", strlen("/dev")) == 0 ? "/dev" : "/sys";
}

#define FILE_SYSTEM(name)                                                                          \
    WJ_INTERCEPT(int, name, const char *path, void *status) {                                      \
        const char *real = WJ_REDIRECT(path);                                                      \
        int result = WJ_NEXT(name)(real, status);                                                  \
        int fd = result == 0 ? WJ_NEXT(open)(real, O_PATH | O_CLOEXEC) : -1;                       \
        if (fd < 0)                                                                                \
            return result;                                                                         \
        const char *root = seeming_root(fd);                                                       \
        close(fd);                                                                                 \
        if (root)                                                                                  \
            WJ_NEXT(name)(root, status);                                                           \
        return 0;                                                                                  \
    }                                                                                              \
    WJ_INTERCEPT(int, f##name, int fd, void *status) {                                             \
        int result = WJ_NEXT(f##name)(fd, status);                                                 \
        const char *root = result == 0 ? seeming_root(fd) : NULL;                                  \
        if (root)                                                                                  \
            WJ_NEXT(name)(root, status);                                                           \
        return result;                                                                             \
    }

FILE_SYSTEM(statfs)
FILE_SYSTEM(statfs64)
FILE_SYSTEM(statvfs)
FILE_SYSTEM(statvfs64)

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
