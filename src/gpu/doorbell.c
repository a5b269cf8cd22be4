#include "gpu/doorbell.h"

#include "util/guard.h"
#include "util/thread.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_RANGES = 64, PAGE_BYTES = 4096 };
// The descriptor's number may change under a wait.
enum { PATIENCE_MILLISECONDS = 1000 };

static struct doorbells {
    pthread_mutex_t lock;
    bool is_open, is_refused;
    atomic_bool is_armed;
    int faults;
    void (*rung)(void);
    struct uffdio_range ranges[MOST_RANGES];
    unsigned count;
} bells = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool control(unsigned long request, void *argument) {
    wj_guard_pin();
    bool done = ioctl(bells.faults, request, argument) == 0;
    wj_guard_unpin();
    return done;
}

// Needs the lock. A range that the program has unmapped is refused, and then forgotten.
static void protect(bool armed) {
    for (unsigned i = bells.count; i--;) {
        struct uffdio_writeprotect change = {bells.ranges[i],
                                             armed ? UFFDIO_WRITEPROTECT_MODE_WP : 0};
        if (!control(UFFDIO_WRITEPROTECT, &change) && errno == ENOENT)
            bells.ranges[i] = bells.ranges[--bells.count];
    }
    bells.is_armed = armed;
}

static void *listen_for_rings(void *unused) {
    for (;;) {
        wj_guard_pin();
        struct pollfd faults = {.fd = bells.faults, .events = POLLIN};
        struct uffd_msg message;
        bool has_rung = read(faults.fd, &message, sizeof message) > 0;
        bool is_lost = !has_rung && errno != EAGAIN;
        wj_guard_unpin();
        if (is_lost)
            return unused;
        if (!has_rung) {
            poll(&faults, 1, PATIENCE_MILLISECONDS);
            continue;
        }
        bells.rung();
        pthread_mutex_lock(&bells.lock);
        protect(false);
        pthread_mutex_unlock(&bells.lock);
    }
}

static bool start_listening(void) {
    bells.faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    wj_guard(&bells.faults);
    pthread_t thread;
    if (!control(UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        wj_start_thread(&thread, "bell", WJ_BLOCK_ALL, listen_for_rings, NULL) != 0) {
        wj_guard_close(&bells.faults);
        return false;
    }
    pthread_detach(thread);
    return true;
}

void wj_doorbells_watch(void *pages, size_t size, void (*rung)(void)) {
    pthread_mutex_lock(&bells.lock);
    if (!bells.is_open && !bells.is_refused) {
        bells.rung = rung;
        bells.is_open = start_listening();
        bells.is_refused = !bells.is_open;
    }
    struct uffdio_register wish = {.range = {(uintptr_t)pages, wj_round_up(size, PAGE_BYTES)},
                                   .mode = UFFDIO_REGISTER_MODE_WP};
    if (bells.is_open && bells.count < MOST_RANGES && control(UFFDIO_REGISTER, &wish)) {
        bells.ranges[bells.count++] = wish.range;
        protect(false);
    }
    pthread_mutex_unlock(&bells.lock);
}

bool wj_doorbells_arm(void) {
    pthread_mutex_lock(&bells.lock);
    bool arms = bells.count && !bells.is_armed;
    if (arms)
        protect(true);
    pthread_mutex_unlock(&bells.lock);
    return arms;
}

void wj_doorbells_disarm(void) {
    if (!bells.is_armed)
        return;
    pthread_mutex_lock(&bells.lock);
    if (bells.is_armed)
        protect(false);
    pthread_mutex_unlock(&bells.lock);
}

void wj_doorbells_forget_after_fork(void) {
    if (bells.is_open)
        close(bells.faults);
    bells = (struct doorbells){.lock = PTHREAD_MUTEX_INITIALIZER};
}
