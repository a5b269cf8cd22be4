#include "backend/cpu/launch/execute.h"

#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/tiering.h"
#include "backend/cpu/interp/interpret.h"
#include "backend/cpu/launch/start.h"

// The exit that the waves have come to.
typedef struct {
    wj_code_block *block; // NULL after a fault.
    uint64_t value;
    bool may_part; // Each has a value of its own instead.
    bool can_stall;
} reached;

// The blocks that are left of a unit which is on its way, so that they are not ordered again.
typedef wj_code_block *const *coverage;

#define FOR_WAVES(wave, cohort)                                                                    \
    for (wj_wave *const *each_ = (cohort)->waves, *const *end_ = each_ + (cohort)->count, *wave;   \
         each_ < end_ && (wave = *each_, true); each_++)

static void start_other_waves(wj_execution *run) {
    const wj_cohort *cohort = &run->cohort;
    for (unsigned i = 1; i < cohort->count; i++)
        wj_start_registers(cohort->waves[i], run->kernel, cohort->waves[0]->place, i);
    run->has_only_leader = false;
}

static reached interpret(wj_execution *run, wj_code_block *block) {
    const wj_lowered *lowered = &block->lowered;
    if (WJ_UNLIKELY(wj_stats_enabled))
        wj_stats_tier(false);
    uint32_t instructions = lowered->instructions * run->cohort.count;
    run->budget -= (int32_t)instructions;
    run->interpreted += instructions;
    for (const wj_phase *phase = lowered->phases; phase < lowered->phases + lowered->phase_count;
         phase++) {
        FOR_WAVES(wave, &run->cohort) {
            wave->pc = block->key.pc;
            wj_run_steps(wave, lowered->steps + phase->first_step, phase->first_call);
            if (WJ_UNLIKELY(wave->faulted))
                return (reached){0};
            wave->exit_value = wj_read64(wj_at(wave, lowered->exit_value));
        }
    }
    return (reached){block, 0, block->source.ir.exit.value, block->can_stall};
}

static bool is_full(const wj_cohort *cohort) {
    uint64_t lanes = UINT64_MAX;
    FOR_WAVES(wave, cohort)
    lanes &= wj_read64(wave->scalars + WJ_SREG_EXEC);
    return (~lanes & cohort->waves[0]->all_lanes) == 0;
}

static wj_outcome call(wj_execution *run, wj_version *version, wj_unit_code code) {
    wj_wave *leader = run->cohort.waves[0];
    if (WJ_UNLIKELY(wj_stats_enabled))
        wj_stats_tier(true);
    leader->budget = run->budget;
    wj_outcome outcome = code(leader, &version->place, &run->cohort);
    run->budget = leader->budget;
    return outcome;
}

static reached end_of(const wj_version *version, wj_outcome outcome) {
    return (reached){outcome.status == WJ_OUTCOME_FAULTED ? NULL : version->last, outcome.value,
                     outcome.status, version->can_stall};
}

static bool finds_code(wj_callers callers, wj_version *version, coverage *covered) {
    if (*covered && **covered == callers.table->block) {
        ++*covered;
        return false;
    }
    wj_want_version(callers, version);
    bool ready = wj_version_code(version);
    bool coming = !ready && atomic_load_explicit(&version->ordered, memory_order_acquire);
    *covered = coming ? version->blocks + 1 : NULL;
    return ready;
}

typedef enum { RAN, NOT_READY, UNSUITED } attempt;

// The waves of a cohort may need different regions in one site, and would take turns to lose it.
static bool refills_site(wj_execution *run, const wj_versions *table, const wj_version *version,
                         wj_outcome outcome, uint64_t *last_lost) {
    if (outcome.status < WJ_OUTCOME_LOST ||
        (table->scope == WJ_SCOPE_COHORT && outcome.status <= *last_lost))
        return false;
    *last_lost = outcome.status;
    unsigned site = version->place.first_site + (unsigned)outcome.status - WJ_OUTCOME_LOST;
    return wj_region_cache_refill_unit(run->cohort.waves[0]->regions, site, outcome.value);
}

