#include "daemon/daemon.h"

#include "daemon/folder.h"
#include "daemon/loop.h"
#include "daemon/sysfs.h"
#include "protocol/runtime_folder.h"
#include "protocol/settings.h"
#include "util/descriptor.h"
#include "util/json/json.h"
#include "util/log.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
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

enum { JOIN_SECONDS = 30, JOIN_PAUSE_MILLISECONDS = 5 };

static bool write_tree(const wj_machine *machine, const char *folder) {
    char root[PATH_MAX + sizeof WJ_TREE_NAME];
    (void)snprintf(root, sizeof root, "%s/" WJ_TREE_NAME, folder);
    // In a folder that others may write to, it must not be one of theirs.
    if (mkdir(root, 0700) < 0)
        return false;
    wj_tree tree = {.root = root};
    wj_sysfs_write_kfd(&tree, machine);
    wj_sysfs_write_drm(&tree, machine);
    errno = tree.error;
    return !tree.error;
}

// Clients can connect from here on. Returns NULL, having cleaned the folder, if it fails.
static wj_server *open_server(const wj_config *config, wj_folder *folder) {
    wj_machine machine = wj_machine_of(&config->model, config->gpus);
    for (uint32_t i = 0; i < machine.count && wj_settings()->backend == WJ_BACKEND_CUDA; i++) {
        machine.devices[i].hides_vram = true;
        machine.devices[i].integrated = false;
        if (config->model.integrated)
            machine.devices[i].capability &= ~(uint32_t)WJ_CAPABILITY_COHERENT_HOST;
    }
    bool fits = sizeof(wj_ledger) <= wj_largest_file();
    int listener = fits && write_tree(&machine, folder->path) ? wj_folder_listen(folder) : -1;
    if (listener < 0) {
        if (fits)
            wj_log("cannot start a daemon in %s: %m", folder->path);
        else
            wj_log("cannot start a daemon: ulimit -f must allow %zu MiB of shared memory",
                   (sizeof(wj_ledger) >> 20) + 1);
        wj_folder_clean(folder);
        return NULL;
    }
    wj_server *server = wj_allocate(1, sizeof *server);
    server->machine = machine;
    server->folder = folder->path;
    server->listener = listener;
    wj_compiler_locate(&server->compiler, wj_settings()->compiler);
    return server;
}

static bool run(wj_server *server, const wj_folder *folder) {
    // The compiler's processes must not fall to the program, which may be a container's first.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    (void)signal(SIGCHLD, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    // Otherwise they would count as the program's descendants.
    unsetenv(WJ_FOLDER_VARIABLE);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    if (folder->is_temporary)
        wj_folder_sweep_beside(folder);
    bool served = chdir("/") == 0 && wj_server_run(server);
    wj_plugins_stop(server->plugins);
    wj_folder_clean(folder);
    return served;
}

bool wj_daemon_serve(const wj_config *config) {
    wj_server_hold_signals();
    wj_folder folder;
    wj_plugins *plugins = wj_folder_claim_shared(&folder) ? wj_plugins_start(config) : NULL;
    wj_server *server = plugins ? open_server(config, &folder) : NULL;
    if (!server)
        return false;
    server->plugins = plugins;
    server->is_permanent = true;
    return run(server, &folder);
}

static bool has_plugins(const wj_config *config) {
    return json_object_object_length(config->plugins);
}

// The daemon must not hold the program's pipes or locks open. Those that it keeps move aside, in
// case they have the numbers of standard streams that the launcher lacked.
static void close_inherited(int *const kept[], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*kept[i] <= STDERR_FILENO)
            *kept[i] = wj_move_descriptor_aside(*kept[i]);
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; descriptors && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        bool keep = fd == STDOUT_FILENO || fd == STDERR_FILENO || fd == dirfd(descriptors);
        for (size_t i = 0; i < count; i++)
            keep |= fd == *kept[i];
        if (!keep)
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
    int null = -1;
    do
        null = open("/dev/null", O_RDWR);
    while (null >= 0 && null <= STDERR_FILENO);
    close(null);
}

// A stream that is a sink stays, so that whoever reads it to its end gets the plugins' last words.
static void close_output(const wj_config *config) {
    unsigned sinks = has_plugins(config) ? config->sinks : 0;
    if (!(sinks & WJ_SINK_STDOUT))
        dup2(STDIN_FILENO, STDOUT_FILENO);
    if (!(sinks & WJ_SINK_STDERR))
        dup2(STDIN_FILENO, STDERR_FILENO);
}

