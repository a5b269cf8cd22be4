#include "backend/cpu/jit/service.h"

#include "backend/cpu/jit/code_memory.h"
#include "backend/cpu/jit/job.h"
#include "backend/cpu/jit/listings.h"
#include "backend/cpu/jit/remote.h"
#include "backend/cpu/jit/write_behind.h"
#include "compiler/x86/generate.h"
#include "exec/cache.h"
#include "object/build_id.h"
#include "protocol/settings.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUCKETS = 4096 };
// A request may have been no cause of the compiler's death, so it gets another chance.
enum { MOST_DEATHS = 2, MOST_ATTEMPTS = 4, MOST_LOSSES = 8 };

struct wj_service_totals wj_service_totals;

static struct {
    uint64_t builds;
    wj_cache cache;
} settings;

static struct service {
    LIST_HEAD(, wj_job) buckets[BUCKETS];
    pthread_cond_t settled; // Some job is no longer busy.
    unsigned generation;    // Counts forks.
    unsigned losses;
    bool warned;
} self;

static void count_unit(wj_unit_fate fate, uint32_t instructions, uint64_t compile_time) {
    wj_service_totals.units[fate]++;
    wj_service_totals.instructions[fate] += instructions;
    wj_service_totals.compile_time += compile_time;
}

// The parent's jobs are dropped rather than freed: threads that no longer exist were using them.
static void reset_after_fork(void) {
    self = (struct service){.settled = PTHREAD_COND_INITIALIZER, .generation = self.generation + 1};
    wj_background_reset_after_fork();
    wj_write_behind_reset_after_fork();
    wj_remote_reset_after_fork();
    wj_code_memory_forget();
}

static void free_job(wj_job *job) {
    if (job->state == WJ_JOB_WAITING)
        wj_background_remove(job);
    if (job->memory)
        wj_code_memory_remove(job->memory, job->placed.size);
    if (job->quick)
        wj_code_memory_remove(job->quick, job->quick_size);
    LIST_REMOVE(job, in_bucket);
    free(job->request.bytes);
    free((char *)job->request.name);
    free(job->orders);
    free(job->problem);
    free(job);
}

static void deliver(const wj_job *job, wj_order *order) {
    char *code = job->memory ? job->memory + job->placed.entry : job->quick;
    atomic_store_explicit(&order->code, code, memory_order_release);
}

// Ends a job's time as busy. It is freed if all its orders were cancelled meanwhile.
static void settle(wj_job *job, wj_job_state state) {
    pthread_cond_broadcast(&self.settled);
    if (!job->order_count) {
        free_job(job);
        return;
    }
    job->state = state;
    if (state == WJ_JOB_WAITING) {
        wj_background_add(job);
    } else if (state == WJ_JOB_READY) {
        free(job->request.bytes);
        job->request.bytes = NULL;
    }
    for (unsigned i = 0; i < job->order_count; i++)
        deliver(job, job->orders[i]);
}

static void set_problem(wj_job *job, const char *problem) {
    free(job->problem);
    job->problem = wj_copy_text(problem);
}

static char *place_code(wj_job *job, const void *bytes, size_t size, const char *suffix) {
    char *code = wj_code_memory_add(bytes, size);
    if (code)
        wj_listings_add_symbol(job->request.name, suffix, code, size);
    else
        set_problem(job, errno == ENOMEM ? "there is no memory left for code"
                                         : "the host forbids executable memory");
    return code;
}

static bool install(wj_job *job, wj_blob blob) {
    job->placed = (wj_blob){.size = blob.size, .entry = blob.entry};
    return (job->memory = place_code(job, blob.bytes, blob.size, ""));
}

static bool fill_quickly(wj_job *job, const wj_unit *unit) {
    size_t size;
    pthread_mutex_unlock(&wj_service_lock);
    uint8_t *bytes = wj_quick_generate(unit, &size);
    pthread_mutex_lock(&wj_service_lock);
    job->quick = bytes ? place_code(job, bytes, size, ".quick") : NULL;
    if (!bytes)
        set_problem(job, "it needs too many temporaries");
    job->quick_size = size;
    free(bytes);
    if (job->quick)
        count_unit(WJ_UNIT_QUICK, job->request.instructions, 0);
    return job->quick;
}

