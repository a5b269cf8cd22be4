#include "backend/cuda/cuda.h"

#include "backend/cuda/card.h"
#include "backend/cuda/service.h"
#include "backend/cuda/tally.h"
#include "check/findings.h"
#include "check/journal.h"
#include "compiler/ptx/translate.h"
#include "util/futex.h"
#include "util/pool.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_SCRATCH_BYTES (UINT64_C(4) << 30)
// A kernel that may wait is taken to be waiting once it has run for this long.
#define LONGEST_WORK (100 * WJ_MILLISECOND)
// At exit, what is left in the queues is not for the card once that has been idle for this long.
#define LONGEST_PAUSE (2 * WJ_SECOND)
#define LONGEST_EXIT (10 * WJ_SECOND)
enum { MOST_WORKGROUPS_YZ = 65535 };

typedef struct {
    wj_backend backend;
    wj_backend_config config;
    void *translations; // A tsearch tree, by request. It is emptied when code may have changed.
} cuda_backend;

typedef struct {
    wj_ptx_request request;
    wj_module *module;
} translation;

typedef struct {
    wj_job_news news;
    wj_job *job; // Until it is launched.
    wj_tally *tally;
    uint64_t entry, ran;
    unsigned censuses;
    bool may_wait, timed_out;
} cuda_dispatch;

static _Atomic uint64_t last_work;

static int compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(wj_ptx_request));
}

// Any two aligned words of the arguments may be pointers, and the code reaches its own variables.
static bool has_aliases(const wj_job *job) {
    enum { WORD = sizeof(uint64_t), MOST = WJ_RECORD_MOST_ARGUMENT_BYTES / WORD + 1 };
    wj_address_map *memory = job->config->memory;
    uint64_t bases[MOST];
    unsigned count = 0;
    for (unsigned at = 0; at <= job->argument_bytes; at += WORD) {
        uint64_t pointer = job->setup.entry;
        if (at)
            memcpy(&pointer, job->arguments + job->launch.arguments % 16 + at - WORD, WORD);
        wj_region region;
        if (!wj_address_map_overlaps(memory, pointer, 1) ||
            !wj_address_map_find_for(memory, pointer, WJ_FOR_TRANSFER, &region))
            continue;
        for (unsigned i = 0; i < count; i++)
            if (bases[i] == region.base)
                return true;
        bases[count++] = region.base;
    }
    return false;
}

static const wj_module *find_module(cuda_backend *cuda, const wj_job *job) {
    translation wanted = {wj_ptx_request_for(&cuda->config, &job->launch, &job->setup, &job->info),
                          NULL};
    wanted.request.has_time_limit = wj_run() && wj_run()->timeout;
    wanted.request.has_aliases = has_aliases(job);
    translation **known = (translation **)tfind(&wanted, &cuda->translations, compare);
    if (known)
        return (*known)->module;
    translation *made = memcpy(wj_allocate(1, sizeof *made), &wanted, sizeof wanted);
    made->module = wj_module_for(&job->info.code, &made->request, wj_card_load);
    wj_require_memory(tsearch(made, &cuda->translations, compare));
    return made->module;
}

// Every wave reads the arguments and the packet, and the host's memory is far away. A copy keeps
// the alignment of its address. Returns how many bytes were there to copy.
static uint32_t copy_from(wj_address_map *memory, uint64_t address, uint32_t bytes, uint8_t *copy) {
    wj_region region;
    if (!bytes || !wj_address_map_find_for(memory, address, WJ_FOR_GOOD, &region))
        return 0;
    uint64_t there = region.size - (address - region.base);
    memcpy(copy + address % 16, region.host + (address - region.base), WJ_MIN(there, bytes));
    return (uint32_t)WJ_MIN(there, bytes);
}

static void copy_inputs(wj_job *job) {
    wj_address_map *memory = job->config->memory;
    uint32_t wanted =
        WJ_MIN(wj_round_up(job->setup.argument_bytes, 16), WJ_RECORD_MOST_ARGUMENT_BYTES - 16);
    job->argument_bytes = copy_from(memory, job->launch.arguments, wanted, job->arguments);
    job->has_packet = job->setup.packet_register != WJ_NO_REGISTER &&
                      copy_from(memory, job->launch.packet, WJ_JOB_PACKET_BYTES, job->packet) ==
                          WJ_JOB_PACKET_BYTES;
}

static const char *check_arguments(const wj_job *job) {
    bool is_whole = job->argument_bytes >= job->module->needs.argument_bytes &&
                    (job->launch.arguments % 4 == 0 || !job->module->needs.argument_bytes);
    return is_whole ? NULL : "its arguments are not aligned in GPU memory";
}

// A grid that the emulated GPU cannot hold may wait only for earlier workgroups, which the card
// starts first too.
static const char *find_room(wj_job *job, uint32_t most_resident) {
    const uint32_t *counts = job->info.workgroups;
    uint64_t workgroups = (uint64_t)counts[0] * counts[1] * counts[2];
    if (!job->setup.private_bytes && !job->module->needs.may_wait)
        return NULL;
    uint64_t room = wj_module_capacity(job->module, job->info.lds_bytes);
    if (job->setup.private_bytes) {
        uint64_t slots =
            WJ_MIN(MOST_SCRATCH_BYTES / wj_scratch_of_workgroup(job), WJ_RECORD_MOST_SCRATCH_SLOTS);
        if (job->module->needs.may_wait && slots < WJ_MIN(room, workgroups))
            return "its workgroups may wait for one another, and need too much scratch";
        job->scratch_slots = (uint32_t)WJ_MAX(WJ_MIN(WJ_MIN(room, slots), workgroups), 1);
    }
    return job->module->needs.may_wait && workgroups > room && workgroups <= most_resident
               ? "its workgroups may wait for one another, and the card cannot hold them all"
               : NULL;
}

