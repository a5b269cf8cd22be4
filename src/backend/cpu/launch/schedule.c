#include "backend/cpu/launch/schedule.h"

#include "backend/cpu/engine/waves_apart.h"
#include "backend/cpu/launch/compiled.h"
#include "backend/cpu/launch/start.h"
#include "backend/cpu/launch/stepping.h"
#include "exec/debugging.h"
#include "util/shuffle.h"

enum { // In instructions of one wave.
    TURN = 16384,
    SPIN_WORK = 4096, // Waves that did no more than this in any round were only waiting.
    LONGEST_SHUFFLED_TURN = 256,
};

// A round lasts until every wave has given way, ended or come to a barrier.
typedef struct {
    bool stalled;  // Some wave did.
    bool advanced; // Some wave got further before it did.
    bool timing;   // Some wave stalled only because it kept reading the clock.
    int32_t work;
} round;

static void start(wj_workgroup *group, wj_execution *run) {
    const wj_kernel *kernel = group->kernel;
    group->barrier = (wj_barrier){.live = (uint32_t)wj_low_bits(group->place.waves)};
    group->resting = 0;
    group->lead = TURN;
    group->has_started = true;
    run->is_starting = kernel->shape && !group->place.partial && !kernel->entry->counts_arrivals;
    run->has_only_leader = run->is_starting && !kernel->attended;
    if (WJ_UNLIKELY(kernel->attended))
        wj_watch_workgroup(group->watch, kernel, group->place.index, group->waves[0]->lds);
    for (unsigned i = 0; i < (run->has_only_leader ? 1 : group->place.waves); i++) {
        wj_start_registers(group->waves[i], kernel, &group->place, i);
        if (WJ_UNLIKELY(kernel->attended))
            wj_watch_wave(group->watch, group->waves[i]);
    }
    if (WJ_UNLIKELY(group->debugged))
        wj_launch_debugged(group);
}

// Waves that have ended are not waited for.
static void try_barrier(wj_workgroup *group) {
    wj_barrier *barrier = &group->barrier;
    WJ_FOR_LANES (index, group->kernel->facts->split_barriers ? barrier->live : 0) {
        uint32_t *news = &group->waves[index]->scalars[WJ_SREG_BARRIER];
        barrier->signalled |= (uint32_t)(*news == WJ_WAVE_SIGNALLED) << index;
        *news = WJ_NONE_SIGNALLED;
    }
    if (barrier->live & ~(barrier->waiting | barrier->signalled))
        return;
    if (WJ_UNLIKELY(group->kernel->attended))
        wj_watch_barrier(group->watch, group->waves, barrier->waiting & barrier->live,
                         (uint32_t)wj_low_bits(group->place.waves) & ~barrier->live);
    barrier->excused |= barrier->signalled & ~barrier->waiting;
    barrier->waiting = barrier->signalled = 0;
}

// Waves that meet at barriers of their own making stall at every one, and yet are not stuck.
static bool stalls_afresh(wj_wave *wave) {
    uint64_t place = UINT64_C(1) << ((uintptr_t)wave->resume * UINT64_C(0x9e3779b97f4a7c15) >> 58);
    bool fresh = !(wave->stall_places & place);
    wave->stall_places |= place;
    return fresh;
}

// A cohort gives way as one, and so stays in step.
static void note_stalls(wj_workgroup *group, uint32_t members, round *now) {
    bool any = false;
    WJ_FOR_LANES (index, members)
        any |= group->waves[index]->stalled;
    if (!any)
        return;
    WJ_FOR_LANES (index, members) {
        wj_wave *wave = group->waves[index];
        now->advanced |= stalls_afresh(wave);
        now->timing |= wave->clock_reads >= WJ_CLOCK_READS_THAT_STALL;
        wave->stalled = false;
        wave->clock_reads = 0;
    }
    group->resting |= members;
    now->stalled = true;
}

