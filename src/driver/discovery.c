// Finds this process's daemon. The launcher names one. A library that was preloaded by hand takes
// the shared daemon, or else has the command start a private one.
#include "driver/driver.h"
#include "protocol/runtime_folder.h"
#include "protocol/wire.h"
#include "util/installation.h"
#include "util/log.h"
#include "util/spawn.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char runtime_folder[PATH_MAX];
static bool runtime_folder_was_chosen;
static bool found;

static void read_environment(void) {
    // Its path may be relative, as may the folder's below, and the program may change its own. It
    // also needs the loader's lock, which a worker must never wait for.
    wj_installation();
    const char *named = wj_current_daemon();
    found = named;
    if (found) {
        wj_set_current_daemon(named);
        return;
    }
    char name[PATH_MAX], here[PATH_MAX];
    runtime_folder_was_chosen = wj_runtime_folder_name(name);
    if (*name == '/' || !getcwd(here, sizeof here) ||
        snprintf(runtime_folder, PATH_MAX, "%s/%s", here, name) >= PATH_MAX)
        memcpy(runtime_folder, name, PATH_MAX);
}

void wj_driver_read_environment(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
}

static bool is_live(const char *folder) {
    int socket = wj_wire_connect(folder);
    if (socket < 0)
        return errno != ENOENT && errno != ECONNREFUSED; // Other causes are worth reporting.
    close(socket);
    return true;
}

// The command logs its own failures.
static bool start_private(char folder[PATH_MAX]) {
    char command[PATH_MAX], pid[16];
    (void)snprintf(command, sizeof command, "%s/bin/wavejit", wj_installation());
    (void)snprintf(pid, sizeof pid, "%d", getpid());
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        wj_log("cannot start a daemon: %m");
        return false;
    }
    int error = wj_spawn((char *[]){command, WJ_PRELOAD_ARGUMENT, pid, NULL}, ends[1], true);
    if (error)
        wj_log("no daemon is running, and %s cannot be started: %s", command, strerror(error));
    close(ends[1]);
    ssize_t length = error ? 0 : TEMP_FAILURE_RETRY(recv(ends[0], folder, PATH_MAX - 1, 0));
    close(ends[0]);
    folder[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static void discover(void) {
    wj_driver_read_environment();
    if (found)
        return;
    int saved_errno = errno;
    char folder[PATH_MAX];
    wj_folder_state state = wj_runtime_folder_resolve(runtime_folder, folder);
    bool shared = state == WJ_FOLDER_USABLE && is_live(folder);
    bool refused = state == WJ_FOLDER_REFUSED && runtime_folder_was_chosen;
    found = shared || (!refused && start_private(folder));
    if (found)
        wj_set_current_daemon(folder);
    errno = saved_errno;
}

const char *wj_driver_folder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return found ? wj_current_daemon() : NULL;
}
