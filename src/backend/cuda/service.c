#include "backend/cuda/service.h"

#include "backend/cuda/berths.h"
#include "backend/cuda/card.h"
#include "util/futex.h"
#include "util/log.h"
#include "util/pool.h"
#include "util/thread.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

// The thread spins for this long after anything has happened, and then naps between looks.
#define SPIN_TIME (3 * WJ_MILLISECOND)
#define NAP_TIME (50 * WJ_MICROSECOND)
// A module gets a new context once kernels that may be waiting have kept it out for this long.
#define LOAD_PATIENCE (200 * WJ_MILLISECOND)
// Some kernels never look whether they should stop. The driver ends those with the process.
#define STOP_PATIENCE WJ_SECOND

TAILQ_HEAD(job_list, wj_job);

static struct {
    pthread_mutex_t lock;
    struct job_list jobs;
    wj_module *modules;
    atomic_uint arrivals;
    atomic_bool is_open, is_closed;
    pthread_t thread;
} inbox = {.lock = PTHREAD_MUTEX_INITIALIZER, .jobs = TAILQ_HEAD_INITIALIZER(inbox.jobs)};

typedef struct {
    struct job_list waiting, running;
    wj_job *berths[WJ_BERTHS];
    bool is_unordered[WJ_BERTHS]; // Its releases are not fenced, since nothing could look.
    wj_module *unloaded;
    uint64_t unloaded_since;
    unsigned contexts;
} service;

static void take_arrivals(service *s) {
    pthread_mutex_lock(&inbox.lock);
    TAILQ_CONCAT(&s->waiting, &inbox.jobs, link);
    s->unloaded_since = s->unloaded ? s->unloaded_since : wj_now();
    for (wj_module *module; (module = inbox.modules); s->unloaded = module) {
        inbox.modules = module->next;
        module->next = s->unloaded;
    }
    pthread_mutex_unlock(&inbox.lock);
}

static void end(wj_job *job) {
    job->news->phase = WJ_DISPATCH_ENDED;
    free(job);
    wj_pool_nudge();
}

static bool finish_jobs(service *s) {
    bool any = false;
    for (wj_job *job = TAILQ_FIRST(&s->running), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->news->is_cancelled)
            wj_mailbox_set_stop(job->berth, true);
        if (!wj_berth_finish(job))
            continue;
        TAILQ_REMOVE(&s->running, job, link);
        s->berths[job->berth] = NULL;
        wj_vram_count_card_kernel(false);
        end(job);
        any = true;
    }
    return any;
}

// Says false if jobs must hold back, to let a context become idle.
static bool load_modules(service *s) {
    unsigned busy = 0, waiting = 0;
    const wj_job *job;
    TAILQ_FOREACH(job, &s->running, link) {
        busy |= 1U << job->module->context;
        waiting |= (unsigned)job->module->needs.may_wait << job->module->context;
    }
    unsigned context = (unsigned)__builtin_ctz(~busy);
    if (s->unloaded && context == s->contexts) {
        if (waiting != busy)
            return false;
        if (wj_now() - s->unloaded_since < LOAD_PATIENCE || context == WJ_MOST_CONTEXTS)
            return true;
        s->contexts++;
    }
    for (wj_module *module; (module = s->unloaded); wj_module_load(module, context))
        s->unloaded = module->next;
    return true;
}

static bool has_observer(const struct job_list *jobs) {
    bool found = false;
    const wj_job *job;
    TAILQ_FOREACH(job, jobs, link) {
        found |= job->module->needs.observes;
    }
    return found;
}

// A kernel that observes nothing cannot wait for one that does, so this always passes in the end.
static bool may_start(const service *s, const wj_job *job) {
    const wj_job *other;
    TAILQ_FOREACH(other, &s->running, link) {
        if (job->module->needs.observes && s->is_unordered[other->berth])
            return false;
    }
    return job->berth < WJ_BERTHS;
}

