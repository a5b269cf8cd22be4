// The waves of a workgroup take turns on one thread. Each gets its registers when it first runs and
// gives them back when it ends, so a kernel without barriers uses one set for them all.
#include "base/shuffle.h"
#include "check/fetch.h"
#include "engine/bounds.h"
#include "engine/launch/execute.h"
#include "engine/launch/runner.h"
#include "engine/launch/start.h"
#include "engine/launch/survey.h"
#include "engine/roll.h"
#include "engine/service/service.h"
#include "engine/watch/watch.h"

#include <stdio.h>
#include <stdlib.h>

enum { // In instructions.
    TURN = 16384,
    SLICE = 131072,
    SPIN_WORK = 4096, // A wave that did no more than this in any turn was only waiting.
    LONGEST_SHUFFLED_TURN = 256,
    WORTH_REPORTING = 1 << 18,
};

struct wj_workgroup {
    wj_kernel *kernel;
    wj_placement place;
    wj_roll roll;
    uint32_t excused; // A split barrier opened before these waves came to wait for it.
    uint32_t started;
    bool comes_to_led_barrier, passed_led_barrier;
    uint32_t lds_capacity;
    uint32_t lds_bytes; // What the margins of zeros surround.
    uint64_t random;    // For a shuffled schedule.
    wj_group_watch *watch;
    wj_wave *waves[WJ_MAX_WAVES];
    _Alignas(64) uint8_t lds[];
};

typedef struct {
    wj_execution run;
    wj_runner *runner;
    wj_fault *fault;
    uint64_t followers;
    int32_t left;
    int32_t turn;
    bool stalled;    // Some wave did, in this round.
    bool advanced;   // Some wave got further before it did.
    int32_t busiest; // The most instructions in one turn.
} slice;

static void forget_waves(wj_workgroup *group) {
    group->roll.live = (uint32_t)wj_low_bits(group->place.waves);
    group->roll.at_barrier = group->roll.signalled = group->excused = group->started = 0;
    group->comes_to_led_barrier = group->passed_led_barrier = false;
}

wj_workgroup *wj_workgroup_start(wj_runner *runner, wj_kernel *kernel, uint64_t index) {
    wj_workgroup *group = runner->spare_workgroup;
    uint32_t lds_bytes = kernel->info.lds_bytes;
    if (group && group->lds_capacity >= lds_bytes) {
        runner->spare_workgroup = NULL;
        if (group->lds_bytes != lds_bytes)
            memset(group->lds + WJ_LDS_MARGIN + lds_bytes, 0, WJ_LDS_MARGIN);
    } else {
        size_t with_margins = lds_bytes + 2 * WJ_LDS_MARGIN;
        group = aligned_alloc(_Alignof(wj_workgroup), sizeof *group + with_margins);
        if (!group)
            return NULL;
        memset(group->lds, 0, with_margins);
        group->lds_capacity = lds_bytes;
        group->watch = NULL;
    }
    group->kernel = kernel;
    group->lds_bytes = lds_bytes;
    wj_place_workgroup(kernel, index, &group->place);
    forget_waves(group);
    if (WJ_UNLIKELY(kernel->attended)) {
        group->random = kernel->engine->tiers.seed + (index << 32);
        wj_watch_workgroup(&group->watch, kernel, index, group->lds + WJ_LDS_MARGIN);
    }
    return group;
}

void wj_workgroup_free(wj_workgroup *group) {
    if (group)
        wj_group_watch_free(group->watch);
    free(group);
}

void wj_workgroup_release(wj_runner *runner, wj_workgroup *group) {
    WJ_FOR_LANES (index, group->roll.live & group->started) {
        group->waves[index]->launch = 0; // It was cut short, perhaps by a fault.
        wj_runner_return_wave(runner, group->waves[index]);
    }
    if (runner->spare_workgroup)
        wj_workgroup_free(runner->spare_workgroup);
    runner->spare_workgroup = group;
}

