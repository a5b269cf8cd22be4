#include "driver/runtime_threads.h"

#include "gpu/gpu.h"
#include "util/futex.h"
#include "util/thread.h"
#include "util/util.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

// Nothing may keep a program from ending. Work that goes on this long is not about to be over, and
// is not waited for again. It is counted in CPU time, since on a busy host short work takes long.
#define LONGEST_WORK (WJ_SECOND / 2)
// For a thread that is blocked elsewhere, as in a callback of the program's.
#define LONGEST_BLOCK (WJ_SECOND / 2)
#define LONGEST_WAIT (20 * WJ_SECOND)
#define NAP (100 * WJ_MICROSECOND)

enum { MOST_THREADS = 32 }; // ROCr has four at most.

typedef struct {
    _Atomic pid_t id; // 0 for a free record.
    _Atomic clockid_t clock;
    atomic_bool waits_for_events;
    bool is_excused; // It has been seen asleep outside the driver, or was waited for in vain.
} runtime_thread;

static runtime_thread threads[MOST_THREADS];
static _Thread_local runtime_thread *self;
static pthread_mutex_t settling = PTHREAD_MUTEX_INITIALIZER;

static void leave(void *unused) {
    (void)unused;
    if (self)
        self->id = 0;
}

void *wj_run_runtime_thread(void *(*run)(void *), void *argument) {
    for (size_t i = 0; i < MOST_THREADS && !self; i++)
        if (atomic_compare_exchange_strong(&threads[i].id, &(pid_t){0}, gettid()))
            self = &threads[i];
    clockid_t clock;
    if (self && pthread_getcpuclockid(pthread_self(), &clock) == 0) {
        self->clock = clock;
        self->waits_for_events = self->is_excused = false;
    }
    void *result;
    pthread_cleanup_push(leave, NULL);
    result = run(argument);
    pthread_cleanup_pop(true);
    return result;
}

bool wj_is_runtime_thread(void) {
    return self;
}

void wj_note_event_thread(void) {
    if (self && !self->waits_for_events) {
        self->waits_for_events = true;
        self->is_excused = false;
    }
}

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
}

// Returns whether it had to wait.
static bool await_thread(runtime_thread *thread, wj_events *events) {
    pid_t id = thread->id;
    if (!id || thread == self || thread->is_excused || wj_events_holds_asleep(events, id))
        return false;
    uint64_t start = wj_now(), last_active = start, cpu_start = wj_read_clock(thread->clock);
    while (thread->id == id && !wj_events_holds_asleep(events, id)) {
        uint64_t now = wj_now();
        bool is_active = wj_thread_wants_a_core(id);
        last_active = is_active ? now : last_active;
        if ((!is_active && !thread->waits_for_events) || now - last_active > LONGEST_BLOCK ||
            now - start > LONGEST_WAIT || wj_read_clock(thread->clock) > cpu_start + LONGEST_WORK) {
            thread->is_excused = true;
            break;
        }
        nap();
    }
    return true;
}

static bool await_threads(wj_events *events) {
    bool waited = false;
    for (size_t i = 0; i < MOST_THREADS; i++)
        waited |= await_thread(&threads[i], events);
    return waited;
}

// A finished kernel wakes the event thread, whose callbacks may submit more.
void wj_settle_for_exit(wj_events *events) {
    static bool gpus_are_excused;
    if (pthread_mutex_trylock(&settling) != 0)
        return;
    int saved_errno = errno;
    uint64_t start = 0, cpu_start = 0;
    while (!(gpus_are_excused || wj_gpu_is_quiet()) | await_threads(events)) {
        if (!start) {
            start = wj_now();
            cpu_start = wj_cpu_time();
        } else if (wj_cpu_time() - cpu_start > 2 * LONGEST_WORK ||
                   wj_now() - start > LONGEST_WAIT) {
            gpus_are_excused = true;
            break;
        }
        nap();
    }
    errno = saved_errno;
    pthread_mutex_unlock(&settling);
}

void wj_settle_for_shutdown(wj_events *events) {
    if (pthread_mutex_trylock(&settling) != 0)
        return;
    for (size_t i = 0; i < MOST_THREADS; i++)
        threads[i].is_excused &= threads[i].waits_for_events;
    await_threads(events);
    pthread_mutex_unlock(&settling);
}

void wj_forget_runtime_threads(void) {
    memset(threads, 0, sizeof threads);
    self = NULL;
    settling = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
