// The steps of watched code: probes, and accesses that the checkers see before they happen.
#include "backend/cpu/handlers/access.h"
#include "backend/cpu/watch/address_watches.h"
#include "backend/cpu/watch/atomics.h"
#include "backend/cpu/watch/direct_reads.h"
#include "backend/cpu/watch/divergence.h"
#include "backend/cpu/watch/lds_phases.h"
#include "backend/cpu/watch/looks.h"
#include "backend/cpu/watch/shadows.h"
#include "backend/cpu/watch/watch.h"
#include "check/memory/neighbours.h"
#include "check/memory/private_arrays.h"
#include "check/profile/counters.h"
#include "check/profile/coverage.h"
#include "check/race/stores.h"
#include "util/memo.h"

static uint32_t follow_waits(wj_wave *wave, const wj_step *step, uint32_t state, uint64_t exec) {
    const wj_kernel *kernel = wave->kernel;
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX];
    const wj_transition *transition =
        wj_transition_of(&kernel->info.code, state & ~1U, wj_pc_of(wave, step), step->probe.bytes);
    for (unsigned i = 0; i < transition->hazard_count && exec; i++)
        wj_report_hazard(&transition->hazards[i], wj_side_of(wave, 0, NULL, WJ_NOBODY));
    if (kernel->watches & WJ_WATCH_IN_FLIGHT)
        wj_in_flight_count(wave->watch->group->in_flight, index, transition);
    return transition->next;
}

// A jump that is not to the innermost call's return is a tail call, or a long branch.
static void follow_calls(wj_wave *wave, const wj_step *step) {
    wj_calls *calls = &wave->calls;
    if (step->probe.kind == WJ_PROBE_CALL) {
        if (calls->depth++ >= WJ_MOST_CALLS)
            return;
        calls->returns[calls->depth - 1] = wj_pc_of(wave, step) + step->probe.bytes;
        calls->stack_pointers[calls->depth - 1] = wj_read32(wj_at(wave, step->arg[1]));
    } else if (calls->depth > WJ_MOST_CALLS ||
               (calls->depth &&
                calls->returns[calls->depth - 1] == wj_read64(wj_at(wave, step->arg[1])))) {
        calls->depth--;
    }
}

static void check_straying(wj_wave *wave, const wj_step *step) {
    wj_straying lanes;
    memcpy(&lanes, wj_at(wave, step->arg[1]), sizeof lanes);
    const char *action = step->probe.kind == WJ_PROBE_STRAY_READ ? "read" : "write";
    wj_side side = wj_side_of(wave, wj_pc_of(wave, step), action, WJ_NOBODY);
    if (wj_private_array_of(side.kernel->identity, side.pc))
        wj_report_private_overrun(side, &lanes, step->probe.bytes, wave->private_bytes);
    else
        wj_check_straying(side, &lanes, step->probe.bytes);
}

static uint32_t tell(wj_wave *wave, const wj_step *step, uint32_t value) {
    uint64_t exec = wj_lanes_of(wave, step->arg[1]);
    switch (step->probe.kind) {
    case WJ_PROBE_WAITS: return follow_waits(wave, step, value, exec);
    case WJ_PROBE_EXECUTION:
        wj_count_execution(&wave->kernel->info.code, wj_pc_of(wave, step), step->probe.bytes, exec);
        break;
    case WJ_PROBE_COVERAGE:
    case WJ_PROBE_OUTCOME:
        wj_note_covered(&wave->kernel->info.code, wj_pc_of(wave, step), step->probe);
        break;
    case WJ_PROBE_HAZARDS:
        wj_check_block_for_hazards(&wave->kernel->info, &wave->watch->trail,
                                   wj_side_of(wave, wj_pc_of(wave, step), NULL, WJ_NOBODY),
                                   step->probe.bytes);
        break;
    case WJ_PROBE_STEP:
        wj_nan_step(wave->watch->nans, wave, &wave->kernel->info.code, wj_pc_of(wave, step));
        break;
    case WJ_PROBE_PRINT: wj_print_at_line(wave, wj_pc_of(wave, step), exec); break;
    case WJ_PROBE_TRAP: memcpy(wave->scalars + WJ_SREG_EXEC, &exec, wave->lanes / 8); break;
    case WJ_PROBE_CALL:
    case WJ_PROBE_RETURN: follow_calls(wave, step); break;
    case WJ_PROBE_STRAY_READ:
    case WJ_PROBE_STRAY_WRITE: check_straying(wave, step); break;
    case WJ_PROBE_INSIDE:
        wj_note_inside(wave->kernel->info.code.identity, wj_pc_of(wave, step));
        break;
    case WJ_PROBE_DRAIN: wj_race_drain(&wave->watch->race); break;
    case WJ_PROBE_REFRESH: wj_race_refresh(&wave->watch->race); break;
    case WJ_PROBE_BARRIER:
        if (wave->watch->group->is_whole && !wave->watch->race.index)
            wj_pass_barrier(wave->watch->group, wave->kernel);
        break;
    case WJ_PROBE_GLOBAL_READ:
    case WJ_PROBE_LDS_READ: wj_watch_direct_read(wave, step); break;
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
                             .data = wj_at(wave, step->arg[WJ_ARG_DATA])};
    // LDS has no cache, so a flat load that bypasses it is like any other.
    bool coherent = access.action == WJ_READS && targets->global &&
                    step->access.flags & (WJ_ACCESS_COHERENT | WJ_ACCESS_STREAMING);
    if (targets->lds)
        wj_disturb_phase(wave, access.action);
    bool is_global_store = access.action == WJ_WRITES && targets->global;
    if (is_global_store)
        wj_begin_store(wave->watch->race.group->number, &access);
    if (!coherent)
        wj_race_check(&wave->watch->race, &access);
    if (step->arg[WJ_ARG_MASK] != WJ_ABSENT)
        wj_watch_access(wave, access.pc, access.action != WJ_READS);
    const wj_step *next = wj_run_plainly(wave, step);
    if (is_global_store)
        wj_end_store();
    if (coherent || (access.action >= WJ_UPDATES && step->result != WJ_ABSENT))
        wj_race_observe(&wave->watch->race, &access);
    return next;
}