static void start_wave(wj_runner *runner, wj_workgroup *group, unsigned index) {
    const wj_kernel *kernel = group->kernel;
    unsigned lanes = kernel->entry->key.lanes;
    wj_wave *wave = wj_runner_take_wave(runner, (size_t)kernel->private_bytes * lanes);
    if (wave->launch != kernel->serial)
        wj_join_launch(wave, kernel);
    wave->lds = group->lds + WJ_LDS_MARGIN;
    wave->place = &group->place;
    wave->roll = &group->roll;
    wj_start_registers(wave, kernel, &group->place, index);
    if (WJ_UNLIKELY(kernel->attended))
        wj_watch_wave(group->watch, wave);
    group->waves[index] = wave;
    group->started |= 1U << index;
}

static void describe_fault(const wj_workgroup *group, const wj_wave *wave, wj_fault *fault) {
    memcpy(fault->workgroup, group->place.id, sizeof fault->workgroup);
    fault->wave = wave->scalars[WJ_SREG_WAVE_INDEX];
    size_t count;
    const uint32_t *words = wj_code_words(wave->config->memory, fault->pc, &count);
    wj_instruction instruction;
    if (wj_decode(wave->config->target, wave->lanes, words, count, &instruction)) {
        wj_disassemble(&instruction, fault->instruction, sizeof fault->instruction);
        if (instruction.family == WJ_FAMILY_SMEM) // Some of them run as an access of lane 0.
            fault->lane = -1;
    } else if (count) {
        (void)snprintf(fault->instruction, sizeof fault->instruction, ".long 0x%08x", words[0]);
    }
}

static void prepare_turn(wj_wave *wave, wj_wave *neighbour, slice *now) {
    wave->regions = &now->runner->regions;
    wave->fault = now->fault;
    wave->stalled = false;
    wave->neighbour = neighbour;
}

static unsigned earliest(uint32_t waves, bool first_is_last) {
    return (unsigned)__builtin_ctz(first_is_last && waves != 1 ? waves & ~1U : waves);
}

// Waves that run in a ring, each from one barrier to the next, keep to their barriers by that
// alone.
static void form_ring(wj_workgroup *group, slice *now) {
    wj_wave *previous = group->waves[31 - __builtin_clz(group->roll.live)];
    WJ_FOR_LANES (index, group->roll.live) {
        prepare_turn(previous, group->waves[index], now);
        previous = group->waves[index];
    }
}

// Turns a workgroup whose last wave has ended into the next one, if most of the slice is left.
static bool take_follower(wj_workgroup *group, const wj_wave *last, slice *now) {
    if (!now->followers || now->left < SLICE - TURN || last->budget < TURN / 2)
        return false;
    now->followers--;
    wj_place_next_workgroup(group->kernel, &group->place);
    forget_waves(group);
    if (WJ_UNLIKELY(group->kernel->attended))
        wj_watch_workgroup(&group->watch, group->kernel, group->place.index, last->lds);
    return true;
}

// A wave that ends hands its registers, and the rest of its turn, to the next if that has yet to
// start.
static bool hand_down(wj_workgroup *group, wj_wave *wave, slice *now) {
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX], next = index + 1;
    if (wave->budget <= 0 || wave->stalled || wave->scalars[WJ_SREG_BARRIER] != WJ_NONE_SIGNALLED ||
        now->run.code->tiers.shuffles)
        return false;
    if (group->roll.live & ~group->started & 2U << index)
        group->roll.live &= ~(1U << index);
    else if (group->roll.live == 1U << index && take_follower(group, wave, now))
        next = 0;
    else
        return false;
    group->started |= 1U << next;
    group->waves[next] = wave;
    wj_start_registers(wave, group->kernel, &group->place, next);
    if (WJ_UNLIKELY(group->kernel->attended))
        wj_watch_wave(group->watch, wave);
    return true;
}

