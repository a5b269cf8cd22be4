#include "util/thread.h"

#include "util/util.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void wj_block_signals(wj_blocking blocking, sigset_t *previous) {
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    if (blocking == WJ_BLOCK_ASYNCHRONOUS)
        for (size_t i = 0; i < WJ_COUNT(synchronous); i++)
            sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, previous);
}

int wj_start_thread(pthread_t *thread, wj_blocking blocking, void *(*run)(void *), void *argument) {
    sigset_t previous;
    wj_block_signals(blocking, &previous);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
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
