#include "daemon/huge_pages.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int mount_tmpfs(void) {
    int context = (int)syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    // The ledger limits the size, as it does for memfd.
    bool created = syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "huge", "advise", 0) == 0 &&
                   syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "size", "0", 0) == 0 &&
                   syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    int root = created ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0) : -1;
    close(context);
    return root;
}

static bool write_setting(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = dprintf(fd, "%s", text) > 0;
    close(fd);
    return written;
}

static bool map_identity(const char *path, unsigned id) {
    char line[32];
    (void)snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_setting(path, line);
}

// An ordinary user may mount a tmpfs in a user namespace. A child does so, which shares this
// process's descriptors and gives the new one's number as its exit status.
static int mount_in_namespace(void) {
    enum { FAILED = 255 };
    uid_t user = geteuid();
    gid_t group = getegid();
    pid_t child =
        (pid_t)syscall(SYS_clone, CLONE_FILES | CLONE_NEWUSER | CLONE_NEWNS, NULL, NULL, NULL, 0);
    if (child == 0) {
        bool mapped = write_setting("/proc/self/setgroups", "deny") &&
                      map_identity("/proc/self/uid_map", user) &&
                      map_identity("/proc/self/gid_map", group);
        int root = mapped ? mount_tmpfs() : -1;
        _exit(root >= 0 && root < FAILED ? root : FAILED);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, __WALL) < 0 || !WIFEXITED(status))
        return -1;
    return WEXITSTATUS(status) == FAILED ? -1 : WEXITSTATUS(status);
}

int wj_open_huge_page_folder(void) {
    int root = mount_tmpfs();
    return root >= 0 ? root : mount_in_namespace();
}
