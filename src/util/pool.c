#include "util/pool.h"

#include "util/caller.h"
#include "util/cpu_count.h"
#include "util/futex.h"
#include "util/log.h"
#include "util/proxy.h"
#include "util/thread.h"
#include "util/untraced.h"
#include "util/util.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

// A worker with nothing to do spins for about what it would cost to wake it. After that, it sleeps
// for a fraction of the time since anything happened, which bounds the delay that it adds.
#define SPIN_TIME (50 * WJ_MICROSECOND)
#define SHORTEST_NAP (50 * WJ_MICROSECOND)
#define LONGEST_IDLE_NAP (20 * WJ_MILLISECOND)
#define LONGEST_STALLED_NAP WJ_MILLISECOND
#define NAP_FRACTION 8
// The alarm costs whoever rings it two context switches, so short naps go without.
#define LONGEST_UNARMED_NAP (200 * WJ_MICROSECOND)
// Stalled tasks usually wait for another rank, which needs the core for only a moment.
#define YIELD_TIME WJ_MILLISECOND
// A waiting thread helps for this long at most, and is expected back for as long after it came.
#define HELP_TIME (100 * WJ_MICROSECOND)
// For this long after a ring, a worker is awake or in a short nap.
#define BURST_TIME (50 * WJ_MICROSECOND)
// Polling holds the lock, and a queue's commands may loop for ever.
#define MOST_POLLS_IN_A_ROW 16

typedef struct {
    uint64_t last_progress;
    uint64_t last_nap;
    unsigned fruitless_turns;
    unsigned polls_in_a_row; // That made progress, with no turn or rest between them.
    bool last_turn_was_brief;
} worker;

static struct pool {
    pthread_mutex_t lock;
    pthread_cond_t turn_taken;
    LIST_HEAD(, wj_source) sources;
    STAILQ_HEAD(, wj_task) tasks;
    unsigned waiting_tasks;
    unsigned eager_tasks; // Waiting and not stalled.
    unsigned threads;
    unsigned cores;
    unsigned spinning;
    unsigned busy;         // Threads that are taking a turn.
    unsigned busy_stalled; // Those of them whose task was stalled.
    void *callers_cache;
    uint64_t last_visit; // Of a waiting thread.
    uint64_t last_look;  // No later than the sources were last polled or looked at.
    uint64_t wakes_at;   // The watcher, from its nap.
    // The last worker to achieve anything, or to answer a nudge, keeps polling. Other idle ones
    // sleep until called.
    const worker *watcher;

    _Alignas(64) atomic_uint calls; // Changes to end every rest.
    atomic_uint started;
    atomic_uint sleeping;
    _Atomic uint64_t last_nudge;

    _Alignas(64) _Atomic uint64_t last_ringer;
    _Atomic uint64_t last_ring; // That looked at the sources.
} pool = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
          .turn_taken = PTHREAD_COND_INITIALIZER,
          .tasks = STAILQ_HEAD_INITIALIZER(pool.tasks)};

static unsigned requested_threads;
static _Thread_local unsigned thread_number;
static bool (*_Atomic arm_alarm)(void);

static void start_worker(void);

void wj_pool_lock(void) {
    pthread_mutex_lock(&pool.lock);
}

void wj_pool_unlock(void) {
    pthread_mutex_unlock(&pool.lock);
}

void wj_pool_submit(wj_task *task) {
    STAILQ_INSERT_TAIL(&pool.tasks, task, link);
    pool.waiting_tasks++;
    pool.eager_tasks += !task->stalled;
}

static wj_task *take_task(void) {
    wj_task *task = STAILQ_FIRST(&pool.tasks);
    if (task) {
        STAILQ_REMOVE_HEAD(&pool.tasks, link);
        pool.waiting_tasks--;
        pool.eager_tasks -= !task->stalled;
    }
    return task;
}

void wj_pool_end_waits(void) {
    pthread_cond_broadcast(&pool.turn_taken);
}

static bool take_turn(wj_task *task, void **cache) {
    bool stalled = task->stalled;
    pool.busy++;
    pool.busy_stalled += stalled;
    bool progress = task->turn(task, cache);
    pool.busy_stalled -= stalled;
    pool.busy--;
    wj_pool_end_waits();
    return progress;
}

static void call_workers(unsigned count) {
    pool.calls++;
    if (count <= pool.spinning)
        return;
    count -= pool.spinning;
    unsigned sleeping = pool.sleeping;
    if (sleeping)
        wj_futex_wake(&pool.calls, WJ_MIN(count, sleeping));
    for (; count > sleeping && pool.started < pool.threads; count--)
        start_worker();
}

static bool poll_sources(void) {
    bool found = false;
    wj_source *source;
    LIST_FOREACH(source, &pool.sources, link) {
        found |= source->poll(source);
    }
    return found;
}

static void nap(worker *self, unsigned calls, uint64_t nanoseconds) {
    pool.sleeping++;
    wj_pool_unlock();
    wj_futex_wait(&pool.calls, calls, nanoseconds);
    pool.sleeping--;
    self->last_nap = wj_now();
    wj_pool_lock();
}