static wj_side side_of_access(const wj_wave *wave, const wj_step *step) {
    return wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), WJ_NOBODY);
}

static const wj_step *access_memory(wj_wave *wave, const wj_step *step) {
    unsigned watches = wave->kernel->watches, op = wj_step_op(step);
    if (step->access.shadow)
        return wj_access_shadow(wave, step);
    if (watches & WJ_WATCH_DEBUGGER)
        wj_match_address_watches(wave, step);
    if (op == WJ_OP_ATOMIC && watches & WJ_CHECK_HAZARD)
        wj_check_atomic(wave, step);
    if (watches & WJ_CHECK_RACE && wj_watch_plain_lds(wave, step))
        watches &= ~WJ_CHECK_RACE;
    if (!(watches & WJ_WATCHES_OF_ACCESSES))
        return wj_run_plainly(wave, step);
    const wj_targets *targets = wj_targets_of(wave, step);
    if (watches & WJ_WATCH_PROFILE)
        wj_count_traffic(&wave->kernel->info.code, wj_pc_of(wave, step), targets, wave->lds,
                         op != WJ_OP_STORE, op != WJ_OP_LOAD);
    if (watches & WJ_WATCH_WRITES && op != WJ_OP_LOAD)
        wj_report_watched_writes(wave, step, targets);
    if (watches & WJ_WATCH_IN_FLIGHT)
        wj_in_flight_access(wave->watch->group->in_flight, side_of_access(wave, step), op, targets);
    if (watches & WJ_CHECK_NAN && op != WJ_OP_LOAD)
        wj_nan_store(wave->watch->nans, side_of_access(wave, step), targets,
                     wj_at(wave, step->arg[WJ_ARG_DATA]));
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

const wj_handler *wj_watching_handlers(const wj_handler *plain, bool is_light) {
    static wj_memo tables;
    wj_memo_key key = {(uintptr_t)plain, is_light, 0};
    wj_handler *table = (wj_handler *)wj_memo_find(&tables, key);
    if (table)
        return table;
    table = (wj_handler *)wj_allocate(WJ_HANDLER_COUNT, sizeof *table);
    memcpy((void *)table, (const void *)plain, WJ_HANDLER_COUNT * sizeof *table);
    table[WJ_HANDLER(WJ_OP_PROBE, WJ_ON_SCALARS, WJ_NARROW)] = probe;
    table[WJ_HANDLER(WJ_OP_WAVE_SYNC, WJ_ON_SCALARS, WJ_NARROW)] = meet_workgroups;
    if (!is_light)
        table[WJ_HANDLER(WJ_OP_LOAD, WJ_ON_SCALARS, WJ_NARROW)] = access_memory;
    for (unsigned op = is_light ? WJ_OP_ATOMIC : WJ_OP_LOAD; op <= WJ_OP_ATOMIC; op++)
        table[WJ_HANDLER(op, WJ_ON_ROWS, WJ_NARROW)] = access_memory;
    return (wj_handler *)wj_memo_add(&tables, key, (void *)table);
}
