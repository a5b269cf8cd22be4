#include "shim/paths.h"

#include "base/util.h"
#include "base/wire.h"
#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum {
    WHOLE,   // This name and everything below it.
    PREFIX,  // Every name that starts like this.
    OVERLAY, // Those names that start like this and that the tree has. The rest are the host's.
} match_kind;

static const struct {
    const char *start;
    match_kind kind;
} redirected[] = {
    {"/dev/kfd", WHOLE},
    {"/dev/dri", WHOLE},
    {"/sys/class/kfd", WHOLE},
    {"/sys/class/drm", WHOLE},
    {"/sys/devices/virtual/kfd", WHOLE},
    {"/sys/module/amdgpu", WHOLE},
    {"/sys/dev/char/226:", PREFIX},
    {"/sys/bus/pci/devices/0", OVERLAY},
    {"/sys/class/pci_bus/0", OVERLAY},
    {"/sys/devices/pci", OVERLAY},
};

static bool place_in_tree(const char *path, size_t length, char buffer[WJ_PATH_BYTES]) {
    const char *folder = wj_driver_folder();
    return folder && snprintf(buffer, WJ_PATH_BYTES, "%s/" WJ_TREE_NAME "%.*s", folder, (int)length,
                              path) < WJ_PATH_BYTES;
}

static bool tree_has(const char *path, size_t length) {
    char place[WJ_PATH_BYTES];
    int saved_errno = errno;
    bool found =
        place_in_tree(path, length, place) && syscall(SYS_faccessat, AT_FDCWD, place, F_OK) == 0;
    errno = saved_errno;
    return found;
}

static bool belongs_to_gpus(const char *path) {
    if (!path || (strncmp(path, "/dev/", 5) != 0 && strncmp(path, "/sys/", 5) != 0))
        return false;
    for (size_t i = 0; i < WJ_COUNT(redirected); i++) {
        size_t length = strlen(redirected[i].start);
        if (strncmp(path, redirected[i].start, length) != 0)
            continue;
        size_t rest_of_name = strcspn(path + length, "/");
        switch (redirected[i].kind) {
        case WHOLE: return rest_of_name == 0;
        case PREFIX: return true;
        case OVERLAY: return tree_has(path, length + rest_of_name);
        }
    }
    return false;
}

static bool tells_of_usage(const char *path) {
    return strstr(path, "vram_used") || strstr(path, "/kfd/proc");
}

const char *wj_path_redirect(const char *path, char buffer[WJ_PATH_BYTES]) {
    if (!belongs_to_gpus(path) || !place_in_tree(path, strlen(path), buffer))
        return path;
    if (tells_of_usage(path))
        wj_driver_refresh_usage();
    return buffer;
}

void wj_path_restore(char *path) {
    char root[WJ_PATH_BYTES];
    if (!place_in_tree("", 0, root))
        return;
    size_t length = strlen(root);
    if (strncmp(path, root, length) == 0 && path[length] == '/')
        memmove(path, path + length, strlen(path + length) + 1);
}
