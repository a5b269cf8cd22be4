#include "daemon/daemon.h"

#include "base/log.h"
#include "base/wire.h"
#include "daemon/folder.h"
#include "daemon/server.h"
#include "daemon/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_tree(const wj_machine *machine, const char *folder) {
    char root[PATH_MAX];
    (void)snprintf(root, sizeof root, "%s/" WJ_TREE_NAME, folder);
    wj_tree tree = {.root = root};
    wj_sysfs_write_kfd(&tree, machine);
    wj_sysfs_write_drm(&tree, machine);
    errno = tree.error;
    return !tree.error;
}

// The daemon must not hold the program's pipes or locks open.
static void close_inherited(const wj_server_config *config, int lock) {
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; descriptors && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != dirfd(descriptors) && fd != config->listener && fd != config->owner_pidfd &&
            fd != lock)
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
    int null = -1;
    do
        null = open("/dev/null", O_RDWR);
    while (null >= 0 && null < STDERR_FILENO);
}

static _Noreturn void run(const wj_server_config *config, const char *folder, int lock) {
    setsid();
    prctl(PR_SET_NAME, "wavejit-daemon");
    // The compiler's processes must not fall to the program, which may be a container's first.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    (void)signal(SIGCHLD, SIG_IGN);
    // Listening again makes SO_PEERCRED name this process, and not the launcher.
    (void)listen(config->listener, SOMAXCONN);
    close_inherited(config, lock);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    wj_folder_sweep_beside(folder);
    if (chdir("/") == 0)
        wj_server_run(config);
    wj_tree_remove(folder);
    _exit(EXIT_SUCCESS);
}

// Like fork, but the new process is one that the caller's wait() never sees.
static pid_t fork_detached(void) {
    // Orphans come back to a container's first process. A child with no exit signal is as hidden.
    if (getpid() == 1)
        return (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    pid_t middle = fork();
    if (middle == 0) {
        pid_t daemon = fork();
        if (daemon != 0)
            _exit(daemon < 0 ? errno : 0);
    }
    if (middle <= 0)
        return middle;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(middle, &status, 0));
    errno = WEXITSTATUS(status);
    return errno ? -1 : middle;
}

bool wj_daemon_start_private(const wj_machine *machine, char folder[PATH_MAX]) {
    int lock = wj_folder_make_private(folder);
    if (lock < 0) {
        wj_log("cannot make a folder in /tmp: %m");
        return false;
    }
    wj_compiler compiler = {0};
    wj_compiler_locate(&compiler);
    wj_server_config config = {
        .compiler = &compiler,
        .machine = machine,
        .owner = getpid(),
        .owner_pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0),
        .listener = write_tree(machine, folder) ? wj_wire_listen(folder) : -1,
    };
    pid_t daemon = config.listener >= 0 ? fork_detached() : -1;
    if (daemon == 0)
        run(&config, folder, lock);
    if (daemon < 0) {
        wj_log("cannot start a daemon in %s: %m", folder);
        wj_tree_remove(folder);
    }
    if (config.listener >= 0)
        close(config.listener);
    if (config.owner_pidfd >= 0)
        close(config.owner_pidfd);
    close(lock);
    return daemon > 0;
}
