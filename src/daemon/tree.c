#include "daemon/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(wj_tree *tree, bool succeeded) {
    if (!succeeded && !tree->error)
        tree->error = errno;
}

static bool join(wj_tree *tree, char path[PATH_MAX], const char *folder, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        tree->error = ENAMETOOLONG;
    return !tree->error;
}

static bool make_folder(char *path) {
    if (mkdir(path, 0755) == 0 || errno == EEXIST)
        return true;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash)
        return false;
    *slash = '\0';
    bool has_parent = make_folder(path);
    *slash = '/';
    return has_parent && mkdir(path, 0755) == 0;
}

void wj_tree_enter(wj_tree *tree, const char *format, ...) {
    char name[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    if (join(tree, tree->folder, tree->root, name))
        check(tree, make_folder(tree->folder));
}

static int create(wj_tree *tree, const char *name, mode_t mode) {
    char path[PATH_MAX];
    if (!join(tree, path, tree->folder, name))
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    check(tree, fd >= 0);
    return fd;
}

void wj_tree_file(wj_tree *tree, const char *name, const char *format, ...) {
    int fd = create(tree, name, 0444);
    if (fd < 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    check(tree, vdprintf(fd, format, arguments) >= 0);
    va_end(arguments);
    close(fd);
}

void wj_tree_bytes(wj_tree *tree, const char *name, const void *bytes, size_t size) {
    int fd = create(tree, name, 0444);
    if (fd < 0)
        return;
    check(tree, write(fd, bytes, size) == (ssize_t)size);
    close(fd);
}

void wj_tree_replace(wj_tree *tree, const char *name, uint64_t number) {
    char partial[PATH_MAX];
    char path[PATH_MAX];
    if (!join(tree, partial, tree->folder, ".partial") || !join(tree, path, tree->folder, name))
        return;
    wj_tree_file(tree, ".partial", "%" PRIu64 "\n", number);
    check(tree, !tree->error && rename(partial, path) == 0);
    if (tree->error)
        unlink(partial);
}

void wj_tree_node(wj_tree *tree, const char *name) {
    int fd = create(tree, name, 0600);
    if (fd < 0)
        return;
    check(tree, fchmod(fd, S_ISVTX | 0666) == 0);
    close(fd);
}

void wj_tree_link(wj_tree *tree, const char *name, const char *format, ...) {
    char target[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(target, sizeof target, format, arguments);
    va_end(arguments);
    char path[PATH_MAX];
    if (join(tree, path, tree->folder, name))
        check(tree, symlink(target, path) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

void wj_tree_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
