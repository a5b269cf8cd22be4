#include "gpu/dispatch.h"

#include "backend/cpu/census.h"
#include "base/futex.h"
#include "base/host_fault.h"
#include "base/log.h"
#include "base/shuffle.h"
#include "base/util.h"
#include "check/journal.h"
#include "gpu/admission.h"
#include "gpu/fault.h"
#include "gpu/spans.h"
#include "object/loaded.h"

#include <stdlib.h>

#define TURN_TIME WJ_MILLISECOND
// A kernel shorter than this would be over before a second thread woke.
#define SHORT_KERNEL_TIME (40 * WJ_MICROSECOND)
// Claims are sized to take about this long, which hides their cost and keeps threads on separate
// stretches of memory.
#define CLAIM_TIME (50 * WJ_MICROSECOND)
#define LARGEST_CLAIM 1024
#define RUNS_BETWEEN_CLOCKS 8
// Workgroups that all run this long may be waiting in a way that the engine cannot recognise.
#define SUSPICIOUS_TIME (32 * WJ_MILLISECOND)
#define SHUFFLED_SEATS 8

// Consecutive workgroups.
typedef struct wj_claim {
    uint64_t first;
    uint64_t end;
    struct wj_claim *next;
} claim;

typedef struct wj_seat {
    wj_task task;
    LIST_ENTRY(wj_seat) link;
    wj_dispatch *dispatch;
    wj_workgroup *workgroup;
    uint64_t claim_size;
    uint64_t stalled_round;
} seat;

// A seat's turn, most of which passes without the lock.
typedef struct {
    seat *seat;
    wj_runner *runner;
    claim claimed;
    bool may_claim;
    uint64_t deadline;
    uint64_t finished; // Workgroups.
    wj_run_status status;
    wj_fault fault;
} turn;

static bool take_turn(wj_task *task, void **cache);

static uint64_t count_unclaimed(const wj_dispatch *dispatch) {
    uint64_t first = atomic_load_explicit(&dispatch->unclaimed, memory_order_relaxed);
    return first < dispatch->workgroups ? dispatch->workgroups - first : 0;
}

bool wj_dispatch_has_unclaimed(const wj_dispatch *dispatch) {
    return dispatch->returned || count_unclaimed(dispatch);
}

static claim claim_fresh(const seat *self) {
    wj_dispatch *dispatch = self->dispatch;
    // Claims shrink towards the end, so that the threads finish together. Workgroups that wait for
    // their predecessors must start in turn, or each claim would wait for the whole of the last.
    uint64_t share = count_unclaimed(dispatch) / (2 * (uint64_t)wj_pool_threads());
    uint64_t size = dispatch->interacts ? 1 : WJ_MAX(WJ_MIN(self->claim_size, share), 1);
    uint64_t first = atomic_fetch_add_explicit(&dispatch->unclaimed, size, memory_order_relaxed);
    return (claim){.first = WJ_MIN(first, dispatch->workgroups),
                   .end = WJ_MIN(first + size, dispatch->workgroups)};
}

static claim claim_returned(wj_dispatch *dispatch) {
    claim *lowest = dispatch->returned;
    claim claimed = {.first = lowest->first, .end = lowest->first + 1};
    if (++lowest->first == lowest->end) {
        dispatch->returned = lowest->next;
        dispatch->has_returned = lowest->next != NULL;
        free(lowest);
    }
    return claimed;
}

static void give_back(wj_dispatch *dispatch, claim unstarted) {
    claim **place = &dispatch->returned;
    while (*place && (*place)->first < unstarted.first)
        place = &(*place)->next;
    unstarted.next = *place;
    *place = wj_allocate(1, sizeof unstarted);
    **place = unstarted;
    dispatch->has_returned = true;
}

// Returns whether the workgroup in the seat has finished.
static bool run_resident(turn *now) {
    seat *self = now->seat;
    uint64_t claimed = now->claimed.end - now->claimed.first, followers = claimed;
    now->status = wj_workgroup_run(now->runner, self->workgroup, &followers, &now->fault);
    now->claimed.first += claimed - followers;
    now->finished += claimed - followers;
    if (now->status != WJ_RUN_DONE)
        return false;
    wj_workgroup_release(now->runner, self->workgroup);
    self->workgroup = NULL;
    now->finished++;
    return true;
}

