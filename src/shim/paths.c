// The tree is laid over /dev and /sys at a few entries, much as if each were a mount point. Every
// path of every process comes by here, so one is first judged by its words alone. The few that
// could cross such an entry are resolved as the kernel would, a name at a time, since links and
// ".." lead both into the tree and out of it.
//
// System calls are direct, because libc's names for them lead back here. Nothing allocates, because
// programs open files in signal handlers.
#include "shim/paths.h"

#include "driver/driver.h"
#include "protocol/runtime_folder.h"
#include "protocol/wire.h"
#include "util/pattern.h"
#include "util/util.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

typedef enum {
    ALWAYS,        // It hides the host's own, and so the host's GPUs.
    IF_TREE_HAS,   // The rest of that pattern are the host's.
    IF_HOST_LACKS, // Otherwise the host's folder gains entries.
} condition;

static const struct {
    const char *folder, *name; // Patterns.
    condition when;
} entries[] = {
    {"^/dev$", "^kfd$", ALWAYS},
    {"^/dev$", "^dri$", ALWAYS},
    {"^/sys/class$", "^kfd$", ALWAYS},
    {"^/sys/class$", "^drm$", ALWAYS},
    {"^/sys/devices/virtual$", "^kfd$", ALWAYS},
    {"^/sys/module$", "^amdgpu$", ALWAYS},
    {"^/sys/bus/pci/drivers$", "^amdgpu$", ALWAYS},
    {"^/sys/dev/char$", "^226:", ALWAYS},
    {"^/sys/bus/pci/devices$", ":", IF_TREE_HAS},
    {"^/sys/class/pci_bus$", ":", IF_TREE_HAS},
    {"^/sys/devices/pci", ":", IF_TREE_HAS},
    {"^/sys/devices$", "^pci*:", IF_HOST_LACKS},
    {"^/sys/bus$", "^pci$", IF_HOST_LACKS},
    {"^/sys/class$", "^pci_bus$", IF_HOST_LACKS},
};

// A name in the table above is one of these, or has a colon.
static const char *const entry_names[] = {"kfd", "dri", "drm", "amdgpu", "pci", "pci_bus"};
// What the daemon writes afresh when it is asked for.
static const char *const usage_names[] = {"mem_info_vram_used", "mem_info_vis_vram_used",
                                          "gpu_busy_percent", "proc"};

static bool is_name(const char *start, size_t length, const char *name) {
    return *start == *name && strncmp(start, name, length) == 0 && !name[length];
}

static bool has_name(const char *path, const char *const *names, size_t count) {
    for (size_t length = 0; *(path += length + strspn(path + length, "/"));) {
        length = strcspn(path, "/");
        for (size_t i = 0; i < count; i++)
            if (is_name(path, length, names[i]))
                return true;
    }
    return false;
}

static bool names_entry(const char *path) {
    return strchr(path, ':') || has_name(path, entry_names, WJ_COUNT(entry_names));
}

static bool tells_of_usage(const char *path) {
    return has_name(path, usage_names, WJ_COUNT(usage_names));
}

static bool climbs(const char *path) {
    return has_name(path, (const char *const[]){".."}, 1);
}

static bool is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_in_dev_or_sys(const char *path) {
    while (path[0] == '/' && (path[1] == '/' || (path[1] == '.' && path[2] == '/')))
        path += path[1] == '/' ? 1 : 2;
    return is_within(path, "/dev") || is_within(path, "/sys");
}

static bool join(char out[WJ_PATH_BYTES], const char *first, const char *second,
                 const char *third) {
    if (strlen(first) + strlen(second) + strlen(third) >= WJ_PATH_BYTES)
        return false;
    stpcpy(stpcpy(stpcpy(out, first), second), third);
    return true;
}

bool wj_place_in_tree(const char *path, char place[WJ_PATH_BYTES]) {
    const char *folder = wj_driver_folder();
    return folder && join(place, folder, "/" WJ_TREE_NAME, path);
}