static wj_version *version_in(wj_versions *table, unsigned index) {
    wj_version *version = atomic_load_explicit(&table->at[index], memory_order_acquire);
    return WJ_LIKELY(version) ? version : wj_make_version(table, index, table->block->key.pc);
}

// Goes through a table until some version runs to its end.
static attempt try_versions(wj_execution *run, wj_versions *table, coverage *covered,
                            reached *end) {
    wj_cohort *cohort = &run->cohort;
    wj_wave *leader = cohort->waves[0], *sample = leader;
    unsigned disabled = run->kernel->code->tiers.disabled;
    uint64_t last_lost = 0;
    for (unsigned index = 0; index < WJ_VERSIONS;) {
        wj_version *version = version_in(table, index);
        wj_unit_code code = wj_version_code(version);
        if (run->has_only_leader && !(code && version->needs_only_leader))
            start_other_waves(run);
        if (WJ_UNLIKELY(!code)) {
            if (wj_version_is_refused(version))
                return UNSUITED;
            if (!finds_code((wj_callers){cohort, table, sample, run->limit}, version, covered))
                return version->refusals && !version->ordered ? UNSUITED : NOT_READY;
            code = wj_version_code(version);
        }
        if (WJ_UNLIKELY(version->end > run->limit)) {
            index = wj_version_after(table, index, false, disabled);
            continue;
        }
        int32_t before = run->budget;
        cohort->guarded = 0;
        wj_outcome outcome = call(run, version, code);
        if (WJ_LIKELY(outcome.status <= WJ_OUTCOME_FAULTED)) {
            *end = end_of(version, outcome);
            run->finisher = run->has_only_leader ? version : NULL;
            return RAN;
        }
        bool has_looped = run->budget != before;
        if (has_looped && !table->full && is_full(cohort)) { // The loop has changed EXEC.
            table = &table->block->versions[table->scope][true];
            index = 0;
        } else if (!refills_site(run, table, version, outcome, &last_lost)) {
            last_lost = 0;
            sample = cohort->waves[cohort->guarded];
            // An earlier version may suit the round that a loop has come to.
            index = has_looped && index
                        ? 0
                        : wj_version_after(table, index, sample != leader, disabled);
        }
    }
    return UNSUITED;
}

static wj_versions *versions_for_workgroup(const wj_kernel *kernel, wj_code_block *block) {
    wj_versions *known = atomic_load_explicit(&block->for_workgroups, memory_order_acquire);
    return WJ_LIKELY(known && known->shape == kernel->shape)
               ? known
               : wj_versions_for(&block->for_workgroups, block, kernel->shape);
}

static wj_code_block *follow(wj_code *code, wj_code_block *block, bool to_target) {
    wj_code_block *next = atomic_load_explicit(&block->successors[to_target], memory_order_acquire);
    if (WJ_LIKELY(next))
        return next;
    wj_place place;
    wj_successor(&block->source.ir, (int64_t)block->key.pc, to_target, &place);
    next =
        wj_code_find(code, (wj_code_key){(uint64_t)place.offset, place.mode, block->key.lanes, 0});
    atomic_store_explicit(&block->successors[to_target], next, memory_order_release);
    return next;
}

static wj_code_block *successor(wj_code *code, wj_code_block *block, const wj_wave *wave,
                                uint64_t value) {
    wj_exit_kind kind = block->source.ir.exit.kind;
    if (kind == WJ_EXIT_INDIRECT)
        return wj_code_find(code,
                            (wj_code_key){value, wave->scalars[WJ_SREG_MODE], block->key.lanes, 0});
    return follow(code, block, kind == WJ_EXIT_JUMP || (kind == WJ_EXIT_BRANCH && value));
}

