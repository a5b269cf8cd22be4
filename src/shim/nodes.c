#include "shim/nodes.h"

#include "shim/paths.h"
#include "target/device.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static struct {
    dev_t filesystem;
    ino_t inode;
    dev_t number;
} nodes[1 + 2 * WJ_MAX_GPUS];
static size_t node_count;

// The system calls here are direct, since libc's names for them lead back to this file.
static void add_node(int folder, const char *name, dev_t number) {
    struct stat status;
    if (node_count == WJ_COUNT(nodes) || syscall(SYS_newfstatat, folder, name, &status, 0) < 0)
        return;
    nodes[node_count].filesystem = status.st_dev;
    nodes[node_count].inode = status.st_ino;
    nodes[node_count++].number = number;
}

static void find_nodes(void) {
    char kfd[WJ_PATH_BYTES], dri[WJ_PATH_BYTES];
    if (!wj_place_in_tree("/dev/kfd", kfd) || !wj_place_in_tree("/dev/dri", dri))
        return;
    int saved_errno = errno;
    add_node(AT_FDCWD, kfd, makedev(WJ_KFD_MAJOR, 0));
    int folder = (int)syscall(SYS_openat, AT_FDCWD, dri, O_RDONLY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (const char *next = entries; next < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)next;
            const char *minor = strpbrk(entry->d_name, "0123456789");
            if (minor)
                add_node(folder, entry->d_name,
                         makedev(WJ_DRM_MAJOR, (unsigned)strtoul(minor, NULL, 10)));
            next += entry->d_reclen;
        }
    }
    syscall(SYS_close, folder);
    errno = saved_errno;
}

bool wj_node_may_be_named(const char *name) {
    return strcmp(name, "kfd") == 0 || strncmp(name, "card", strlen("card")) == 0 ||
           strncmp(name, "renderD", strlen("renderD")) == 0;
}

dev_t wj_node_of_file(mode_t mode, dev_t filesystem, ino_t inode) {
    // The sticky bit, which means nothing on a regular file, spares other files the search.
    if (!S_ISREG(mode) || !(mode & S_ISVTX))
        return 0;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_nodes);
    for (size_t i = 0; i < node_count; i++)
        if (nodes[i].filesystem == filesystem && nodes[i].inode == inode)
            return nodes[i].number;
    return 0;
}

dev_t wj_node_of_descriptor(int fd) {
    struct stat status;
    int saved_errno = errno;
    if (syscall(SYS_fstat, fd, &status) == 0)
        return wj_node_of_file(status.st_mode, status.st_dev, status.st_ino);
    errno = saved_errno;
    return 0;
}

void wj_node_disguise(struct stat *status) {
    dev_t number = wj_node_of_file(status->st_mode, status->st_dev, status->st_ino);
    if (number) {
        status->st_mode = S_IFCHR | 0666;
        status->st_rdev = number;
    }
}
