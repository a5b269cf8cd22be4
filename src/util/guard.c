#include "util/guard.h"

#include "util/descriptor.h"
#include "util/thread.h"
#include "util/util.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

// Any beyond this many still work, unguarded.
enum { MOST_GUARDED = 1024 };

static struct {
    _Atomic int fd; // -1 for a free entry.
    int *place;
} entries[MOST_GUARDED];
static _Atomic unsigned entry_limit;
// A child of vfork shares this memory, but has descriptors of its own.
static _Atomic pid_t owner;
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t pins = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local bool is_apart;

typedef struct {
    void (*work)(void *context);
    void *context;
} errand;

static unsigned find(int fd) {
    unsigned index = 0;
    while (index < entry_limit && entries[index].fd != fd)
        index++;
    return index;
}

void wj_guard(int *place) {
    *place = wj_move_descriptor_aside(*place);
    if (*place < 0)
        return;
    pthread_mutex_lock(&changing);
    owner = getpid();
    unsigned index = find(-1);
    if (index < MOST_GUARDED) {
        entries[index].place = place;
        entries[index].fd = *place;
        entry_limit = WJ_MAX(entry_limit, index + 1);
    }
    pthread_mutex_unlock(&changing);
}

void wj_guard_close(int *place) {
    pthread_mutex_lock(&changing);
    int fd = *place;
    unsigned index = find(fd);
    if (index < entry_limit)
        entries[index].fd = -1;
    *place = -1;
    pthread_mutex_unlock(&changing);
    if (fd >= 0)
        close(fd);
}

void wj_guard_pin(void) {
    pthread_rwlock_rdlock(&pins);
}

void wj_guard_unpin(void) {
    pthread_rwlock_unlock(&pins);
}

static void *run_errand(void *argument) {
    const errand *self = argument;
    // The calls are direct, since the shim would spare the guarded numbers.
    is_apart = syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0;
    if (is_apart)
        syscall(SYS_close_range, STDIN_FILENO, STDOUT_FILENO, 0);
    self->work(self->context);
    return NULL;
}

void wj_guard_run_apart(void (*work)(void *context), void *context) {
    errand given = {work, context};
    pthread_t thread;
    int error = wj_start_thread(&thread, "errand", WJ_BLOCK_ALL, run_errand, &given);
    if (error)
        work(context);
    else
        pthread_join(thread, NULL);
}

void wj_guard_reset_after_fork(void) {
    entry_limit = 0;
    changing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pins = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

int wj_guard_lowest(unsigned first, unsigned last) {
    int lowest = -1;
    for (unsigned i = 0; i < entry_limit; i++) {
        int fd = entries[i].fd;
        if (fd >= 0 && (unsigned)fd >= first && (unsigned)fd <= last && (lowest < 0 || fd < lowest))
            lowest = fd;
    }
    return lowest >= 0 && !is_apart && owner == getpid() ? lowest : -1;
}

bool wj_guard_has(int fd) {
    return fd >= 0 && wj_guard_lowest((unsigned)fd, (unsigned)fd) >= 0;
}

bool wj_guard_vacate(int fd) {
    pthread_rwlock_wrlock(&pins);
    pthread_mutex_lock(&changing);
    unsigned index = find(fd);
    int copy = 0;
    if (index < entry_limit && (copy = fcntl(fd, F_DUPFD_CLOEXEC, fd)) < 0)
        copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (index < entry_limit && copy >= 0)
        entries[index].fd = *entries[index].place = copy;
    pthread_mutex_unlock(&changing);
    pthread_rwlock_unlock(&pins);
    return copy >= 0;
}
