// A few threads stand in for a GPU that holds thousands of workgroups. Most kernels need only one
// resident workgroup for each thread, which keeps memory small and caches warm. But workgroups may
// wait for each other, and then as many must be resident as hardware would allow. So a kernel
// starts with few resident slots, and gains more while it makes no progress. docs/scheduling.md
// gives the policy.
#include "backend/cpu/scheduler.h"

#include "backend/cpu/census.h"
#include "check/journal.h"
#include "exec/debugging.h"
#include "util/futex.h"
#include "util/host_fault.h"
#include "util/log.h"
#include "util/pool.h"
#include "util/shuffle.h"
#include "util/util.h"

#include <stdlib.h>

#define TURN_TIME WJ_MILLISECOND
// A kernel shorter than this would be over before a second thread woke.
#define BRIEF_KERNEL_TIME (40 * WJ_MICROSECOND)
// Chunks are sized to take about this long, which hides their cost and keeps threads on separate
// stretches of memory.
#define CHUNK_TIME (50 * WJ_MICROSECOND)
#define SHORTEST_CHUNK_TIME (4 * WJ_MICROSECOND)
#define LARGEST_CHUNK 1024
#define RUNS_BETWEEN_CLOCKS 8
// Workgroups that all run this long may be waiting in a way that the engine cannot recognise.
#define SUSPICIOUS_TIME (32 * WJ_MILLISECOND)
#define SHUFFLED_SLOTS 8
// Hardware would bring thousands of waves to a breakpoint, and each would be a thread to a
// debugger.
#define HALTED_SLOTS 16

typedef struct wj_resident_slot {
    wj_task task;
    LIST_ENTRY(wj_resident_slot) link;
    wj_cpu_dispatch *owner;
    wj_workgroup *workgroup;
    uint64_t chunk_size;
    uint64_t stalled_round;
} resident_slot;

// A slot's turn, most of which passes without the lock.
typedef struct {
    resident_slot *slot;
    wj_runner *runner;
    wj_chunk chunk;
    bool may_take_more;
    uint64_t deadline;
    uint64_t finished; // Workgroups.
    wj_run_status status;
    wj_fault fault;
} turn;

// A slot's turn may add slots, whose tasks name this.
static bool take_turn(wj_task *task, void **cache);

// Workgroups that wait for their predecessors must start in turn, or each chunk would wait for the
// whole of the last.
static uint64_t chunk_size(const resident_slot *slot) {
    return slot->owner->interacts ? 1 : slot->chunk_size;
}

// Returns whether the workgroup in the slot has finished.
static bool run_resident(turn *now) {
    resident_slot *slot = now->slot;
    uint64_t offered = now->chunk.end - now->chunk.first, next_workgroups = offered;
    now->status = wj_workgroup_run(now->runner, slot->workgroup, &next_workgroups, &now->fault);
    now->chunk.first += offered - next_workgroups;
    now->finished += offered - next_workgroups;
    if (now->status != WJ_RUN_DONE)
        return false;
    wj_workgroup_release(now->runner, slot->workgroup);
    slot->workgroup = NULL;
    now->finished++;
    return true;
}

// Workgroups may wait for earlier ones, so the order changes only among as many as can be resident.
static uint64_t in_chosen_order(const wj_cpu_dispatch *own, uint64_t index) {
    if (!own->cpu->shuffles)
        return index;
    uint64_t first = index - index % own->most_slots;
    return first + wj_permute(own->cpu->seed ^ first << 32, (uint32_t)(index - first),
                              (uint32_t)WJ_MIN(own->most_slots, own->grid.workgroups - first));
}

