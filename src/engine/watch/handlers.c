// The steps of watched code: probes, and accesses that the checkers see before they happen.
#include "base/memo.h"
#include "check/counters.h"
#include "check/instrument.h"
#include "engine/access.h"
#include "engine/watch/shadows.h"

enum { PACKET_BYTES = 64 };

static uint32_t follow_waits(wj_wave *wave, const wj_step *step, uint32_t state, uint64_t exec) {
    const wj_kernel *kernel = wave->kernel;
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX];
    const wj_transition *transition =
        wj_transition_of(&kernel->info.code, state & ~1U, wj_pc_of(wave, step), step->probe.bytes);
    for (unsigned i = 0; i < transition->hazard_count && exec; i++)
        wj_report_hazard(&transition->hazards[i], &kernel->info.code, wave->place->index,
                         (int)index);
    if (kernel->watches & WJ_WATCH_LDS_WRITES)
        wj_lds_writes_count(wave->watch->group->lds_writes, index, transition);
    return transition->next;
}

typedef struct {
    uint64_t lanes, host;
    int32_t base, steps[WJ_LANE_BITS];
} direct_read;

// With all lanes active, only the first of each run needs an address, and repeats are left out.
static uint64_t find_runs(const direct_read *read, unsigned lane_bits, wj_targets *targets) {
    unsigned bit = 0;
    while (bit < lane_bits && read->steps[bit] == (int32_t)targets->bytes << bit)
        bit++;
    uint64_t starts = 1, lanes = wj_low_bits(1U << bit);
    targets->host[0] = read->host + (uint64_t)read->base;
    for (; bit < lane_bits; bit++) {
        WJ_FOR_LANES (lane, read->steps[bit] ? starts : 0)
            targets->host[lane + (1 << bit)] = targets->host[lane] + (uint64_t)read->steps[bit];
        starts |= read->steps[bit] ? starts << (1U << bit) : 0;
        lanes |= read->steps[bit] ? lanes << (1U << bit) : 0;
    }
    targets->joined = ~starts;
    targets->repeated = 0;
    return lanes;
}

static uint64_t find_lanes(const direct_read *read, unsigned count, wj_targets *targets) {
    uintptr_t *host = targets->host;
    host[0] = read->host + (uint64_t)read->base;
    targets->joined = targets->repeated = 0;
    for (unsigned lane = 1; lane < count; lane++) {
        host[lane] = host[lane & (lane - 1)] + (uint64_t)read->steps[__builtin_ctz(lane)];
        targets->joined |= (uint64_t)(host[lane] - host[lane - 1] == targets->bytes) << lane;
        targets->repeated |= (uint64_t)(host[lane] == host[lane - 1]) << lane;
    }
    return read->lanes;
}

// Every wave reads these, and none may write them.
static bool is_launch_data(const wj_kernel *kernel, uintptr_t host) {
    return host - kernel->host_arguments < kernel->argument_bytes ||
           host - kernel->host_packet < PACKET_BYTES;
}

static void watch_direct_read(wj_wave *wave, const wj_step *step) {
    const direct_read *read = wj_at(wave, step->arg[1]);
    wj_targets *targets = wave->watch->targets;
    if (!read->lanes || is_launch_data(wave->kernel, read->host))
        return;
    if (!step->probe.is_scalar)
        wj_watch_access(wave, wj_pc_of(wave, step), false);
    targets->bytes = step->probe.bytes;
    unsigned count = WJ_MAX_LANES - (unsigned)__builtin_clzll(read->lanes);
    bool is_power_of_two = read->lanes == wj_low_bits(count) && !(count & (count - 1));
    uint64_t lanes = is_power_of_two ? find_runs(read, (unsigned)__builtin_ctz(count), targets)
                                     : find_lanes(read, count, targets);
    targets->lds = step->probe.kind == WJ_PROBE_LDS_READ ? lanes : 0;
    targets->global = lanes & ~targets->lds;
    wj_race_check(
        &wave->watch->race,
        &(wj_race_access){.action = WJ_READS, .pc = wj_pc_of(wave, step), .targets = targets});
}

static uint32_t tell(wj_wave *wave, const wj_step *step, uint32_t value) {
    uint64_t exec = wj_lanes_of(wave, step->arg[1]);
    switch (step->probe.kind) {
    case WJ_PROBE_WAITS: return follow_waits(wave, step, value, exec);
    case WJ_PROBE_EXECUTION:
        wj_count_execution(&wave->kernel->info.code, wj_pc_of(wave, step), step->probe.bytes, exec);
        break;
    case WJ_PROBE_DRAIN: wj_race_drain(&wave->watch->race); break;
    case WJ_PROBE_REFRESH: wj_race_refresh(&wave->watch->race); break;
    case WJ_PROBE_GLOBAL_READ:
    case WJ_PROBE_LDS_READ: watch_direct_read(wave, step); break;
    case WJ_PROBE_UNDEFINED_LDS:
    case WJ_PROBE_UNDEFINED_SCRATCH:
        wave->watch->origin = (wj_undefined_load){
            .pc = wj_pc_of(wave, step),
            .space = step->probe.kind == WJ_PROBE_UNDEFINED_LDS ? "LDS" : "private memory"};
        break;
    default:
        if (exec)
            wj_report_undefined(wave, step,
                                step->probe.kind == WJ_PROBE_UNDEFINED_BRANCH
                                    ? "decides a branch"
                                    : "decides an address",
                                WJ_NOBODY);
    }
    return 0;
}