// Waves that meet at barriers of their own making stall at every one, and yet are not stuck.
static bool stalls_afresh(wj_wave *wave) {
    uint64_t place = UINT64_C(1) << ((uintptr_t)wave->resume * UINT64_C(0x9e3779b97f4a7c15) >> 58);
    bool fresh = !(wave->stall_places & place);
    wave->stall_places |= place;
    return fresh;
}

static wj_wave_status execute(wj_workgroup *group, slice *now) {
    wj_wave_status status = wj_execute(&now->run);
    if (status != WJ_WAVE_ALL_ENDED)
        return status;
    group->roll.live = 1;
    group->waves[0]->scalars[WJ_SREG_WAVE_INDEX] = 0;
    return WJ_WAVE_ENDED;
}

// Sets `*turn` to the wave that ran last. Returns false after a fault.
static bool take_turn(wj_workgroup *group, unsigned *turn, bool may_ring, slice *now) {
    unsigned index = *turn;
    bool in_ring = may_ring && !(group->roll.at_barrier | group->roll.signalled | group->excused);
    if (!(group->started >> index & 1))
        start_wave(now->runner, group, index);
    if (in_ring)
        form_ring(group, now);
    else
        prepare_turn(group->waves[index], NULL, now);
    now->run.turn.wave = group->waves[index];
    now->run.turn.wave->budget = now->turn;
    now->run.turn.wave->scalars[WJ_SREG_BARRIER] =
        group->roll.signalled ? WJ_OTHERS_SIGNALLED : WJ_NONE_SIGNALLED;
    wj_wave_status status;
    do {
        status = execute(group, now);
    } while (status == WJ_WAVE_ENDED && !in_ring && hand_down(group, now->run.turn.wave, now));

    wj_wave *wave = now->run.turn.wave;
    index = *turn = wave->scalars[WJ_SREG_WAVE_INDEX];
    now->left -= now->turn - wave->budget;
    now->busiest = WJ_MAX(now->busiest, now->turn - wave->budget);
    now->stalled |= wave->stalled;
    now->advanced |= wave->stalled && stalls_afresh(wave);
    if (in_ring)
        group->roll.at_barrier = group->roll.live & wj_waves_before(index, true);
    if (wave->scalars[WJ_SREG_BARRIER] == WJ_WAVE_SIGNALLED)
        group->roll.signalled |= 1U << index;
    if (status == WJ_WAVE_AT_BARRIER || status == WJ_WAVE_AT_LED_BARRIER) {
        group->comes_to_led_barrier = status == WJ_WAVE_AT_LED_BARRIER;
        group->roll.at_barrier |= 1U << index & ~group->excused;
        group->excused &= ~(1U << index);
    } else if (status == WJ_WAVE_ENDED) {
        group->roll.live &= ~(1U << index);
        wj_runner_return_wave(now->runner, wave);
    } else if (status == WJ_WAVE_FAULTED) {
        describe_fault(group, wave, now->fault);
    }
    return status != WJ_WAVE_FAULTED;
}

// Waves that have ended are not waited for.
static void try_barrier(wj_workgroup *group) {
    if (group->roll.live & ~(group->roll.at_barrier | group->roll.signalled))
        return;
    if (WJ_UNLIKELY(group->kernel->attended))
        wj_watch_barrier(group->watch, group->waves, group->roll.at_barrier & group->roll.live,
                         group->started & ~group->roll.live);
    group->excused |= group->roll.signalled & ~group->roll.at_barrier;
    group->roll.at_barrier = group->roll.signalled = 0;
    group->passed_led_barrier = group->comes_to_led_barrier;
}

