#include "util/spawn.h"

#include "util/thread.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIDDLE_STACK_BYTES = 128 << 10 };

typedef struct {
    char *const *arguments;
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
    self->error = posix_spawn(&child, self->arguments[0], &self->actions, &self->attributes,
                              self->arguments, self->environment);
    return 0;
}

// The process in the middle has no exit signal, which hides it from wait() and SIGCHLD. It borrows
// this one's memory, so neither fork handlers nor copies of page tables are involved.
static int spawn_detached(launch *self) {
    sigset_t previous;
    char *stack = wj_allocate(MIDDLE_STACK_BYTES, 1);
    wj_block_signals(WJ_BLOCK_ALL, &previous);
    pid_t middle = clone(spawn_and_leave, stack + MIDDLE_STACK_BYTES, CLONE_VM | CLONE_VFORK, self);
    if (middle < 0)
        self->error = errno;
    else
        waitpid(middle, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    free(stack);
    return self->error;
}

int wj_spawn(char *const arguments[], int control, bool with_output) {
    launch self = {.arguments = arguments, .environment = environment_without_preload()};
    posix_spawn_file_actions_init(&self.actions);
    posix_spawn_file_actions_adddup2(&self.actions, control, STDIN_FILENO);
    if (!with_output) {
        posix_spawn_file_actions_addopen(&self.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_adddup2(&self.actions, STDOUT_FILENO, STDERR_FILENO);
    }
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