// Workgroups may wait for earlier ones, so the order changes only among as many as can be resident.
static uint64_t in_chosen_order(const wj_dispatch *dispatch, uint64_t index) {
    const wj_gpu *gpu = dispatch->queue->gpu;
    if (!gpu->shuffles)
        return index;
    uint64_t first = index - index % dispatch->most_seats;
    return first + wj_permute(gpu->seed ^ first << 32, (uint32_t)(index - first),
                              (uint32_t)WJ_MIN(dispatch->most_seats, dispatch->workgroups - first));
}

// Returns whether the whole claim has finished.
static bool run_claimed(turn *now) {
    seat *self = now->seat;
    for (unsigned runs = 1; now->claimed.first < now->claimed.end; runs++) {
        self->workgroup = wj_workgroup_start(now->runner, self->dispatch->kernel,
                                             in_chosen_order(self->dispatch, now->claimed.first++));
        if (!self->workgroup)
            wj_give_up("the host has no memory left for another workgroup");
        if (!run_resident(now))
            return false;
        if (runs % RUNS_BETWEEN_CLOCKS == 0 && wj_now() > now->deadline + TURN_TIME)
            return false;
    }
    return true;
}

static void run_unlocked(void *context) {
    turn *now = context;
    seat *self = now->seat;
    wj_dispatch *dispatch = self->dispatch;
    if ((self->workgroup && !run_resident(now)) || !run_claimed(now))
        return;
    uint64_t time = wj_now();
    while (now->may_claim && time < now->deadline && !dispatch->has_returned &&
           !dispatch->queue->stopped) {
        now->claimed = claim_fresh(self);
        if (now->claimed.first == now->claimed.end)
            return;
        if (!run_claimed(now)) {
            self->claim_size = 1;
            return;
        }
        uint64_t before = time;
        time = wj_now();
        if (time - before < CLAIM_TIME / 2)
            self->claim_size = WJ_MIN(self->claim_size * 2, LARGEST_CLAIM);
        else if (time - before > CLAIM_TIME * 2)
            self->claim_size = WJ_MAX(self->claim_size / 2, 1);
    }
}

static bool explain_host_fault(void *context, uintptr_t host, bool write) {
    turn *now = context;
    return now->seat->workgroup &&
           wj_workgroup_explain(now->runner, now->seat->workgroup, host, write, &now->fault);
}

static void begin_round(wj_dispatch *dispatch) {
    dispatch->round++;
    dispatch->stalled_in_round = 0;
}

static void add_seat(wj_dispatch *dispatch) {
    seat *added = wj_allocate(1, sizeof *added);
    *added = (seat){.task = {.turn = take_turn, .brief = dispatch->expected_short},
                    .dispatch = dispatch,
                    .claim_size = 1};
    dispatch->seats++;
    LIST_INSERT_HEAD(&dispatch->seat_list, added, link);
    wj_pool_submit(&added->task);
}

static uint64_t count_waiting(const wj_dispatch *dispatch) {
    uint64_t waiting = count_unclaimed(dispatch);
    for (const claim *returned = dispatch->returned; returned; returned = returned->next)
        waiting += returned->end - returned->first;
    return waiting;
}

// Adds seats until there are `wanted`, as far as there are room and workgroups for them.
static void grow_to(wj_dispatch *dispatch, uint32_t wanted) {
    uint64_t waiting = count_waiting(dispatch);
    wanted = WJ_MIN(wanted, dispatch->most_seats);
    for (; waiting && dispatch->seats < wanted; waiting--)
        add_seat(dispatch);
}

// Growth is geometric because each step costs a turn of every seat.
static void admit_more(const turn *now, uint64_t elapsed) {
    seat *self = now->seat;
    wj_dispatch *dispatch = self->dispatch;
    uint32_t wanted = dispatch->usual_seats;
    if (!self->task.stalled) {
        begin_round(dispatch);
        dispatch->time_without_finishing =
            now->finished ? 0 : dispatch->time_without_finishing + elapsed;
        if (dispatch->time_without_finishing > SUSPICIOUS_TIME * dispatch->seats) {
            dispatch->time_without_finishing = 0;
            wanted = dispatch->seats + dispatch->seats / 2 + 1;
        }
    } else if (self->stalled_round != dispatch->round) {
        self->stalled_round = dispatch->round;
        if (++dispatch->stalled_in_round >= dispatch->seats) {
            begin_round(dispatch);
            wanted = 2 * dispatch->seats;
        }
    }
    grow_to(dispatch, wanted);
}

