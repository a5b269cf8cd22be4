#include "base/runtime_folder.h"

#include "base/log.h"
#include "base/wire.h"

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

void wj_runtime_folder_name(char name[PATH_MAX]) {
    const char *chosen = setting("WAVEJIT_RUNTIME_DIR");
    if (chosen || (chosen = setting("ROCJITSU_RUNTIME_DIR")))
        (void)snprintf(name, PATH_MAX, "%s", chosen);
    else if ((chosen = setting("XDG_RUNTIME_DIR")))
        (void)snprintf(name, PATH_MAX, "%s/wavejit", chosen);
    else
        (void)snprintf(name, PATH_MAX, "%s/wavejit-%u",
                       (chosen = setting("TMPDIR")) ? chosen : "/tmp", geteuid());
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
