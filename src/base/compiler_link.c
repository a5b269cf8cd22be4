#include "base/compiler_link.h"

#include "base/util.h"
#include "base/wire.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIDDLE_STACK_BYTES = 128 << 10 };

static const char *own_file(void) {
    static const char inside = 0;
    Dl_info symbol;
    struct link_map *object = NULL;
    bool found = dladdr1(&inside, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return found && object->l_name[0] ? object->l_name : "/proc/self/exe";
}

void wj_compiler_locate(wj_compiler *compiler) {
    const char *chosen = getenv("WAVEJIT_COMPILER");
    char own[PATH_MAX] = "";
    if (chosen && *chosen) {
        if (!realpath(chosen, compiler->path))
            (void)snprintf(compiler->path, PATH_MAX, "%s", chosen);
    } else {
        const char *prefix = realpath(own_file(), own) ? dirname(dirname(own)) : "/usr";
        (void)snprintf(compiler->path, PATH_MAX, "%.4000s/libexec/wavejit-compiler", prefix);
    }
}

typedef struct {
    char *path;
    char **environment;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error;
} launch;

static char **environment_without_preload(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = wj_allocate(count + 1, sizeof *environment);
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            environment[kept++] = environ[i];
    return environment;
}

static int spawn_and_leave(void *argument) {
    launch *self = argument;
    pid_t child;
    self->error = posix_spawn(&child, self->path, &self->actions, &self->attributes,
                              (char *[]){self->path, NULL}, self->environment);
    return 0;
}

// The process in the middle has no exit signal, which hides it from wait() and SIGCHLD. It borrows
// this one's memory, so neither fork handlers nor copies of page tables are involved.
static int spawn_detached(launch *self) {
    sigset_t all, previous;
    sigfillset(&all);
    char *stack = wj_allocate(MIDDLE_STACK_BYTES, 1);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t middle = clone(spawn_and_leave, stack + MIDDLE_STACK_BYTES, CLONE_VM | CLONE_VFORK, self);
    if (middle < 0)
        self->error = errno;
    else
        waitpid(middle, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    free(stack);
    return self->error;
}

// The compiler gets `control` as its input, and must hold none of the program's pipes open.
static int spawn(char *path, int control) {
    launch self = {.path = path, .environment = environment_without_preload()};
    posix_spawn_file_actions_init(&self.actions);
    posix_spawn_file_actions_adddup2(&self.actions, control, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&self.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&self.actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&self.actions, STDERR_FILENO + 1);
    sigset_t signals;
    posix_spawnattr_init(&self.attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&self.attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&self.attributes, &signals);
    posix_spawnattr_setflags(&self.attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int error = spawn_detached(&self);
    posix_spawnattr_destroy(&self.attributes);
    posix_spawn_file_actions_destroy(&self.actions);
    free(self.environment);
    return error;
}

static int start(wj_compiler *compiler) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    int error = spawn(compiler->path, ends[1]);
    close(ends[1]);
    compiler->control = wj_socket_keep(ends[0]);
    if (error)
        wj_socket_close(&compiler->control);
    return error;
}

int wj_compiler_connect(wj_compiler *compiler, char problem[WJ_PROBLEM_BYTES]) {
    int ends[2] = {-1, -1};
    int error = wj_socket_is_intact(compiler->control) ? 0 : start(compiler);
    if (!error && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        error = errno;
    if (error) {
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "cannot start the compiler %.170s: %s",
                       compiler->path, strerror(error));
        return -1;
    }
    wj_message message = {.type = WJ_MESSAGE_COMPILER};
    error = wj_wire_send(compiler->control.fd, &message, ends[1]) ? 0 : errno;
    close(ends[1]);
    if (!error)
        return ends[0];
    close(ends[0]);
    if (error == EPIPE || error == ECONNRESET) {
        wj_socket_close(&compiler->control);
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "the compiler crashed or was killed");
    } else {
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "cannot reach the compiler: %s", strerror(error));
    }
    return -1;
}

static bool transfer(wj_socket connection, char *bytes, size_t size, bool sending) {
    while (size && wj_socket_is_intact(connection)) {
        ssize_t moved = sending ? send(connection.fd, bytes, size, MSG_NOSIGNAL)
                                : recv(connection.fd, bytes, size, MSG_WAITALL);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            break;
        bytes += moved;
        size -= (size_t)moved;
    }
    return !size;
}

bool wj_compiler_send(wj_socket connection, const void *bytes, size_t size) {
    return transfer(connection, (char *)bytes, size, true);
}

bool wj_compiler_receive(wj_socket connection, void *bytes, size_t size) {
    return transfer(connection, bytes, size, false);
}

void wj_compiler_set_patience(wj_socket connection, unsigned seconds) {
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(connection.fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection.fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}