static uint64_t quiet_time(const worker *self, uint64_t now) {
    uint64_t nudge = atomic_load_explicit(&pool.last_nudge, memory_order_relaxed);
    uint64_t latest = WJ_MAX(self->last_progress, nudge);
    return now > latest ? now - latest : 0;
}

static uint64_t nap_length(uint64_t quiet, uint64_t longest) {
    return WJ_MIN(WJ_MAX(quiet / NAP_FRACTION, SHORTEST_NAP), longest);
}

static void rest_while_stalled(worker *self, unsigned calls) {
    uint64_t now = wj_now();
    uint64_t quiet = quiet_time(self, now);
    if (quiet > YIELD_TIME && now - self->last_nap > SPIN_TIME) {
        nap(self, calls, nap_length(quiet, LONGEST_STALLED_NAP));
        return;
    }
    wj_pool_unlock();
    sched_yield();
    wj_pool_lock();
}

static void spin(const worker *self, unsigned calls) {
    bool watching = pool.watcher == self;
    pool.spinning++;
    wj_pool_unlock();
    do
        wj_relax();
    while (!watching && pool.calls == calls && wj_now() - self->last_progress < SPIN_TIME);
    wj_pool_lock();
    pool.spinning--;
}

// Naps go on while the alarm is armed, since a source may be waiting for memory to change.
static void watch(worker *self, unsigned calls, uint64_t now, uint64_t length) {
    if (length > LONGEST_UNARMED_NAP && arm_alarm && arm_alarm())
        return; // Work may have come just before.
    pool.watcher = self;
    pool.last_look = now;
    pool.wakes_at = now + length;
    nap(self, calls, length);
    if (pool.watcher == self)
        pool.wakes_at = 0;
}

static void rest_while_idle(worker *self, unsigned calls) {
    uint64_t now = wj_now();
    // A program that waits for each brief kernel runs them sooner itself, and can use the core.
    bool relieved = self->last_turn_was_brief && now - pool.last_visit < HELP_TIME;
    // A nudge wakes any sleeper, and leaves the watcher in a nap that is now too long.
    uint64_t length = nap_length(quiet_time(self, now), LONGEST_IDLE_NAP);
    bool watches = pool.watcher == self || now + length < pool.wakes_at;
    if (wj_pool_may_spin() && now - self->last_progress < SPIN_TIME && !relieved)
        spin(self, calls);
    else if (watches && !LIST_EMPTY(&pool.sources))
        watch(self, calls, now, length);
    else
        nap(self, calls, WJ_FOREVER);
}

// A new thread inherits these from the program's thread that happened to make it.
static void reset_thread_state(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(0x1f80);
    __asm__ volatile("fninit");
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, xzr");
#endif
    cpu_set_t allowed;
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
    prctl(PR_SET_TIMERSLACK, 10 * WJ_MICROSECOND);
}

static void *work(void *number) {
    thread_number = (unsigned)(uintptr_t)number;
    reset_thread_state();
    void *cache = NULL;
    worker self = {.last_progress = wj_now()};
    wj_pool_lock();
    if (!pool.watcher)
        pool.watcher = &self;
    for (;;) {
        // Read before polling, so that a call made after the poll cuts the rest short.
        unsigned calls = pool.calls;
        bool progress = poll_sources();
        wj_task *task = take_task();
        if (task) {
            if (pool.eager_tasks)
                call_workers(pool.eager_tasks);
            self.last_turn_was_brief = task->brief;
            progress |= take_turn(task, &cache);
        }
        self.polls_in_a_row = progress && !task ? self.polls_in_a_row + 1 : 0;
        if (self.polls_in_a_row == MOST_POLLS_IN_A_ROW) {
            self.polls_in_a_row = 0;
            nap(&self, calls, SHORTEST_NAP);
        } else if (progress) {
            self.last_progress = wj_now();
            self.fruitless_turns = 0;
            pool.watcher = &self;
        } else if (!task) {
            rest_while_idle(&self, calls);
        } else if (++self.fruitless_turns >= pool.waiting_tasks && !pool.eager_tasks) {
            self.fruitless_turns = 0;
            rest_while_stalled(&self, calls);
        }
    }
    return NULL;
}

static void start_worker(void) {
    pthread_t thread;
    int error = wj_start_thread(&thread, "worker", WJ_BLOCK_ASYNCHRONOUS, work,
                                (void *)(uintptr_t)pool.started);
    if (!error) {
        pthread_detach(thread);
        pool.started++;
    } else if (pool.started) {
        pool.threads = pool.started;
        wj_log("going on with %u worker threads: %s", pool.threads, strerror(error));
    } else {
        wj_give_up("cannot start a worker thread: %s", strerror(error));
    }
}