static _Noreturn void run_detached(const wj_config *config, wj_server *server, wj_folder *folder,
                                   wj_owner owner, int ready) {
    wj_server_hold_signals();
    setsid();
    prctl(PR_SET_NAME, "wavejit-daemon");
    // Listening again makes SO_PEERCRED name this process, and not the launcher.
    (void)listen(server->listener, SOMAXCONN);
    int *const kept[] = {&server->listener, &folder->lock, &owner.pidfd, &ready};
    close_inherited(kept, WJ_COUNT(kept));
    server->plugins = wj_plugins_start(config);
    bool started = server->plugins;
    send(ready, &started, sizeof started, MSG_NOSIGNAL);
    close(ready);
    if (!started)
        _exit(EXIT_FAILURE);
    close_output(config);
    wj_owners_add(&server->owners, owner);
    _exit(run(server, folder) ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Only plugins can fail in the daemon, so a launch without any does not wait for it.
static bool has_started(const wj_config *config, int ready) {
    bool started = !has_plugins(config);
    if (!started && TEMP_FAILURE_RETRY(read(ready, &started, sizeof started)) <= 0)
        wj_log("a plugin crashed the daemon as it started");
    return started;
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

static bool start(const wj_config *config, wj_folder *folder, pid_t pid, char path[PATH_MAX]) {
    wj_server *server = open_server(config, folder);
    if (!server)
        return false;
    wj_owner owner = wj_owner_open(pid);
    int ready[2] = {-1, -1};
    pid_t daemon = socketpair(AF_UNIX, SOCK_STREAM, 0, ready) == 0 ? fork_detached() : -1;
    if (daemon == 0)
        run_detached(config, server, folder, owner, ready[1]);
    if (daemon < 0)
        wj_log("cannot start a daemon in %s: %m", folder->path);
    close(ready[1]);
    bool started = daemon > 0 && has_started(config, ready[0]);
    close(ready[0]);
    if (!started)
        wj_folder_clean(folder);
    if (owner.pidfd >= 0)
        close(owner.pidfd);
    close(server->listener);
    close(folder->lock);
    free(server);
    memcpy(path, folder->path, PATH_MAX);
    return started;
}

bool wj_daemon_start_private(const wj_config *config, char folder[PATH_MAX]) {
    wj_folder claimed;
    return wj_folder_claim_private(&claimed) && start(config, &claimed, getpid(), folder);
}

bool wj_daemon_start_shared(const wj_config *config, char folder[PATH_MAX]) {
    wj_folder claimed;
    return wj_folder_claim_shared(&claimed) && start(config, &claimed, getpid(), folder);
}

int wj_daemon_connect(const char *name, char folder[PATH_MAX]) {
    char runtime[PATH_MAX];
    wj_runtime_folder_name(runtime);
    name = name ? name : runtime;
    wj_folder_state state = wj_runtime_folder_resolve(name, folder);
    if (state == WJ_FOLDER_REFUSED)
        return -1;
    int socket = state == WJ_FOLDER_USABLE ? wj_wire_connect(folder) : -1;
    if (socket >= 0)
        return socket;
    if (state == WJ_FOLDER_MISSING || errno == ENOENT || errno == ECONNREFUSED)
        wj_log("no daemon is running at %s/" WJ_SOCKET_NAME "; start one with wavejit --daemon",
               name);
    else
        wj_log("cannot reach the daemon at %s/" WJ_SOCKET_NAME ": %m", name);
    return -1;
}

// Closes the socket.
static bool ask_to_adopt(int socket, pid_t pid, wj_message *answer) {
    wj_owner owner = wj_owner_open(pid);
    *answer = (wj_message){.type = WJ_MESSAGE_ADOPT, .adopted_pid = pid};
    bool adopted = wj_wire_ask(socket, answer, owner.pidfd, NULL);
    if (owner.pidfd >= 0)
        close(owner.pidfd);
    close(socket);
    return adopted;
}

bool wj_daemon_attach(char folder[PATH_MAX]) {
    int socket = wj_daemon_connect(NULL, folder);
    if (socket < 0)
        return false;
    wj_message answer;
    bool adopted = ask_to_adopt(socket, getpid(), &answer);
    if (!adopted)
        wj_log("cannot attach to the daemon in %s: %s", folder, answer.refusal);
    return adopted;
}

// Ranks race to start the daemon, and an earlier rank's daemon may be just about to end.
bool wj_daemon_join_job(const wj_config *config, uint64_t job, pid_t owner, char folder[PATH_MAX]) {
    wj_folder found;
    wj_message answer = {.refusal = "it never started to listen"};
    uint64_t deadline = wj_now() + JOIN_SECONDS * UINT64_C(1000000000);
    while (wj_now() < deadline) {
        if (!wj_folder_find_for_job(&found, job))
            return false;
        if (wj_folder_try_claim(&found))
            return start(config, &found, owner, folder);
        int socket = wj_wire_connect(found.path);
        if (socket >= 0 && ask_to_adopt(socket, owner, &answer)) {
            memcpy(folder, found.path, PATH_MAX);
            return true;
        }
        poll(NULL, 0, JOIN_PAUSE_MILLISECONDS);
    }
    wj_log("cannot join the job's daemon in %s: %s", found.path, answer.refusal);
    return false;
}