// Runs `members` for up to `turn` instructions each. Returns how many they ran, or -1 after a
// fault.
static int32_t take_turn(wj_workgroup *group, uint32_t members, int32_t turn, wj_slice *slice,
                         round *now) {
    wj_execution *run = &slice->run;
    wj_barrier *barrier = &group->barrier;
    wj_wave *some[WJ_MAX_WAVES];
    bool is_all = members == wj_low_bits(group->place.waves);
    run->cohort.waves = is_all ? group->waves : some;
    run->cohort.count = is_all ? group->place.waves : 0;
    WJ_FOR_LANES (index, is_all ? 0 : members)
        some[run->cohort.count++] = group->waves[index];
    if (WJ_UNLIKELY(run->cohort.waves[0]->resume->counts_arrivals)) {
        try_barrier(group);
        run->cohort.waves[0]->scalars[WJ_SREG_BARRIER] =
            barrier->signalled ? WJ_OTHERS_SIGNALLED : WJ_NONE_SIGNALLED;
    }
    run->is_whole = is_all && !group->place.partial && !(barrier->signalled | barrier->excused) &&
                    !(group->kernel->watches & WJ_WATCH_IN_FLIGHT);
    if (WJ_UNLIKELY(group->kernel->attended))
        group->watch->is_whole = run->is_whole;
    int32_t count = (int32_t)run->cohort.count, budget = WJ_MIN(turn * count, WJ_SLICE);
    run->budget = budget;
    run->finisher = NULL;
    wj_cohort_status status = wj_execute(run);
    slice->left -= budget - run->budget;
    if (status == WJ_COHORT_ENDED) {
        barrier->live &= ~members;
        if (!barrier->live)
            return 0;
    } else if (status == WJ_COHORT_FAULTED) {
        return -1;
    } else if (status == WJ_COHORT_AT_BARRIER) {
        barrier->waiting |= members & ~barrier->excused;
        barrier->excused &= ~members;
    }
    note_stalls(group, members, now);
    if (barrier->waiting)
        try_barrier(group);
    int32_t each = (budget - run->budget) / count;
    now->work += each;
    return each;
}

static uint32_t waves_at(const wj_workgroup *group, uint32_t among, const wj_code_block *block) {
    uint32_t found = 0;
    WJ_FOR_LANES (index, among)
        found |= (uint32_t)(group->waves[index]->resume == block) << index;
    return found;
}

// The earliest place of waves that have parted. `*room` gets the code that comes before the next.
static const wj_code_block *find_earliest(const wj_workgroup *group, uint32_t ready,
                                          wj_interval *room) {
    const wj_program_order *order = wj_order_of(group->kernel);
    const wj_code_block *earliest = group->waves[__builtin_ctz(ready)]->resume;
    uint64_t first = wj_position_of(order, earliest->key.pc), second = UINT64_MAX;
    WJ_FOR_LANES (index, ready & ~waves_at(group, ready, earliest)) {
        const wj_code_block *block = group->waves[index]->resume;
        uint64_t position = wj_position_of(order, block->key.pc);
        if (position != first)
            second = WJ_MIN(second, WJ_MAX(position, first));
        earliest = position < first ? block : earliest;
        first = WJ_MIN(first, position);
    }
    *room = wj_interval_before(order, earliest->key.pc, second);
    return earliest;
}

static uint32_t bytes_until_signalled(const wj_block *ir) {
    bool has_signalled = false;
    for (const wj_node *node = ir->nodes; node < ir->nodes + ir->node_count; node++) {
        if (has_signalled && node->op == WJ_OP_INSTRUCTION)
            return (uint32_t)node->imm;
        has_signalled |= node->op == WJ_OP_SET_SCALAR && node->imm == WJ_SREG_BARRIER;
    }
    return ir->bytes;
}

// A signal may free waves that come before the cohort, which must then stop just after it.
static void heed_waiting_waves(const wj_workgroup *group, const wj_code_block *block,
                               wj_interval *room) {
    const wj_program_order *order = wj_order_of(group->kernel);
    uint64_t pc = block->key.pc, earliest = UINT64_MAX;
    WJ_FOR_LANES (index, group->barrier.waiting)
        earliest = WJ_MIN(earliest, wj_position_of(order, group->waves[index]->resume->key.pc));
    wj_interval safe = earliest > wj_position_of(order, pc)
                           ? wj_interval_before(order, pc, earliest)
                           : (wj_interval){pc, pc + bytes_until_signalled(&block->source.ir)};
    *room = (wj_interval){WJ_MAX(room->floor, safe.floor), WJ_MIN(room->limit, safe.limit)};
}

// Those of `ready` that run next.
static uint32_t find_cohort(const wj_workgroup *group, uint32_t ready, wj_interval *room) {
    const wj_code_block *block = group->waves[__builtin_ctz(ready)]->resume;
    uint32_t members = waves_at(group, ready, block);
    if (members != ready)
        members = waves_at(group, ready, block = find_earliest(group, ready, room));
    if (group->barrier.waiting && group->kernel->facts->split_barriers)
        heed_waiting_waves(group, block, room);
    if (!block->counts_arrivals)
        return members;
    room->limit = WJ_MIN(room->limit, block->key.pc + block->source.ir.bytes);
    return members & -members;
}

// Waves that keep others from running have only so long before they give way.
static void spend_lead(wj_workgroup *group, uint32_t members, bool are_all, int32_t ran) {
    bool have_stopped = !(members & group->barrier.live & ~group->barrier.waiting);
    group->lead = are_all || have_stopped ? TURN : group->lead - ran;
    if (group->lead <= 0) {
        group->resting |= members;
        group->lead = TURN;
    }
}