void wj_pool_add_source(wj_source *source) {
    LIST_INSERT_HEAD(&pool.sources, source, link);
    if (!pool.started) {
        pool.cores = wj_cpu_count();
        pool.threads = requested_threads ? requested_threads : pool.cores;
        start_worker();
    }
    // A new thread needs the dynamic loader's lock, with which debuggers often stop the program.
    while (wj_threads_are_hidden() && pool.started < pool.threads)
        start_worker();
    // The watcher sleeps for good when there is no source, and a wake-up cannot pick it out.
    pool.last_nudge = wj_now();
    pool.calls++;
    wj_futex_wake(&pool.calls, pool.started);
}

void wj_pool_remove_source(wj_source *source) {
    LIST_REMOVE(source, link);
}

void wj_pool_await_turn(void) {
    wj_pool_nudge();
    pthread_cond_wait(&pool.turn_taken, &pool.lock);
}

uint64_t wj_pool_last_visit(void) {
    return pool.last_visit;
}

void wj_pool_set_threads(unsigned count) {
    requested_threads = count;
}

unsigned wj_pool_threads(void) {
    return pool.threads;
}

unsigned wj_pool_thread_number(void) {
    return thread_number;
}

void wj_pool_set_alarm(bool (*arm)(void)) {
    arm_alarm = arm;
}

bool wj_pool_may_spin(void) {
    return pool.cores > 1;
}

void wj_pool_nudge(void) {
    atomic_store_explicit(&pool.last_nudge, wj_now(), memory_order_relaxed);
    pool.calls++;
    // A worker that is awake polls after its turn. Waking another would only take a core from it.
    unsigned sleeping = pool.sleeping;
    if (sleeping && sleeping >= pool.started)
        wj_futex_wake(&pool.calls, 1);
}

// A burst of rings on one source changes no order, and would contend with the workers for the lock.
static bool repeats_last_ring(uint64_t ringing, uint64_t now) {
    return ringing && ringing == atomic_load_explicit(&pool.last_ringer, memory_order_relaxed) &&
           now - atomic_load_explicit(&pool.last_ring, memory_order_relaxed) < BURST_TIME;
}

// A debugger could stop one of the program's threads with the lock.
static bool begin_or_leave_to_workers(void) {
    bool begins = wj_begin_stoppable_work();
    if (WJ_UNLIKELY(!begins))
        wj_pool_nudge();
    return begins;
}

// The ringer often waits next, and then runs a brief kernel sooner than a worker would wake.
void wj_pool_ring(uint64_t ringing) {
    if (repeats_last_ring(ringing, wj_now()) || !begin_or_leave_to_workers())
        return;
    wj_pool_lock();
    uint64_t now = wj_now();
    atomic_store_explicit(&pool.last_ringer, ringing, memory_order_relaxed);
    atomic_store_explicit(&pool.last_ring, now, memory_order_relaxed);
    wj_source *source;
    LIST_FOREACH(source, &pool.sources, link) {
        source->look(source, ringing, now, pool.last_look);
    }
    pool.last_look = now;
    bool naps_long = pool.wakes_at > now + LONGEST_UNARMED_NAP;
    wj_pool_unlock();
    if (naps_long || !ringing)
        wj_pool_nudge();
    wj_end_stoppable_work();
}

static _Thread_local bool found_quiet;

static void find_whether_quiet(void) {
    found_quiet = false;
    if (pthread_mutex_trylock(&pool.lock) != 0)
        return;
    pool.last_visit = wj_now();
    found_quiet = !poll_sources() && !pool.eager_tasks && pool.busy == pool.busy_stalled;
    const wj_source *source;
    LIST_FOREACH(source, &pool.sources, link) {
        found_quiet &= !source->works_elsewhere;
    }
    if (pool.eager_tasks)
        call_workers(pool.eager_tasks);
    wj_pool_unlock();
}

static void ask_whether_quiet(void *is_quiet) {
    *(bool *)is_quiet = wj_run_on_caller(find_whether_quiet) && found_quiet;
}

bool wj_pool_is_quiet(void) {
    bool is_quiet;
    wj_run_by_proxy(ask_whether_quiet, &is_quiet);
    return is_quiet;
}

static void help(void) {
    wj_pool_lock();
    uint64_t start = pool.last_visit = wj_now();
    poll_sources();
    while (!pool.busy && pool.waiting_tasks == 1 && STAILQ_FIRST(&pool.tasks)->brief &&
           wj_now() - start < HELP_TIME) {
        take_turn(take_task(), &pool.callers_cache);
        poll_sources();
    }
    if (pool.waiting_tasks)
        call_workers(WJ_MAX(pool.eager_tasks, 1));
    wj_pool_unlock();
    // More work may follow with nobody waiting for it, so a long nap has to end.
    if (start - pool.last_nudge > SHORTEST_NAP * NAP_FRACTION)
        wj_pool_nudge();
}

void wj_pool_help(void) {
    if (!begin_or_leave_to_workers())
        return;
    if (!wj_run_on_caller(help))
        wj_pool_nudge();
    wj_end_stoppable_work();
}

void wj_pool_reset_after_fork(void) {
    wj_forget_caller();
    wj_forget_proxy_after_fork();
    pool = (struct pool){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                         .turn_taken = PTHREAD_COND_INITIALIZER,
                         .tasks = STAILQ_HEAD_INITIALIZER(pool.tasks)};
}