static void announce(const wj_dispatch *dispatch, uint64_t end) {
    wj_gpu *gpu = dispatch->queue->gpu;
    const wj_gpu_callbacks *callbacks = &gpu->config.callbacks;
    if (!callbacks->dispatch)
        return;
    const wj_launch *launch = &dispatch->launch;
    const wj_kernel_info *info = wj_kernel_describe(dispatch->kernel);
    bool abandoned = end && dispatch->queue->stopped; // Its code may be gone.
    wj_kernel_notes *notes = wj_gpu_notes(gpu, launch->descriptor);
    if (!notes->name && !abandoned)
        notes->name = wj_kernel_symbol(gpu->config.memory, launch->descriptor);
    char *name = wj_kernel_name(abandoned ? "" : notes->name);
    wj_dispatch_event event = {
        .kernel_name = name,
        .queue = dispatch->queue->ring_address,
        .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .workgroup = {launch->workgroup[0], launch->workgroup[1], launch->workgroup[2]},
        .vgprs = info->vgprs,
        .sgprs = info->sgprs,
        .lds_bytes = launch->lds_bytes,
        .private_bytes = launch->private_bytes,
        .start = dispatch->start,
        .end = end,
        .abandoned = abandoned,
    };
    callbacks->dispatch(callbacks->context, &event);
    free(name);
}

static void end_dispatch(wj_dispatch *dispatch) {
    if (!dispatch->queue->stopped)
        wj_gpu_notes(dispatch->queue->gpu, dispatch->launch.descriptor)->workgroup_time =
            dispatch->time / WJ_MAX(dispatch->workgroups, 1) + 1;
    announce(dispatch, wj_now());
    wj_span_end(dispatch->span);
    wj_kernel_release(dispatch->kernel);
    wj_scratch_kernel_ended(dispatch->queue);
    dispatch->finish(dispatch);
    while (dispatch->returned) {
        claim *abandoned = dispatch->returned;
        dispatch->returned = abandoned->next;
        free(abandoned);
    }
    free(dispatch);
}

static void remove_seat(seat *self, wj_runner *runner) {
    wj_dispatch *dispatch = self->dispatch;
    if (self->workgroup)
        wj_workgroup_release(runner, self->workgroup);
    LIST_REMOVE(self, link);
    free(self);
    begin_round(dispatch);
    if (--dispatch->seats == 0)
        end_dispatch(dispatch);
}

// Runs the seat's workgroups, and returns how long that took.
static uint64_t run(turn *now) {
    seat *self = now->seat;
    wj_dispatch *dispatch = self->dispatch;
    // A seat that was added for a stall goes when its workgroup is done.
    now->may_claim = !dispatch->queue->gpu->shuffles &&
                     (!self->workgroup || dispatch->seats <= dispatch->usual_seats);
    if (!self->workgroup)
        now->claimed = dispatch->returned ? claim_returned(dispatch) : claim_fresh(self);
    uint64_t length = dispatch->expected_short ? SHORT_KERNEL_TIME : TURN_TIME;
    dispatch->expected_short = self->task.brief = false;

    dispatch->running++;
    wj_pool_unlock();
    uint64_t start = wj_now();
    now->deadline = start + length;
    if (!wj_attempt_run(&(wj_attempt){run_unlocked, explain_host_fault, now}))
        now->status = WJ_RUN_FAULT;
    uint64_t elapsed = wj_now() - start;
    wj_gpu_note_work(dispatch->queue->gpu, elapsed);
    wj_pool_lock();
    dispatch->running--;

    dispatch->time += elapsed;
    if (now->claimed.first < now->claimed.end)
        give_back(dispatch, now->claimed);
    wj_arrival_ran(dispatch->queue, elapsed);
    if (now->status == WJ_RUN_STALLED) {
        dispatch->interacts = true;
        wj_arrival_waits(dispatch->queue);
    }
    if (now->status == WJ_RUN_FAULT)
        wj_report_fault(dispatch->queue, wj_kernel_describe(dispatch->kernel), &now->fault);
    return elapsed;
}