// With dumps, every unit must pass through the compiler.
static bool fill_from_cache(wj_job *job) {
    wj_blob blob = {0};
    pthread_mutex_unlock(&wj_service_lock);
    bool found = !wj_settings()->dump_folder && wj_cache_load(&settings.cache, job->key, &blob);
    pthread_mutex_lock(&wj_service_lock);
    found = found && install(job, blob);
    free(blob.bytes);
    if (found)
        count_unit(WJ_UNIT_CACHED, job->request.instructions, 0);
    return found;
}

typedef struct {
    const wj_job *job;
    wj_reply reply;
} trip;

static wj_blob code_of(const wj_reply *reply) {
    return (wj_blob){(uint8_t *)reply->parts[WJ_PART_CODE], reply->answer.sizes[WJ_PART_CODE],
                     reply->answer.entry};
}

static void compile_and_keep(void *context) {
    trip *made = context;
    const wj_job *job = made->job;
    made->reply =
        wj_remote_compile(job->request.bytes, job->request.size, wj_settings()->dump_folder);
    wj_listings_dump(job->request.name, job->key, &made->reply);
    if (made->reply.answer.status == WJ_COMPILE_DONE)
        wj_cache_store(&settings.cache, job->key, code_of(&made->reply));
}

// A compile may outlast its kernel, so it goes on at times when the program feels free to close
// every descriptor and use the numbers again.
static wj_reply fetch(const wj_job *job) {
    trip made = {.job = job};
    if (wj_remote_has_daemon())
        wj_guard_run_apart(compile_and_keep, &made);
    else
        compile_and_keep(&made);
    return made.reply;
}

// Returns the state that a busy job should take.
static wj_job_state fill_from_compiler(wj_job *job, wj_job_cost *cost) {
    pthread_mutex_unlock(&wj_service_lock);
    wj_reply reply = fetch(job);
    const wj_compile_answer *answer = &reply.answer;
    pthread_mutex_lock(&wj_service_lock);

    *cost = (wj_job_cost){answer->cpu_time, answer->wait_time};
    set_problem(job, answer->problem);
    bool ready = answer->status == WJ_COMPILE_DONE && install(job, code_of(&reply));
    bool lost = answer->status == WJ_COMPILE_LOST || answer->status == WJ_COMPILE_UNSENT;
    self.losses += lost;
    job->deaths += answer->status == WJ_COMPILE_LOST;
    bool again = lost && ++job->attempts < MOST_ATTEMPTS && job->deaths < MOST_DEATHS;
    if (!again)
        count_unit(ready ? WJ_UNIT_COMPILED : WJ_UNIT_FAILED, job->request.instructions,
                   answer->cpu_time);
    wj_reply_free(&reply);
    return ready ? WJ_JOB_READY : again ? WJ_JOB_WAITING : WJ_JOB_FAILED;
}

static void claim(wj_job *job) {
    if (job->state == WJ_JOB_WAITING)
        wj_background_remove(job);
    job->state = WJ_JOB_BUSY;
}

static wj_job_cost compile_waiting(wj_job *job) {
    wj_job_cost cost = {0};
    wj_job_state state = WJ_JOB_FAILED;
    claim(job);
    if (fill_from_cache(job)) // Another process may have compiled it meanwhile.
        state = WJ_JOB_READY;
    else if (self.losses < MOST_LOSSES)
        state = fill_from_compiler(job, &cost);
    if (state != WJ_JOB_READY && job->problem && !self.warned) {
        self.warned = true;
        wj_log("cannot compile %.200s, so %s goes on: %s", job->request.name,
               job->quick ? "slower code" : "the interpreter", job->problem);
    }
    settle(job, state);
    return cost;
}

static void attach(wj_job *job, wj_order *order) {
    job->orders = wj_reallocate(job->orders, job->order_count + 1, sizeof(wj_order *));
    job->orders[job->order_count++] = order;
    order->job = job;
    deliver(job, order);
}