// Returns false after a fault.
static bool run_round(wj_workgroup *group, wj_slice *slice, round *now) {
    const wj_barrier *barrier = &group->barrier;
    for (uint32_t ready; (ready = barrier->live & ~barrier->waiting & ~group->resting);) {
        if (slice->left <= 0)
            return true;
        slice->run.room = WJ_EVERYWHERE;
        uint32_t members =
            slice->run.is_starting ? ready : find_cohort(group, ready, &slice->run.room);
        bool are_all = members == (barrier->live & ~barrier->waiting);
        int32_t ran = take_turn(group, members, are_all ? TURN : group->lead, slice, now);
        if (ran < 0)
            return false;
        spend_lead(group, members, are_all, ran);
    }
    group->resting = 0;
    return true;
}

// The same order, but each wave of a cohort takes each instruction by itself. A trap ends the
// slice, so that the debugger hears of it soon.
static bool run_debugged_round(wj_workgroup *group, wj_slice *slice, round *now) {
    const wj_barrier *barrier = &group->barrier;
    uint32_t halted = wj_halted_waves(group), others = 0;
    WJ_FOR_LANES (index, barrier->live & ~halted)
        wj_fetch_for_step(group->waves[index]);
    for (uint32_t ready;
         (ready = (others = barrier->live & ~barrier->waiting & ~halted) & ~group->resting);) {
        if (slice->left <= 0)
            return true;
        uint32_t members = find_cohort(group, ready, &slice->run.room);
        slice->run.room = WJ_EVERYWHERE;
        WJ_FOR_LANES (index, members) {
            wj_wave *wave = group->waves[index];
            if (wj_begin_step(group, wave)) {
                take_turn(group, 1U << index, 1, slice, now);
                if (barrier->live >> index & 1 && !wj_end_step(group, wave))
                    return false;
            }
            if (wave->debugged->is_halted)
                slice->left = 0;
            else
                wj_fetch_for_step(wave);
        }
        spend_lead(group, members, members == others, 1);
    }
    now->stalled |= halted && !others;
    group->resting = 0;
    return true;
}

// The waves come in any order, and run for any time.
static bool run_shuffled_round(wj_workgroup *group, wj_slice *slice, round *now) {
    uint64_t key = wj_shuffle_step(&group->random);
    slice->run.room = WJ_EVERYWHERE;
    for (unsigned i = 0; i < group->place.waves; i++) {
        uint32_t wave = 1U << wj_permute(key, i, group->place.waves);
        uint64_t random = wj_shuffle_step(&group->random);
        int32_t turn = 1 + (int32_t)((random >> 8) % (LONGEST_SHUFFLED_TURN >> random % 8));
        if (group->barrier.live & ~group->barrier.waiting & wave &&
            take_turn(group, wave, turn, slice, now) < 0)
            return false;
    }
    return true;
}

// Turns a workgroup that has ended into the next one, if most of the slice is left.
static bool place_next_workgroup(wj_workgroup *group, wj_slice *slice) {
    if (!slice->next_workgroups || slice->left < WJ_SLICE - TURN ||
        group->kernel->code->tiers.shuffles || group->debugged)
        return false;
    slice->next_workgroups--;
    wj_place_next_workgroup(group->kernel, &group->place);
    return true;
}

// A short kernel's workgroups mostly run from start to end in the same unit, which then needs only
// their ids.
static wj_cohort_status run_next_workgroups(wj_workgroup *group, wj_slice *slice) {
    wj_execution *run = &slice->run;
    const wj_kernel *kernel = group->kernel;
    while (place_next_workgroup(group, slice)) {
        wj_cohort_status status = WJ_COHORT_MOVED;
        if (run->finisher && !group->place.partial && !kernel->attended) {
            wj_give_workgroup_ids(group->waves[0], kernel, &group->place, 0);
            run->budget = slice->left;
            status = wj_execute_again(run);
            slice->left = run->budget;
        }
        if (status == WJ_COHORT_MOVED)
            start(group, run);
        if (status != WJ_COHORT_ENDED)
            return status;
    }
    return WJ_COHORT_ENDED;
}

wj_run_status wj_run_slice(wj_workgroup *group, wj_slice *slice) {
    bool shuffles = group->kernel->code->tiers.shuffles, is_busy = false;
    if (!group->has_started)
        start(group, &slice->run);
    for (;;) {
        round now = {0};
        if (!(group->debugged ? run_debugged_round
              : shuffles      ? run_shuffled_round
                              : run_round)(group, slice, &now))
            return WJ_RUN_FAULT;
        if (!group->barrier.live) {
            wj_cohort_status status = run_next_workgroups(group, slice);
            if (status != WJ_COHORT_MOVED)
                return status == WJ_COHORT_ENDED ? WJ_RUN_DONE : WJ_RUN_FAULT;
            is_busy = true;
            continue;
        }
        is_busy |= now.advanced || now.work > SPIN_WORK;
        if (now.stalled && !now.advanced && slice->left > 0)
            return now.timing ? WJ_RUN_TIMING : is_busy ? WJ_RUN_BUSY : WJ_RUN_STALLED;
        if (slice->left <= 0 || shuffles)
            return WJ_RUN_BUSY;
    }
}
