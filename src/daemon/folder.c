#include "daemon/folder.h"

#include "base/util.h"
#include "base/wire.h"
#include "daemon/tree.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RANDOM_PART "XXXXXX"

static int open_folder(const char *folder) {
    return open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool make_in(const char *parent, char folder[PATH_MAX]) {
    char resolved[PATH_MAX];
    struct sockaddr_un address;
    return parent && realpath(parent, resolved) &&
           snprintf(folder, PATH_MAX, "%s/wavejit-private-" RANDOM_PART, resolved) < PATH_MAX &&
           wj_wire_address(folder, &address) && mkdtemp(folder);
}

int wj_folder_make_private(char folder[PATH_MAX]) {
    const char *parents[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/dev/shm", "/tmp"};
    for (size_t i = 0; i < WJ_COUNT(parents); i++) {
        if (!make_in(parents[i], folder))
            continue;
        int fd = open_folder(folder);
        // Where locks do not work, no sweep can take one either.
        (void)flock(fd, LOCK_EX);
        return fd;
    }
    return -1;
}

// A folder without a socket is still being made, and may not be locked yet.
static bool is_abandoned(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           faccessat(fd, WJ_SOCKET_NAME, F_OK, 0) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

void wj_folder_sweep_beside(const char *folder) {
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%.*s??????",
                   (int)(strlen(folder) - strlen(RANDOM_PART)), folder);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int fd = open_folder(found.gl_pathv[i]);
        if (fd < 0)
            continue;
        if (is_abandoned(fd))
            wj_tree_remove(found.gl_pathv[i]);
        close(fd);
    }
    globfree(&found);
}