const char *wj_path_of_place(const char *place) {
    const char *folder = wj_current_daemon();
    if (!folder || !is_within(place, folder) ||
        !is_within(place + strlen(folder), "/" WJ_TREE_NAME))
        return NULL;
    const char *path = place + strlen(folder) + strlen("/" WJ_TREE_NAME);
    return is_in_dev_or_sys(path) ? path : NULL;
}

void wj_path_restore(char *place) {
    const char *path = wj_path_of_place(place);
    if (path)
        memmove(place, path, strlen(path) + 1);
}

static bool read_link(const char *place, char target[WJ_PATH_BYTES]) {
    long length = syscall(SYS_readlinkat, AT_FDCWD, place, target, WJ_PATH_BYTES);
    bool fits = length > 0 && length < WJ_PATH_BYTES;
    target[fits ? length : 0] = '\0';
    return fits;
}

bool wj_place_of_descriptor(int fd, char place[WJ_PATH_BYTES]) {
    int saved_errno = errno;
    char link[48];
    (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    bool found =
        fd == AT_FDCWD ? syscall(SYS_getcwd, place, WJ_PATH_BYTES) > 0 : read_link(link, place);
    errno = saved_errno;
    return found && *place == '/';
}

// Of a link itself, and 0 for what is missing.
static mode_t mode_of(const char *place) {
    struct stat status;
    int saved_errno = errno;
    bool found = syscall(SYS_newfstatat, AT_FDCWD, place, &status, AT_SYMLINK_NOFOLLOW) == 0;
    errno = saved_errno;
    return found ? status.st_mode : 0;
}

bool wj_folder_has_gpu_entries(const char *folder) {
    for (size_t i = 0; i < WJ_COUNT(entries); i++)
        if (wj_matches(entries[i].folder, folder))
            return true;
    return false;
}

bool wj_entry_belongs_to_gpus(const char *folder, const char *name) {
    char path[WJ_PATH_BYTES], place[WJ_PATH_BYTES];
    for (size_t i = 0; i < WJ_COUNT(entries); i++) {
        if (!wj_matches(entries[i].name, name) || !wj_matches(entries[i].folder, folder))
            continue;
        condition when = entries[i].when;
        return join(path, folder, "/", name) && (when != IF_HOST_LACKS || !mode_of(path)) &&
               wj_place_in_tree(path, place) && (when == ALWAYS || mode_of(place));
    }
    return false;
}

typedef struct {
    char done[WJ_PATH_BYTES]; // Canonical, and empty for the root.
    char rest[WJ_PATH_BYTES];
    size_t entry_end; // Where in `done` the GPUs' entry ends, or 0 while it is the host's.
    bool met_tree;
} resolution;

static void drop_name(resolution *walk) {
    char *slash = strrchr(walk->done, '/');
    if (slash)
        *slash = '\0';
    if (strlen(walk->done) < walk->entry_end)
        walk->entry_end = 0;
}

static bool add_name(resolution *walk, const char *name) {
    size_t length = strlen(walk->done);
    bool enters = !walk->entry_end && wj_entry_belongs_to_gpus(walk->done, name);
    if (length + 1 + strlen(name) >= WJ_PATH_BYTES)
        return false;
    stpcpy(stpcpy(walk->done + length, "/"), name);
    if (enters)
        walk->entry_end = strlen(walk->done);
    walk->met_tree |= enters;
    return true;
}

static bool place_so_far(const resolution *walk, char place[WJ_PATH_BYTES]) {
    return walk->entry_end ? wj_place_in_tree(walk->done, place) : join(place, walk->done, "", "");
}

// Takes names from `rest`, up to the last, which is left for the kernel to follow or not. It stops
// early where the kernel will fail. Folders that the host lacks may still lead to an entry.
static bool resolve(resolution *walk, char scratch[WJ_PATH_BYTES]) {
    char target[WJ_PATH_BYTES];
    for (unsigned links = 0; links < MOST_LINKS;) {
        const char *start = walk->rest + strspn(walk->rest, "/");
        size_t length = strcspn(start, "/");
        if (!length)
            return true;
        *(char *)mempcpy(scratch, start, length) = '\0';
        memmove(walk->rest, start + length, strlen(start + length) + 1);
        if (strcmp(scratch, "..") == 0)
            drop_name(walk);
        if (strcmp(scratch, "..") == 0 || strcmp(scratch, ".") == 0)
            continue;
        if (!add_name(walk, scratch) || !place_so_far(walk, scratch))
            return false;
        mode_t mode = *walk->rest ? mode_of(scratch) : S_IFREG;
        if (S_ISDIR(mode) || (!mode && !walk->entry_end && !climbs(walk->rest)))
            continue;
        if (!S_ISLNK(mode))
            return true;
        if (!read_link(scratch, target) || !join(scratch, target, walk->rest, ""))
            return false;
        memcpy(walk->rest, scratch, WJ_PATH_BYTES);
        do
            drop_name(walk);
        while (*target == '/' && *walk->done);
        links++;
    }
    return false;
}

// A walk such as find's of /tmp may come into the tree by its own name, and must find the same way
// back. A descriptor does not tell how it was reached, so the thread remembers how it last came in.
static _Thread_local bool came_by_own_name __attribute__((tls_model("initial-exec")));

// Kept apart, so that other paths need little stack.
__attribute__((noinline)) static bool find_place(int at, const char *path,
                                                 char place[WJ_PATH_BYTES]) {
    resolution walk = {0};
    const char *base = "";
    if (*path != '/') {
        if (!wj_place_of_descriptor(at, place))
            return false;
        const char *in_tree = wj_path_of_place(place);
        if (in_tree && came_by_own_name)
            return false;
        base = in_tree ? in_tree : place;
        bool may_arrive = is_in_dev_or_sys(base) || strcmp(base, "/") == 0 || climbs(path);
        if (!in_tree && !(may_arrive && names_entry(path)))
            return false;
        walk.met_tree = in_tree;
    }
    if (!join(walk.rest, base, "/", path) || !resolve(&walk, place) || !walk.met_tree)
        return false;
    char whole[WJ_PATH_BYTES];
    if (!join(whole, walk.done, walk.rest, *walk.done ? "" : "/"))
        return false;
    if (!walk.entry_end)
        return join(place, whole, "", "");
    came_by_own_name = false;
    if (tells_of_usage(whole))
        wj_driver_refresh_usage();
    return wj_place_in_tree(whole, place);
}

const char *wj_path_redirect(int at, const char *path, char buffer[WJ_PATH_BYTES]) {
    if (!path)
        return path;
    if (strcmp(path, WJ_TREE_NAME) == 0)
        came_by_own_name = true;
    bool may_cross = *path == '/' ? (is_in_dev_or_sys(path) || climbs(path)) && names_entry(path)
                                  : names_entry(path) || climbs(path) || tells_of_usage(path);
    int saved_errno = errno;
    bool found = may_cross && find_place(at, path, buffer);
    errno = saved_errno;
    return found ? buffer : path;
}

static bool is_above_entries(const char *folder) {
    for (size_t i = 0; i < WJ_COUNT(entries); i++)
        if (is_within(entries[i].folder + strlen("^"), folder))
            return true;
    return wj_folder_has_gpu_entries(folder);
}

bool wj_path_leads_to_gpus(int at, const char *path) {
    char place[WJ_PATH_BYTES];
    int saved_errno = errno;
    int fd = (int)syscall(SYS_openat, at, WJ_REDIRECT_AT(at, path), O_PATH | O_CLOEXEC);
    bool found = fd >= 0 && wj_place_of_descriptor(fd, place);
    if (fd >= 0)
        syscall(SYS_close, fd);
    errno = saved_errno;
    return found && (wj_path_of_place(place) || is_above_entries(place));
}