// Returns whether the seat must sit its turn out, because a census waits for the others to stop.
static bool hold_census(wj_dispatch *dispatch) {
    uint64_t limit = wj_run()->timeout, elapsed = wj_now() - dispatch->start;
    bool timed_out = limit && elapsed > limit;
    unsigned asked = wj_journal_censuses();
    if (dispatch->queue->stopped || (!timed_out && asked == dispatch->censuses))
        return false;
    if (dispatch->running)
        return true;
    wj_census *census = wj_census_begin();
    const seat *other;
    LIST_FOREACH(other, &dispatch->seat_list, link) {
        if (other->workgroup)
            wj_census_add(census, other->workgroup);
    }
    wj_census_report(census, dispatch->kernel, timed_out, elapsed, count_waiting(dispatch));
    dispatch->censuses = asked;
    if (timed_out)
        wj_queue_fail(dispatch->queue, WJ_QUEUE_TRAP, "a kernel has timed out");
    return false;
}

static bool take_turn(wj_task *task, void **cache) {
    wj_runner *runner = *cache ? *cache : (*cache = wj_runner_create());
    seat *self = (seat *)task;
    wj_dispatch *dispatch = self->dispatch;
    if (WJ_UNLIKELY(dispatch->supervised) && hold_census(dispatch)) {
        task->stalled = true;
        wj_pool_submit(task);
        return false;
    }
    turn now = {.seat = self, .runner = runner, .status = WJ_RUN_DONE};
    uint64_t elapsed = dispatch->queue->stopped ? 0 : run(&now);
    if (dispatch->queue->stopped) {
        remove_seat(self, runner);
        return true;
    }
    bool progress = now.finished || now.status != WJ_RUN_STALLED;
    task->stalled = !progress;
    admit_more(&now, elapsed);
    if (self->workgroup ||
        (wj_dispatch_has_unclaimed(dispatch) && dispatch->seats <= dispatch->usual_seats))
        wj_pool_submit(task);
    else
        remove_seat(self, runner);
    return progress;
}

wj_dispatch *wj_dispatch_start(wj_queue *queue, const wj_launch *launch,
                               void (*finish)(const wj_dispatch *dispatch)) {
    uint64_t start = wj_now();
    wj_address_map_expire(queue->gpu->config.memory);
    uint32_t room = wj_admit(queue, launch);
    if (!room)
        return NULL;
    const char *problem = NULL;
    wj_kernel *kernel = wj_kernel_prepare(queue->gpu->engine, launch, &problem);
    if (!kernel) {
        wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_CODE, "%s", problem);
        return NULL;
    }
    const wj_kernel_info *info = wj_kernel_describe(kernel);
    wj_dispatch *dispatch = wj_allocate(1, sizeof *dispatch);
    dispatch->queue = queue;
    dispatch->launch = *launch;
    dispatch->kernel = kernel;
    dispatch->start = start;
    dispatch->finish = finish;
    dispatch->round = 1;
    // No program outlives 2^63 workgroups, and stopping there keeps claims from wrapping.
    unsigned __int128 workgroups =
        (unsigned __int128)info->workgroups[0] * info->workgroups[1] * info->workgroups[2];
    dispatch->workgroups = (uint64_t)WJ_MIN(workgroups, (uint64_t)INT64_MAX);
    dispatch->most_seats = (uint32_t)WJ_MIN(room, dispatch->workgroups);

    uint64_t each = wj_gpu_notes(queue->gpu, launch->descriptor)->workgroup_time;
    bool shuffles = queue->gpu->shuffles;
    dispatch->expected_short = each && dispatch->workgroups < SHORT_KERNEL_TIME / each && !shuffles;
    dispatch->usual_seats = shuffles ? SHUFFLED_SEATS : wj_pool_threads();
    dispatch->supervised = wj_run();
    dispatch->censuses = dispatch->supervised ? wj_journal_censuses() : 0;
    dispatch->span = wj_kernel_span_begin(queue, launch, kernel);
    announce(dispatch, 0);
    add_seat(dispatch);
    if (!dispatch->expected_short)
        grow_to(dispatch, dispatch->usual_seats);
    return dispatch;
}
