#include "backend/cpu/jit/background.h"

#include "backend/cpu/jit/budget.h"
#include "backend/cpu/jit/idle_time.h"
#include "backend/cpu/jit/job.h"
#include "backend/cpu/jit/write_behind.h"
#include "util/cpu_count.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/util.h"

#include <math.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define HALF_LIFE 50e6 // Of heat, in nanoseconds.
#define FIRST_HEAT 4   // What a new job starts with, so that it is not cold at once.
#define LEAST_HEAT 1   // Below this, nobody wants the code any more.

static struct background {
    LIST_HEAD(, wj_job) queue;
    pthread_cond_t called;
    bool started;
    bool asleep;
    uint64_t last_ranking;
    wj_budget budget;
} self = {.called = PTHREAD_COND_INITIALIZER};

pthread_mutex_t wj_service_lock = PTHREAD_MUTEX_INITIALIZER;
static wj_job_compiler *compile_job;

_Alignas(64) atomic_bool wj_service_awaits_work;

static wj_usage measure(void) {
    return (wj_usage){wj_now(), wj_cpu_time(), wj_idle_time()};
}

static void update_heat(wj_job *job, double cooling) {
    unsigned demand = 0;
    for (unsigned i = 0; i < job->order_count; i++)
        demand += atomic_load_explicit(&job->orders[i]->demand, memory_order_relaxed);
    unsigned fresh = demand - job->seen_demand;
    job->seen_demand = demand;
    job->demand += fresh;
    job->heat = job->heat * cooling + fresh;
}

static wj_job *most_rewarding(void) {
    uint64_t now = wj_now();
    // A job that came during a long sleep or compile has not been cooling all that time.
    double cooling = exp2(-WJ_MIN((double)(now - self.last_ranking) / HALF_LIFE, 4));
    self.last_ranking = now;
    wj_job *best = NULL, *job;
    double best_reward = -1;
    LIST_FOREACH(job, &self.queue, in_queue) {
        update_heat(job, cooling);
        double reward = job->heat / (double)wj_compile_cost(job->request.instructions);
        if (job->heat >= LEAST_HEAT && reward > best_reward) {
            best = job;
            best_reward = reward;
        }
    }
    return best;
}

static void nap(void) {
    pthread_mutex_unlock(&wj_service_lock);
    nanosleep(&(struct timespec){.tv_nsec = WJ_BUDGET_WINDOW}, NULL);
    pthread_mutex_lock(&wj_service_lock);
}

// Demand is only counted, so jobs that nobody wants must be looked at again when kernels run.
static void sleep_until_called(void) {
    self.asleep = true;
    wj_service_awaits_work = !LIST_EMPTY(&self.queue);
    while (self.asleep)
        pthread_cond_wait(&self.called, &wj_service_lock);
}

static void call(void) {
    wj_service_awaits_work = self.asleep = false;
    pthread_cond_signal(&self.called);
}

void wj_service_wake(void) {
    pthread_mutex_lock(&wj_service_lock);
    call();
    pthread_mutex_unlock(&wj_service_lock);
}

static wj_usage measure_unlocked(void) {
    pthread_mutex_unlock(&wj_service_lock);
    wj_usage now = measure();
    pthread_mutex_lock(&wj_service_lock);
    return now;
}

static void *work(void *unused) {
    self.budget.cores = wj_cpu_count();
    pthread_mutex_lock(&wj_service_lock);
    for (bool rested = false;;) {
        pthread_mutex_unlock(&wj_service_lock);
        wj_write_behind_flush();
        wj_usage now = measure();
        pthread_mutex_lock(&wj_service_lock);
        if (wj_write_behind_has_work())
            continue;
        wj_budget_observe(&self.budget, now);
        wj_job *job = most_rewarding();
        if (job && wj_budget_allows(&self.budget, now, job->request.instructions,
                                    job->demand << WJ_DEMAND_BITS)) {
            wj_job_cost cost = compile_job(job);
            wj_budget_charge(&self.budget, now, measure_unlocked(), cost.cpu_time, cost.wait_time);
            rested = false;
        } else if (job || (!rested && !LIST_EMPTY(&self.queue))) {
            nap();
            rested = true;
        } else {
            sleep_until_called();
            rested = false;
        }
    }
    return unused;
}

static void start(void) {
    pthread_t thread;
    int error = wj_start_thread(&thread, "service", WJ_BLOCK_ALL, work, NULL);
    if (error)
        wj_log("cannot start a thread to compile on, so code stays slower: %s", strerror(error));
    else
        pthread_detach(thread);
    self.started = true;
}

void wj_background_prepare(wj_job_compiler *compile) {
    compile_job = compile;
}

void wj_background_call(void) {
    if (!self.started)
        start();
    call();
}

void wj_background_add(wj_job *job) {
    job->heat = WJ_MAX(job->heat, FIRST_HEAT);
    LIST_INSERT_HEAD(&self.queue, job, in_queue);
    wj_background_call();
}

void wj_background_remove(wj_job *job) {
    LIST_REMOVE(job, in_queue);
}

void wj_background_reset_after_fork(void) {
    wj_service_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self = (struct background){.called = PTHREAD_COND_INITIALIZER};
    wj_service_awaits_work = false;
}
