#include "util/thread.h"

#include "util/untraced.h"
#include "util/util.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

void wj_block_signals(wj_blocking blocking, sigset_t *previous) {
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTRAP); // For util/untraced.c.
    if (blocking == WJ_BLOCK_ASYNCHRONOUS)
        for (size_t i = 0; i < WJ_COUNT(synchronous); i++)
            sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, previous);
}

typedef struct {
    char name[16];
    void *(*run)(void *);
    void *argument;
} thread_start;

static void *start(void *given) {
    thread_start own = *(thread_start *)given;
    free(given);
    prctl(PR_SET_NAME, own.name);
    wj_run_own_thread(own.run, own.argument);
    return NULL;
}

int wj_start_thread(pthread_t *thread, const char *name, wj_blocking blocking, void *(*run)(void *),
                    void *argument) {
    thread_start *given = wj_allocate(1, sizeof *given);
    *given = (thread_start){.run = run, .argument = argument};
    (void)snprintf(given->name, sizeof given->name, WJ_THREAD_PREFIX "%s", name);
    sigset_t previous;
    wj_block_signals(blocking, &previous);
    int error = pthread_create(thread, NULL, start, given);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        free(given);
    return error;
}

bool wj_thread_wants_a_core(pid_t id) {
    char path[64], line[128] = "";
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}