// Gives the block that all the waves go to. If they part, it gives NULL and sets each one's.
static wj_code_block *move_on(wj_execution *run, reached end) {
    wj_code *code = run->kernel->code;
    wj_wave *leader = run->cohort.waves[0];
    wj_code_block *next =
        successor(code, end.block, leader, end.may_part ? leader->exit_value : end.value);
    bool is_indirect = end.block->source.ir.exit.kind == WJ_EXIT_INDIRECT, parts = false;
    if (run->cohort.count == 1 || !(end.may_part || is_indirect))
        return next;
    FOR_WAVES(wave, &run->cohort) {
        uint64_t value = end.may_part ? wave->exit_value : end.value;
        wave->resume = successor(code, end.block, wave, value);
        parts |= wave->resume != next;
    }
    return parts ? NULL : next;
}

static wj_cohort_status fault_at_exit(wj_wave *wave, const wj_code_block *block) {
    static const wj_fault_kind kinds[] = {
        [WJ_EXIT_HALT] = WJ_FAULT_HALT,       [WJ_EXIT_TRAP] = WJ_FAULT_TRAP,
        [WJ_EXIT_ILLEGAL] = WJ_FAULT_ILLEGAL, [WJ_EXIT_UNSUPPORTED] = WJ_FAULT_UNSUPPORTED,
        [WJ_EXIT_UNMAPPED] = WJ_FAULT_FETCH,
    };
    *wave->fault = (wj_fault){.kind = kinds[block->source.ir.exit.kind],
                              .pc = block->key.pc + (uint64_t)block->lowered.last_instruction,
                              .lane = -1};
    wave->faulted = true;
    return WJ_COHORT_FAULTED;
}

static bool has_stalled(const wj_cohort *cohort) {
    bool stalled = false;
    FOR_WAVES(wave, cohort)
    stalled |= wave->stalled;
    return stalled;
}

static wj_cohort_status stop_at(const wj_cohort *cohort, wj_code_block *block,
                                wj_cohort_status status) {
    FOR_WAVES(wave, cohort)
    wave->resume = block;
    return status;
}

// Each wave then keeps its own state in host registers, and stops as soon as its lanes have.
// NOLINTNEXTLINE(misc-no-recursion): a cohort of one does not come back here.
static wj_cohort_status run_one_by_one(wj_execution *run, wj_code_block *head, uint64_t end) {
    wj_execution alone = *run;
    alone.cohort.count = 1;
    alone.limit = WJ_MIN(run->limit, end);
    alone.is_whole = false;
    int32_t share = run->budget / (int32_t)run->cohort.count + 1;
    wj_cohort_status status = WJ_COHORT_MOVED;
    for (unsigned i = 0; i < run->cohort.count && status == WJ_COHORT_MOVED; i++) {
        alone.cohort.waves = run->cohort.waves + i;
        alone.cohort.waves[0]->resume = head;
        alone.budget = share;
        status = wj_execute(&alone);
        run->budget -= share - alone.budget;
    }
    run->interpreted = alone.interpreted;
    run->cohort.serial_instructions = alone.cohort.serial_instructions;
    return status;
}

// The table that the waves look in first.
static wj_versions *table_for(const wj_execution *run, wj_code_block *block) {
    const wj_cohort *cohort = &run->cohort;
    bool full = is_full(cohort);
    if (cohort->count == 1)
        return &block->versions[WJ_SCOPE_WAVE][full];
    return run->is_whole && full && run->kernel->shape ? versions_for_workgroup(run->kernel, block)
                                                       : NULL;
}

// The short way, for as long as each block's first version suits and leads on to a known block.
// Gives the block that is left to the long way, or NULL if it has run to `end`.
static wj_code_block *run_first_versions(wj_execution *run, wj_code_block *block, reached *end) {
    for (;;) {
        wj_versions *table = table_for(run, block);
        wj_version *version =
            table ? atomic_load_explicit(&table->at[0], memory_order_acquire) : NULL;
        wj_unit_code code = version ? wj_version_code(version) : NULL;
        if (!code || version->end > run->limit)
            return block;
        wj_outcome outcome = call(run, version, code);
        if (outcome.status > WJ_OUTCOME_FAULTED)
            return block;
        block = outcome.status == WJ_OUTCOME_DONE ? version->next[outcome.value != 0] : NULL;
        if (!block || run->budget <= 0 || block->key.pc >= run->limit) {
            *end = end_of(version, outcome);
            return NULL;
        }
    }
}