// Returns whether the whole chunk has finished.
static bool run_chunk(turn *now) {
    resident_slot *slot = now->slot;
    for (unsigned runs = 1; now->chunk.first < now->chunk.end; runs++) {
        slot->workgroup = wj_workgroup_start(now->runner, slot->owner->kernel,
                                             in_chosen_order(slot->owner, now->chunk.first++));
        if (!slot->workgroup)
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
    resident_slot *slot = now->slot;
    wj_cpu_dispatch *own = slot->owner;
    if ((slot->workgroup && !run_resident(now)) || !run_chunk(now))
        return;
    uint64_t time = wj_now();
    while (now->may_take_more && time < now->deadline && !own->grid.has_returned &&
           !own->cancelled) {
        now->chunk = wj_grid_take_fresh(&own->grid, chunk_size(slot));
        if (now->chunk.first == now->chunk.end)
            return;
        if (!run_chunk(now)) {
            slot->chunk_size = 1;
            return;
        }
        uint64_t before = time;
        time = wj_now();
        if (time - before < CHUNK_TIME / 2)
            slot->chunk_size = WJ_MIN(slot->chunk_size * 2, LARGEST_CHUNK);
        else if (time - before > CHUNK_TIME * 2)
            slot->chunk_size = WJ_MAX(slot->chunk_size / 2, 1);
    }
}

static bool explain_host_fault(void *context, uintptr_t host, bool write) {
    turn *now = context;
    return now->slot->workgroup &&
           wj_workgroup_explain(now->runner, now->slot->workgroup, host, write, &now->fault);
}

static void begin_round(wj_cpu_dispatch *own) {
    own->round++;
    own->stalled_in_round = 0;
}

static void add_slot(wj_cpu_dispatch *own) {
    resident_slot *added = wj_allocate(1, sizeof *added);
    *added = (resident_slot){.task = {.turn = take_turn, .brief = own->expected_brief},
                             .owner = own,
                             .chunk_size = own->first_chunk_size};
    own->slots++;
    LIST_INSERT_HEAD(&own->slot_list, added, link);
    wj_pool_submit(&added->task);
}

// Adds slots until there are `wanted`, as far as there are room and workgroups for them.
static void grow_to(wj_cpu_dispatch *own, uint32_t wanted) {
    uint64_t unstarted = wj_grid_count_unstarted(&own->grid);
    wanted = WJ_MIN(wanted, own->most_slots);
    for (; unstarted && own->slots < wanted; unstarted--)
        add_slot(own);
}

// Growth is geometric because each step costs a turn of every slot.
static void grow_if_stuck(const turn *now, uint64_t elapsed) {
    resident_slot *slot = now->slot;
    wj_cpu_dispatch *own = slot->owner;
    uint32_t wanted = own->usual_slots;
    // One that reads the clock makes room for others, but may be at work, so workers stay awake.
    if (!slot->task.stalled && (now->finished || now->status != WJ_RUN_TIMING)) {
        begin_round(own);
        own->time_without_finishing = now->finished ? 0 : own->time_without_finishing + elapsed;
        if (own->time_without_finishing > SUSPICIOUS_TIME * own->slots) {
            own->time_without_finishing = 0;
            wanted = own->slots + own->slots / 2 + 1;
        }
    } else if (slot->stalled_round != own->round) {
        slot->stalled_round = own->round;
        if (++own->stalled_in_round >= own->slots) {
            begin_round(own);
            bool is_halted = slot->workgroup && wj_workgroup_has_halted_waves(slot->workgroup);
            wanted = is_halted ? WJ_MIN(2 * own->slots, HALTED_SLOTS) : 2 * own->slots;
        }
    }
    grow_to(own, wanted);
}

static wj_kernel_timing *timing_of(const wj_cpu_dispatch *own) {
    uint64_t descriptor = own->dispatch->launch.descriptor;
    wj_kernel_timing *timing = &own->cpu->timings[wj_descriptor_hash(descriptor)];
    if (timing->descriptor != descriptor)
        *timing = (wj_kernel_timing){.descriptor = descriptor};
    return timing;
}

// With the last slot, the dispatch goes too.
static void remove_slot(resident_slot *slot, wj_runner *runner) {
    wj_cpu_dispatch *own = slot->owner;
    if (slot->workgroup)
        wj_workgroup_release(runner, slot->workgroup);
    LIST_REMOVE(slot, link);
    free(slot);
    begin_round(own);
    if (--own->slots)
        return;
    if (!own->cancelled) {
        timing_of(own)->workgroup_time = own->status.ran / WJ_MAX(own->grid.workgroups, 1) + 1;
        timing_of(own)->interacts = own->interacts;
    }
    wj_kernel_release(own->kernel);
    wj_grid_end(&own->grid);
    own->dispatch->changed(own->dispatch);
}

// A workgroup that stays may be waiting for earlier ones, which would have started on hardware. So
// they go first from now on, and those that went ahead of them do not count as resident.
static void restore_order(wj_cpu_dispatch *own, bool waits) {
    timing_of(own)->needs_order = true;
    if (!own->grid.is_in_order) {
        own->grid.is_in_order = true;
        own->most_slots += own->slots;
        own->slots_ahead = own->slots - 1;
    }
    if (waits) {
        own->usual_slots += own->slots_ahead;
        own->slots_ahead = 0;
    }
}

// Runs the slot's workgroups, and returns how long that took.
static uint64_t run(turn *now) {
    resident_slot *slot = now->slot;
    wj_cpu_dispatch *own = slot->owner;
    // A slot that was added for a stall goes when its workgroup is done.
    now->may_take_more =
        !own->cpu->shuffles && (!slot->workgroup || own->slots <= own->usual_slots);
    if (!slot->workgroup)
        now->chunk = wj_grid_take(&own->grid, chunk_size(slot));
    uint64_t length = own->expected_brief ? BRIEF_KERNEL_TIME : TURN_TIME;
    own->expected_brief = slot->task.brief = false;

    own->running++;
    wj_pool_unlock();
    uint64_t start = wj_now();
    now->deadline = start + length;
    if (!wj_attempt_run(&(wj_attempt){run_unlocked, explain_host_fault, now}))
        now->status = WJ_RUN_FAULT;
    uint64_t elapsed = wj_now() - start;
    own->cpu->config.worked(own->cpu->config.context, elapsed);
    wj_pool_lock();
    own->running--;

    if (now->chunk.first < now->chunk.end)
        wj_grid_give_back(&own->grid, now->chunk);
    own->status.ran += elapsed;
    own->status.waits = now->status == WJ_RUN_STALLED;
    if (own->status.waits)
        own->interacts = true;
    if (slot->workgroup)
        restore_order(own, own->status.waits);
    if (now->status == WJ_RUN_FAULT && !own->status.fault) {
        own->fault = now->fault;
        own->status.fault = &own->fault;
    }
    own->dispatch->exceptions |= wj_kernel_take_exceptions(own->kernel);
    own->dispatch->changed(own->dispatch);
    return elapsed;
}

// Returns whether the slot must sit its turn out, because a census waits for the others to stop.
static bool hold_census(wj_cpu_dispatch *own) {
    uint64_t limit = wj_run()->timeout, elapsed = wj_now() - own->dispatch->start;
    bool timed_out = limit && elapsed > limit && !wj_debugging.halts;
    unsigned asked = wj_journal_censuses();
    if (own->cancelled || (!timed_out && asked == own->censuses))
        return false;
    if (own->running)
        return true;
    wj_census *census = wj_census_begin();
    const resident_slot *slot;
    LIST_FOREACH(slot, &own->slot_list, link) {
        if (slot->workgroup)
            wj_census_add(census, slot->workgroup);
    }
    wj_census_report(census, own->kernel, timed_out, elapsed, wj_grid_count_unstarted(&own->grid));
    own->censuses = asked;
    own->status.timed_out = timed_out;
    if (timed_out)
        own->dispatch->changed(own->dispatch);
    return false;
}

static bool take_turn(wj_task *task, void **cache) {
    resident_slot *slot = (resident_slot *)task;
    wj_cpu_dispatch *own = slot->owner;
    if (WJ_UNLIKELY((own->is_held && !own->cancelled) || (own->supervised && hold_census(own)))) {
        task->stalled = true;
        wj_pool_submit(task);
        return false;
    }
    if (!*cache)
        *cache = wj_runner_create();
    turn now = {.slot = slot, .runner = *cache, .status = WJ_RUN_DONE};
    uint64_t elapsed = own->cancelled ? 0 : run(&now);
    if (own->cancelled) {
        remove_slot(slot, now.runner);
        return true;
    }
    bool progress = now.finished || now.status != WJ_RUN_STALLED;
    task->stalled = !progress;
    grow_if_stuck(&now, elapsed);
    if (slot->workgroup || (wj_grid_has_unstarted(&own->grid) && own->slots <= own->usual_slots))
        wj_pool_submit(task);
    else
        remove_slot(slot, now.runner);
    return progress;
}

void wj_visit_resident(wj_cpu_dispatch *own, wj_waves_visitor *visitor, void *context) {
    wj_kernel_follow_debugger(own->kernel);
    const resident_slot *slot;
    LIST_FOREACH(slot, &own->slot_list, link) {
        if (slot->workgroup)
            wj_workgroup_visit(slot->workgroup, visitor, context);
    }
}

void wj_schedule(wj_cpu_dispatch *own) {
    const uint32_t *counts = own->dispatch->info.workgroups;
    // No program outlives 2^63 workgroups, and stopping there keeps chunks from wrapping.
    unsigned __int128 all = (unsigned __int128)counts[0] * counts[1] * counts[2];
    uint64_t workgroups = (uint64_t)WJ_MIN(all, (uint64_t)INT64_MAX);
    uint64_t each = timing_of(own)->workgroup_time;
    bool shuffles = own->cpu->shuffles;
    own->expected_brief = each && workgroups < BRIEF_KERNEL_TIME / each && !shuffles;
    own->first_chunk_size = each && !shuffles && !timing_of(own)->interacts
                                ? WJ_MIN(CHUNK_TIME / 2 / each + 1, LARGEST_CHUNK)
                                : 1;
    bool has_parts = each && !own->expected_brief && !shuffles && !timing_of(own)->needs_order;
    wj_grid_start(&own->grid, workgroups, has_parts ? wj_pool_threads() : 1);
    own->grid.smallest_share = each ? SHORTEST_CHUNK_TIME / each : 0;
    own->usual_slots = shuffles ? SHUFFLED_SLOTS : wj_pool_threads();
    own->most_slots = (uint32_t)WJ_MIN(own->dispatch->most_resident, workgroups);
    own->round = 1;
    own->supervised = wj_run();
    own->censuses = own->supervised ? wj_journal_censuses() : 0;
    add_slot(own);
    if (!own->expected_brief)
        grow_to(own, own->usual_slots);
}
