#include "health.h"

#include "amd_limits.h"
#include "gpu.h"
#include "job.h"
#include "states.h"

#include <pthread.h>
#include <rocshmem/host.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static _Atomic bool started;
static bool forked;
static pthread_t watcher;
static sem_t stop;
static pthread_mutex_t report_lock = PTHREAD_MUTEX_INITIALIZER;

static bool check_kernels(void) {
    rocshmemx_report_t *report = wj_state.report;
    wj_note_use(WJ_KERNEL_CONTEXTS, __atomic_load_n(&report->most_contexts, __ATOMIC_RELAXED));
    if (__atomic_load_n(&report->mistake, __ATOMIC_ACQUIRE) <= ROCSHMEMX_BEING_WRITTEN)
        return true;
    pthread_mutex_lock(&report_lock);
    uint32_t mistake = __atomic_load_n(&report->mistake, __ATOMIC_ACQUIRE);
    bool clean = mistake <= ROCSHMEMX_BEING_WRITTEN;
    if (!clean) {
        char call[sizeof report->call + 16];
        snprintf(call, sizeof call, "%s, in a kernel", report->call);
        wj_mistake(call, mistake, report->value, report->limit);
        __atomic_store_n(&report->mistake, ROCSHMEMX_NO_MISTAKE, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&report_lock);
    return clean;
}

bool rocshmemx_started(void) {
    return started;
}

bool wj_is_started(const char *call) {
    return started || wj_fail(call, forked ? "a forked child is not a PE"
                                           : "rocSHMEM has not been started: call rocshmem_init");
}

bool wj_enter(const char *call) {
    if (!wj_is_started(call) || !check_kernels())
        return false;
    const char *trouble = wj_job_trouble();
    return trouble ? wj_fail(call, "%s", trouble) : wj_states_publish(call);
}

static bool told_to_stop(void) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + WJ_CHECK_MILLISECONDS * 1000000L;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return !sem_clockwait(&stop, CLOCK_MONOTONIC, &until);
}

// The program may be waiting for a kernel that waits for a dead PE.
static void *watch(void *unused) {
    while (!told_to_stop()) {
        const char *trouble = wj_job_examine();
        if (wj_errors_are_fatal()) {
            check_kernels();
            if (trouble)
                wj_fail("the job cannot go on", "%s", trouble);
        }
        if (trouble)
            __atomic_store_n(&wj_state.report->give_up, 1, __ATOMIC_RELEASE);
    }
    return unused;
}

static void enter_child(void) {
    forked |= started;
    started = false;
}

__attribute__((constructor)) static void follow_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

bool wj_watch(const char *call) {
    sigset_t all, previous;
    sigfillset(&all);
    sem_init(&stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&watcher, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    started = !error;
    return !error || wj_fail(call, "could not start a thread: %s", strerror(error));
}

void wj_unwatch(void) {
    if (!started)
        return;
    started = false;
    sem_post(&stop);
    pthread_join(watcher, NULL);
}