static const char *make_job(cuda_backend *cuda, const wj_dispatch *dispatch, wj_job *job) {
    const char *problem = wj_set_up_launch(&cuda->config, &job->launch, &job->setup, &job->info);
    const uint32_t *counts = job->info.workgroups;
    if (problem)
        return problem;
    if (!counts[0] || !counts[1] || !counts[2])
        return "it has no workgroups";
    if (counts[0] > INT32_MAX || counts[1] > MOST_WORKGROUPS_YZ || counts[2] > MOST_WORKGROUPS_YZ)
        return "its grid is larger than the card's";
    if (wj_shared_bytes(job->info.lds_bytes) > (uint32_t)wj_card()->shared_bytes)
        return "it needs more LDS than the card has";
    copy_inputs(job);
    job->module = find_module(cuda, job);
    wj_module_state state = job->module->state;
    if (state != WJ_LOADED)
        return state == WJ_DECLINED ? job->module->problem : wj_not_ready;
    problem = find_room(job, dispatch->most_resident);
    return problem ? problem : check_arguments(job);
}

static const char *prepare(wj_backend *backend, wj_dispatch *dispatch) {
    cuda_backend *cuda = (cuda_backend *)backend;
    cuda_dispatch *own = dispatch->state;
    wj_job *job = wj_allocate(1, sizeof *job);
    job->config = &cuda->config;
    job->news = &own->news;
    job->launch = dispatch->launch;
    const char *problem = wj_card_excuse();
    problem = problem ? problem : make_job(cuda, dispatch, job);
    if (problem == wj_not_ready)
        last_work = wj_now();
    else
        own->tally = wj_tally_launch(cuda->config.memory, &dispatch->launch, problem);
    if (problem) {
        free(job);
        return problem;
    }
    dispatch->info = job->info;
    own->job = job;
    own->entry = job->setup.entry;
    own->may_wait = job->module->needs.may_wait;
    own->censuses = wj_run() ? wj_journal_censuses() : 0;
    return NULL;
}

static void launch(wj_dispatch *dispatch) {
    wj_card_submit(((cuda_dispatch *)dispatch->state)->job);
}

// The card cannot say where its waves stand.
static void supervise(const wj_dispatch *dispatch, cuda_dispatch *own) {
    unsigned asked = wj_journal_censuses();
    bool is_late = wj_run()->timeout && own->ran > wj_run()->timeout;
    if (own->timed_out || (!is_late && asked == own->censuses))
        return;
    own->timed_out = is_late;
    own->censuses = asked;
    wj_side side = {
        &dispatch->info.code, own->entry, "running on the card", 0, WJ_NOBODY, WJ_NOBODY, NULL};
    wj_report(&(wj_finding){.kind = is_late ? WJ_FINDING_TIMEOUT : WJ_FINDING_SNAPSHOT,
                            .sides = &side,
                            .side_count = 1},
              "the kernel %s %.1f seconds", is_late ? "was stopped after" : "has run for",
              (double)own->ran / 1e9);
}

static wj_dispatch_status poll(wj_dispatch *dispatch) {
    cuda_dispatch *own = dispatch->state;
    wj_dispatch_phase phase = own->news.phase;
    uint64_t ran = wj_now() - dispatch->start;
    wj_tally_time(own->tally, ran - own->ran);
    own->ran = ran;
    if (wj_run() && phase != WJ_DISPATCH_ENDED && !own->news.is_cancelled)
        supervise(dispatch, own);
    bool waits = (own->may_wait && ran > LONGEST_WORK) || wj_card_excuse();
    if (!waits)
        last_work = dispatch->start + ran;
    return (wj_dispatch_status){.phase = phase,
                                .ran = ran,
                                .waits = waits,
                                .timed_out = own->timed_out,
                                .fault = own->news.has_fault ? &own->news.fault : NULL};
}

static void cancel(wj_dispatch *dispatch) {
    ((cuda_dispatch *)dispatch->state)->news.is_cancelled = true;
}

static void invalidate_code(wj_backend *backend) {
    cuda_backend *cuda = (cuda_backend *)backend;
    tdestroy(cuda->translations, free);
    cuda->translations = NULL;
    wj_vram_invalidate_code();
}

static void destroy(wj_backend *backend) {
    invalidate_code(backend);
    free(backend);
}

// The driver shuts down in an exit handler, and the handlers that were registered before it, HIP's
// among them, run afterwards. They find a GPU that has only the CPU.
static void retire(void) {
    if (!wj_card())
        return;
    uint64_t deadline = wj_now() + LONGEST_EXIT;
    while (!wj_pool_is_quiet() && wj_now() < WJ_MIN(last_work + LONGEST_PAUSE, deadline))
        usleep(WJ_MILLISECOND / WJ_MICROSECOND);
    wj_pool_lock();
    wj_card_retire();
    wj_pool_unlock();
    wj_await_compiles();
    wj_card_end_service();
    wj_vram_retire();
}

bool wj_cuda_open(void) {
    if (!wj_card() && wj_card_open()) {
        wj_start_compiler(); // It has exit handlers too.
        atexit(retire);
    }
    return wj_card();
}

wj_backend *wj_cuda_backend_create(const wj_backend_config *config) {
    cuda_backend *cuda = wj_allocate(1, sizeof *cuda);
    cuda->backend = (wj_backend){.state_bytes = sizeof(cuda_dispatch),
                                 .is_asynchronous = true,
                                 .prepare = prepare,
                                 .launch = launch,
                                 .poll = poll,
                                 .cancel = cancel,
                                 .invalidate_code = invalidate_code,
                                 .destroy = destroy};
    cuda->config = *config;
    return &cuda->backend;
}
