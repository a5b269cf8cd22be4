#include "protocol/runtime_folder.h"

#include "protocol/wire.h"
#include "util/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

bool wj_runtime_folder_name(char name[PATH_MAX]) {
    const char *chosen = setting("WAVEJIT_RUNTIME_DIR"), *parent = NULL;
    if (chosen || (chosen = setting("ROCJITSU_RUNTIME_DIR")))
        (void)snprintf(name, PATH_MAX, "%s", chosen);
    else if ((parent = setting("XDG_RUNTIME_DIR")))
        (void)snprintf(name, PATH_MAX, "%s/wavejit", parent);
    else
        (void)snprintf(name, PATH_MAX, "%s/wavejit-%u",
                       (parent = setting("TMPDIR")) ? parent : "/tmp", geteuid());
    return chosen;
}

static bool fits_socket(const char *folder) {
    struct sockaddr_un address;
    if (wj_wire_address(folder, &address))
        return true;
    wj_log("the socket path %s/" WJ_SOCKET_NAME " is too long: it has %zu bytes, and the limit is "
           "%zu; choose a shorter WAVEJIT_RUNTIME_DIR",
           folder, strlen(folder) + strlen("/" WJ_SOCKET_NAME), sizeof address.sun_path - 1);
    return false;
}

wj_folder_state wj_runtime_folder_resolve(const char *name, char folder[PATH_MAX]) {
    struct stat link, target;
    if (!fits_socket(name))
        return WJ_FOLDER_REFUSED;
    if (lstat(name, &link) < 0 || !realpath(name, folder) || stat(folder, &target) < 0) {
        if (errno == ENOENT)
            return WJ_FOLDER_MISSING;
        wj_log("cannot use the runtime folder %s: %m", name);
    } else if (!S_ISDIR(target.st_mode)) {
        wj_log("the runtime folder %s is not a folder", name);
    } else if (target.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0)) {
        wj_log("the runtime folder %s is owned by another user (uid %u)", name,
               target.st_uid != geteuid() ? target.st_uid : link.st_uid);
    } else if (fits_socket(folder)) {
        return WJ_FOLDER_USABLE;
    }
    return WJ_FOLDER_REFUSED;
}

static char current_daemon[PATH_MAX];

const char *wj_current_daemon(void) {
    return *current_daemon ? current_daemon : setting(WJ_FOLDER_VARIABLE);
}

void wj_set_current_daemon(const char *folder) {
    (void)snprintf(current_daemon, sizeof current_daemon, "%s", folder);
}