static void prepare(void) {
    uint64_t builds[] = {wj_own_build_id(), wj_remote_prepare()};
    settings.builds = XXH3_64bits(builds, sizeof builds);
    if (builds[0] && builds[1])
        wj_cache_open(&settings.cache);
    wj_background_prepare(compile_waiting);
    pthread_cond_init(&self.settled, NULL);
    pthread_atfork(NULL, NULL, reset_after_fork);
}

static void prepare_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
}

bool wj_service_can_recall(void) {
    prepare_once();
    return settings.cache.folder[0] && !wj_settings()->dump_folder;
}

static wj_key of_this_build(wj_key key) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(&key, sizeof key, settings.builds);
    return (wj_key){hash.low64, hash.high64};
}

void wj_service_remember(wj_key key, wj_blob blob) {
    wj_write_behind(&settings.cache, of_this_build(key), blob);
    pthread_mutex_lock(&wj_service_lock);
    wj_background_call();
    pthread_mutex_unlock(&wj_service_lock);
}

bool wj_service_recall(wj_key key, wj_blob *blob) {
    return wj_cache_load(&settings.cache, of_this_build(key), blob);
}

// Takes the lock, and gives the order its job. Returns whether that is new, and so busy.
static bool take_order(wj_order *order, wj_request request) {
    prepare_once();
    XXH128_hash_t hash = XXH3_128bits_withSeed(request.bytes, request.size, settings.builds);
    wj_key key = {hash.low64, hash.high64};
    pthread_mutex_lock(&wj_service_lock);
    wj_job *job;
    LIST_FOREACH(job, &self.buckets[key.low % BUCKETS], in_bucket) {
        if (job->key.low == key.low && job->key.high == key.high) {
            free(request.bytes);
            attach(job, order);
            return false;
        }
    }
    job = wj_allocate(1, sizeof *job);
    *job = (wj_job){.key = key, .generation = self.generation, .request = request};
    job->request.name = wj_copy_text(request.name && *request.name ? request.name : "code");
    LIST_INSERT_HEAD(&self.buckets[key.low % BUCKETS], job, in_bucket);
    attach(job, order);
    return true;
}

void wj_service_order(wj_order *order, wj_request request) {
    if (take_order(order, request)) {
        bool is_cached = fill_from_cache(order->job);
        if (!is_cached && request.unit)
            fill_quickly(order->job, request.unit);
        settle(order->job, is_cached ? WJ_JOB_READY : WJ_JOB_WAITING);
    }
    pthread_mutex_unlock(&wj_service_lock);
}

static void fill_now(wj_job *job, const wj_unit *unit) {
    wj_job_cost cost;
    wj_job_state state = WJ_JOB_WAITING;
    if (wj_settings()->disabled & WJ_PASS_LLVM)
        state = fill_quickly(job, unit) ? WJ_JOB_READY : WJ_JOB_FAILED;
    else if (fill_from_cache(job))
        state = WJ_JOB_READY;
    while (state == WJ_JOB_WAITING)
        state = fill_from_compiler(job, &cost);
    if (state == WJ_JOB_FAILED)
        wj_fatal("cannot compile %.200s: %s", job->request.name, job->problem);
    settle(job, state);
}

void wj_service_order_now(wj_order *order, wj_request request) {
    bool is_new = take_order(order, request);
    wj_job *job = order->job;
    while (!is_new && job->state == WJ_JOB_BUSY)
        pthread_cond_wait(&self.settled, &wj_service_lock);
    if (job->state != WJ_JOB_READY) {
        claim(job);
        fill_now(job, request.unit);
    }
    pthread_mutex_unlock(&wj_service_lock);
}

static void detach(wj_job *job, const wj_order *order) {
    unsigned index = 0;
    while (job->orders[index] != order)
        index++;
    job->orders[index] = job->orders[--job->order_count];
    job->seen_demand -= order->demand;
    if (!job->order_count && job->state != WJ_JOB_BUSY)
        free_job(job);
}

void wj_service_cancel(wj_order *order) {
    if (!order->job)
        return;
    pthread_mutex_lock(&wj_service_lock);
    if (order->job->generation == self.generation)
        detach(order->job, order);
    order->job = NULL;
    order->code = NULL;
    pthread_mutex_unlock(&wj_service_lock);
}