// Runs a block, and with it whatever its unit covers. Says false if the waves should rather go
// through the loop there one by one.
static bool run_block(wj_execution *run, wj_code_block *block, coverage *covered, reached *end) {
    const wj_cohort *cohort = &run->cohort;
    wj_code *code = run->kernel->code;
    attempt outcome = code->tiers.mode == WJ_ENGINE_INTERPRETER ? NOT_READY : UNSUITED;
    if (run->is_starting)
        outcome = try_versions(run, &run->kernel->shape->start, covered, end);
    else if (run->is_whole && run->kernel->shape && is_full(cohort))
        outcome = try_versions(run, versions_for_workgroup(run->kernel, block), covered, end);
    run->is_starting = false;
    if (outcome == UNSUITED) {
        if (run->has_only_leader)
            start_other_waves(run);
        if (cohort->count > 1 && wj_reading_loop_end(code, block))
            return false;
        wj_scope scope = cohort->count > 1 ? WJ_SCOPE_COHORT : WJ_SCOPE_WAVE;
        outcome = try_versions(run, &block->versions[scope][is_full(cohort)], covered, end);
    }
    if (outcome != RAN)
        *end = interpret(run, block);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
wj_cohort_status wj_execute(wj_execution *run) {
    const wj_cohort *cohort = &run->cohort;
    wj_code *code = run->kernel->code;
    coverage covered = NULL;
    for (wj_code_block *block = cohort->waves[0]->resume;;) {
        reached end = {0};
        if (!run->is_starting && code->tiers.mode != WJ_ENGINE_INTERPRETER)
            block = run_first_versions(run, block, &end);
        if (block && WJ_UNLIKELY(block->key.pc + block->source.ir.bytes > run->limit))
            block = wj_code_shorten(code, block, (uint32_t)(run->limit - block->key.pc));
        if (block && !run_block(run, block, &covered, &end))
            return run_one_by_one(run, block, wj_reading_loop_end(code, block));

        if (WJ_UNLIKELY(!end.block))
            return WJ_COHORT_FAULTED;
        wj_exit_kind kind = end.block->source.ir.exit.kind;
        if (kind >= WJ_EXIT_END)
            return kind == WJ_EXIT_END ? WJ_COHORT_ENDED
                                       : fault_at_exit(cohort->waves[0], end.block);
        if (!(block = move_on(run, end)))
            return WJ_COHORT_MOVED;
        if (kind == WJ_EXIT_SLEEP) {
            FOR_WAVES(wave, cohort)
            wave->stalled = true;
            return stop_at(cohort, block, WJ_COHORT_MOVED);
        }
        if (kind == WJ_EXIT_BARRIER && !run->is_whole)
            return stop_at(cohort, block, WJ_COHORT_AT_BARRIER);
        if (kind == WJ_EXIT_BARRIER && run->kernel->facts->split_barriers)
            FOR_WAVES(wave, cohort)
        wave->scalars[WJ_SREG_BARRIER] = WJ_NONE_SIGNALLED;
        if (run->budget <= 0 || block->key.pc >= run->limit || block->counts_arrivals ||
            end.block->counts_arrivals || (end.can_stall && has_stalled(cohort)))
            return stop_at(cohort, block, WJ_COHORT_MOVED);
    }
}

wj_cohort_status wj_execute_again(wj_execution *run) {
    wj_outcome outcome = call(run, run->finisher, wj_version_code(run->finisher));
    return outcome.status > WJ_OUTCOME_FAULTED    ? WJ_COHORT_MOVED
           : outcome.status == WJ_OUTCOME_FAULTED ? WJ_COHORT_FAULTED
                                                  : WJ_COHORT_ENDED;
}