static void start(service *s, wj_job *job, bool is_observed) {
    wj_vram_count_card_kernel(true);
    wj_berth_start(job, is_observed);
    s->berths[job->berth] = job;
    s->is_unordered[job->berth] = job->module->needs.releases && !is_observed;
    TAILQ_INSERT_TAIL(&s->running, job, link);
    job->news->phase = WJ_DISPATCH_STARTED;
    wj_pool_nudge();
}

static bool start_jobs(service *s) {
    bool any = false, is_observed = has_observer(&s->running) || has_observer(&s->waiting);
    for (wj_job *job = TAILQ_FIRST(&s->waiting), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        for (job->berth = 0; job->berth < WJ_BERTHS && s->berths[job->berth];)
            job->berth++;
        bool is_cancelled = job->news->is_cancelled;
        if (!is_cancelled && !may_start(s, job))
            continue;
        TAILQ_REMOVE(&s->waiting, job, link);
        if (is_cancelled)
            end(job);
        else
            start(s, job, is_observed);
        any = true;
    }
    return any;
}

// Exit handlers may yet wait for these.
static void abandon_jobs(service *s) {
    take_arrivals(s);
    if (!TAILQ_EMPTY(&s->running) || !TAILQ_EMPTY(&s->waiting))
        wj_log("the program is exiting, so the kernels that are still on the card are cut short");
    wj_job *job;
    TAILQ_FOREACH(job, &s->running, link) {
        job->news->is_cancelled = true;
    }
    for (uint64_t start = wj_now();
         !TAILQ_EMPTY(&s->running) && wj_now() - start < STOP_PATIENCE;) {
        wj_mailbox_answer(s->berths);
        finish_jobs(s);
    }
    TAILQ_CONCAT(&s->waiting, &s->running, link);
    for (wj_job *next = TAILQ_FIRST(&s->waiting); (job = next);) {
        next = TAILQ_NEXT(job, link);
        wj_job_let_go(job);
        end(job);
    }
}

static void *serve(void *unused) {
    service s = {.waiting = TAILQ_HEAD_INITIALIZER(s.waiting),
                 .running = TAILQ_HEAD_INITIALIZER(s.running),
                 .contexts = 1};
    prctl(PR_SET_TIMERSLACK, 10 * WJ_MICROSECOND);
    wj_card_enter(0);
    wj_mailbox_open();
    uint64_t last_work = 0;
    for (unsigned arrivals = inbox.arrivals; !inbox.is_closed; arrivals = inbox.arrivals) {
        take_arrivals(&s);
        bool worked = wj_mailbox_answer(s.berths) | finish_jobs(&s);
        if (TAILQ_EMPTY(&s.running))
            wj_pins_tidy();
        worked |= load_modules(&s) && start_jobs(&s);
        last_work = worked ? wj_now() : last_work;
        if (wj_now() - last_work > SPIN_TIME)
            wj_futex_wait(&inbox.arrivals, arrivals,
                          TAILQ_EMPTY(&s.running) ? WJ_FOREVER : NAP_TIME);
        else if (!worked)
            sched_yield();
    }
    abandon_jobs(&s);
    wj_card_leave();
    return unused;
}

static void start_thread(void) {
    int error = wj_start_thread(&inbox.thread, "card", WJ_BLOCK_ASYNCHRONOUS, serve, NULL);
    if (error)
        wj_give_up("cannot start a thread for the NVIDIA card: %s", strerror(error));
    inbox.is_open = true;
}

static void announce_and_unlock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_unlock(&inbox.lock);
    pthread_once(&once, start_thread);
    inbox.arrivals++;
    wj_futex_wake(&inbox.arrivals, 1);
}

void wj_card_submit(wj_job *job) {
    pthread_mutex_lock(&inbox.lock);
    TAILQ_INSERT_TAIL(&inbox.jobs, job, link);
    announce_and_unlock();
}

void wj_card_load(wj_module *module) {
    pthread_mutex_lock(&inbox.lock);
    module->next = inbox.modules;
    inbox.modules = module;
    announce_and_unlock();
}

void wj_card_end_service(void) {
    if (!inbox.is_open)
        return;
    inbox.is_closed = true;
    pthread_mutex_lock(&inbox.lock);
    announce_and_unlock();
    pthread_join(inbox.thread, NULL);
}