static const wj_step *probe(wj_wave *wave, const wj_step *step) {
    uint32_t value = wj_read32(wj_at(wave, step->arg[0]));
    value = value ? tell(wave, step, value) : 0;
    if (step->result != WJ_ABSENT)
        memcpy(wj_at(wave, step->result), &value, sizeof value);
    return step + 1;
}

static wj_race_action race_action_of(const wj_step *step) {
    wj_atomic atomic = step->access.atomic;
    if (wj_step_op(step) != WJ_OP_ATOMIC)
        return wj_step_op(step) == WJ_OP_LOAD ? WJ_READS : WJ_WRITES;
    return atomic <= WJ_ATOMIC_COMPARE_SWAP || atomic == WJ_ATOMIC_FCOMPARE_SWAP ? WJ_EXCHANGES
                                                                                 : WJ_UPDATES;
}

static const wj_step *watch_for_races(wj_wave *wave, const wj_step *step,
                                      const wj_targets *targets) {
    wj_race_access access = {race_action_of(step), wj_pc_of(wave, step), targets,
                             wj_at(wave, step->arg[WJ_ARG_DATA])};
    // LDS has no cache, so a flat load that bypasses it is like any other.
    bool coherent = access.action == WJ_READS && targets->global &&
                    step->access.flags & (WJ_ACCESS_COHERENT | WJ_ACCESS_STREAMING);
    if (!coherent)
        wj_race_check(&wave->watch->race, &access);
    if (step->arg[WJ_ARG_MASK] != WJ_ABSENT)
        wj_watch_access(wave, access.pc, access.action != WJ_READS);
    const wj_step *next = wj_run_plainly(wave, step);
    if (coherent || (access.action >= WJ_UPDATES && step->result != WJ_ABSENT))
        wj_race_observe(&wave->watch->race, targets);
    return next;
}

static void watch_lds_writes(wj_wave *wave, const wj_step *step, const wj_targets *targets) {
    wj_side side = wj_side_of(wave, wj_pc_of(wave, step), "read", WJ_NOBODY);
    if (wj_step_op(step) == WJ_OP_LOAD)
        wj_lds_writes_check(wave->watch->group->lds_writes, &side, targets);
    else
        wj_lds_writes_note(wave->watch->group->lds_writes, &side, targets);
}

static const wj_step *access_memory(wj_wave *wave, const wj_step *step) {
    unsigned watches = wave->kernel->watches, op = wj_step_op(step);
    if (step->access.shadow)
        return wj_access_shadow(wave, step);
    if (!(watches & WJ_WATCHES_OF_ACCESSES))
        return wj_run_plainly(wave, step);
    const wj_targets *targets = wj_targets_of(wave, step);
    if (watches & WJ_WATCH_PROFILE)
        wj_count_traffic(&wave->kernel->info.code, wj_pc_of(wave, step), targets, wave->lds,
                         op != WJ_OP_STORE, op != WJ_OP_LOAD);
    if (watches & WJ_WATCH_LDS_WRITES && targets->lds)
        watch_lds_writes(wave, step, targets);
    if (watches & WJ_CHECK_RACE && targets->global | targets->lds)
        return watch_for_races(wave, step, targets);
    return wj_run_plainly(wave, step);
}

static const wj_step *meet_workgroups(wj_wave *wave, const wj_step *step) {
    if (!wave->kernel->ordered)
        return wj_run_plainly(wave, step);
    wj_race_arrive(&wave->watch->race);
    const wj_step *next = wj_run_plainly(wave, step);
    if (!wave->awaits_sync)
        wj_race_depart(&wave->watch->race);
    return next;
}

const wj_handler *wj_watching_handlers(const wj_handler *plain) {
    static wj_memo tables;
    wj_memo_key key = {(uintptr_t)plain, 0, 0};
    wj_handler *table = (wj_handler *)wj_memo_find(&tables, key);
    if (table)
        return table;
    table = (wj_handler *)wj_allocate(WJ_HANDLER_COUNT, sizeof *table);
    memcpy((void *)table, (const void *)plain, WJ_HANDLER_COUNT * sizeof *table);
    table[WJ_HANDLER(WJ_OP_PROBE, WJ_ON_SCALARS, WJ_NARROW)] = probe;
    table[WJ_HANDLER(WJ_OP_WAVE_SYNC, WJ_ON_SCALARS, WJ_NARROW)] = meet_workgroups;
    table[WJ_HANDLER(WJ_OP_LOAD, WJ_ON_SCALARS, WJ_NARROW)] = access_memory;
    for (unsigned op = WJ_OP_LOAD; op <= WJ_OP_ATOMIC; op++)
        table[WJ_HANDLER(op, WJ_ON_ROWS, WJ_NARROW)] = access_memory;
    return (wj_handler *)wj_memo_add(&tables, key, (void *)table);
}