static wj_run_status run_slice(wj_workgroup *group, slice *now) {
    bool ever_advanced = false, may_ring = !(group->kernel->watches & WJ_WATCHES_OF_BARRIERS);
    do {
        now->stalled = now->advanced = false;
        bool first_is_last = !(group->roll.live & ~group->started) && !group->passed_led_barrier;
        for (uint32_t all = group->roll.live & ~group->roll.at_barrier, left = all; left;) {
            unsigned index = earliest(left, first_is_last);
            uint64_t followers = now->followers;
            if (!take_turn(group, &index, may_ring && first_is_last && left == all, now))
                return WJ_RUN_FAULT;
            if (now->followers != followers) { // The round is now that of another workgroup.
                first_is_last = false;
                left = group->roll.live;
                all = 0;
            }
            left &= group->roll.live & ~(wj_waves_before(index, first_is_last) | 1U << index);
        }
        if (!group->roll.live)
            return WJ_RUN_DONE;
        try_barrier(group);
        if (now->left <= 0)
            return WJ_RUN_BUSY;
        ever_advanced |= now->advanced;
    } while (now->advanced || !now->stalled);
    return ever_advanced || now->busiest > SPIN_WORK ? WJ_RUN_BUSY : WJ_RUN_STALLED;
}

// One round, in which the waves come in any order, and run for any time. With seed 0 each runs one
// short block.
static wj_run_status run_shuffled_round(wj_workgroup *group, slice *now) {
    uint64_t key = wj_shuffle_step(&group->random);
    for (unsigned i = 0; i < group->place.waves; i++) {
        unsigned index = wj_permute(key, i, group->place.waves);
        uint64_t random = wj_shuffle_step(&group->random);
        uint64_t longest = now->run.code->tiers.seed ? LONGEST_SHUFFLED_TURN >> random % 8 : 1;
        now->turn = 1 + (int32_t)((random >> 8) % longest);
        if ((group->roll.live & ~group->roll.at_barrier) >> index & 1 &&
            !take_turn(group, &index, false, now))
            return WJ_RUN_FAULT;
    }
    if (!group->roll.live)
        return WJ_RUN_DONE;
    try_barrier(group);
    return now->stalled && !now->advanced ? WJ_RUN_STALLED : WJ_RUN_BUSY;
}

unsigned wj_workgroup_survey(const wj_workgroup *group, wj_standing waves[WJ_MAX_WAVES]) {
    unsigned count = 0;
    WJ_FOR_LANES (index, group->roll.live & group->started)
        waves[count++] = wj_survey_wave(group->waves[index], group->roll.at_barrier >> index & 1);
    return count;
}

bool wj_workgroup_explain(const wj_runner *runner, const wj_workgroup *group, uintptr_t host,
                          bool write, wj_fault *fault) {
    *fault = (wj_fault){.kind = WJ_FAULT_REVOKED, .write = write, .lane = -1};
    memcpy(fault->workgroup, group->place.id, sizeof fault->workgroup);
    return wj_region_cache_address_of(&runner->regions, host, &fault->address);
}

wj_run_status wj_workgroup_run(wj_runner *runner, wj_workgroup *group, uint64_t *followers,
                               wj_fault *fault) {
    slice now = {.run = {.turn.sites = runner->regions.unit_sites,
                         .kernel = group->kernel,
                         .code = group->kernel->code},
                 .runner = runner,
                 .fault = fault,
                 .followers = *followers,
                 .left = SLICE,
                 .turn = TURN};
    wj_kernel_stats *stats = group->kernel->stats;
    wj_region_cache_attach(&runner->regions, wj_regions_of_kernel(group->kernel));
    if (WJ_UNLIKELY(group->kernel->attended))
        wj_watch_slice(group->watch, &runner->watch, group->kernel);
    if (WJ_UNLIKELY(stats))
        wj_stats_begin(stats);
    wj_run_status status =
        now.run.code->tiers.shuffles ? run_shuffled_round(group, &now) : run_slice(group, &now);
    *followers = now.followers;
    if (WJ_UNLIKELY(stats))
        wj_stats_end((uint64_t)(SLICE - now.left), now.run.turn.serial_instructions);
    runner->compiled_instructions += (uint64_t)(SLICE - now.left) - now.run.interpreted;
    if (runner->compiled_instructions > WORTH_REPORTING) {
        wj_service_credit(runner->compiled_instructions);
        runner->compiled_instructions = 0;
    }
    wj_service_notice_work();
    return status;
}
