#include "backend/cpu/launch/compiled.h"

#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/tiering.h"
#include "backend/cpu/launch/start.h"

static void start_other_waves(wj_execution *run) {
    const wj_cohort *cohort = &run->cohort;
    for (unsigned i = 1; i < cohort->count; i++)
        wj_start_registers(cohort->waves[i], run->kernel, cohort->waves[0]->place, i);
    run->has_only_leader = false;
}

static bool is_full(const wj_cohort *cohort) {
    uint64_t lanes = UINT64_MAX;
    WJ_FOR_WAVES (wave, cohort)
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

static wj_reached end_of(const wj_version *version, wj_outcome outcome) {
    return (wj_reached){outcome.status == WJ_OUTCOME_FAULTED ? NULL : version->last, outcome.value,
                        outcome.status, version->can_stall};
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
static attempt try_versions(wj_execution *run, wj_versions *table, wj_reached *end) {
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
            wj_want_version((wj_callers){cohort, table, sample, run->limit}, version);
            if (!(code = wj_version_code(version)))
                return version->refusals && !version->ordered ? UNSUITED : NOT_READY;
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
            run->finisher = run->has_only_leader && version->can_run_again ? version : NULL;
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

// The table that the waves look in first, unless they had better go alone.
static wj_versions *usual_table(const wj_execution *run, wj_code_block *block) {
    const wj_cohort *cohort = &run->cohort;
    bool full = is_full(cohort);
    if (cohort->count == 1)
        return &block->versions[WJ_SCOPE_WAVE][full];
    if (run->is_whole && full && run->kernel->shape)
        return versions_for_workgroup(run->kernel, block);
    return wj_reading_loop_end(run->kernel->code, block) ? NULL
                                                         : &block->versions[WJ_SCOPE_COHORT][full];
}

// Gives the version that has run to its end, or NULL as soon as there is more to do than to try the
// next. When a loop misses, the version that took over from it last time goes first.
static wj_version *try_ready_versions(wj_execution *run, wj_versions *table, wj_outcome *outcome) {
    wj_version *interrupted = NULL;
    for (unsigned index = 0, in_order = 0; index < WJ_VERSIONS;) {
        wj_version *version = atomic_load_explicit(&table->at[index], memory_order_acquire);
        wj_unit_code code = version ? wj_version_code(version) : NULL;
        if (!code || version->end > run->limit)
            return NULL;
        int32_t before = run->budget;
        *outcome = call(run, version, code);
        bool has_run = run->budget != before;
        if (has_run && interrupted && interrupted->successor != index)
            atomic_store_explicit(&interrupted->successor, (uint8_t)index, memory_order_relaxed);
        if (outcome->status != WJ_OUTCOME_MISSED)
            return outcome->status <= WJ_OUTCOME_FAULTED ? version : NULL;
        if (has_run && !table->full) // The loop may have changed EXEC.
            return NULL;
        interrupted = has_run ? version : interrupted;
        in_order = has_run ? 0 : in_order + (index == in_order);
        index =
            has_run ? atomic_load_explicit(&version->successor, memory_order_relaxed) : in_order;
    }
    return NULL;
}

// The short way, for as long as each block has a version that suits and leads on to a known block.
// Says whether it has run to `end`.
static bool run_ready_versions(wj_execution *run, wj_code_block **block, wj_reached *end) {
    for (;;) {
        wj_outcome outcome;
        wj_versions *table = usual_table(run, *block);
        const wj_version *version = table ? try_ready_versions(run, table, &outcome) : NULL;
        if (!version)
            return false;
        wj_code_block *next =
            outcome.status == WJ_OUTCOME_DONE ? version->next[outcome.value != 0] : NULL;
        if (!next || run->budget <= 0 || next->key.pc >= run->limit) {
            *end = end_of(version, outcome);
            return true;
        }
        *block = next;
    }
}

wj_attempt_result wj_run_compiled(wj_execution *run, wj_code_block **block, wj_reached *end) {
    const wj_cohort *cohort = &run->cohort;
    wj_code *code = run->kernel->code;
    bool compiles = code->tiers.mode != WJ_ENGINE_INTERPRETER;
    if (compiles && !run->is_starting && run_ready_versions(run, block, end))
        return WJ_RAN_COMPILED;
    wj_code_block *here = *block;
    if (WJ_UNLIKELY(here->key.pc + here->source.ir.bytes > run->limit))
        *block = here = wj_code_shorten(code, here, (uint32_t)(run->limit - here->key.pc));
    attempt outcome = compiles ? UNSUITED : NOT_READY;
    if (run->is_starting)
        outcome = try_versions(run, &run->kernel->shape->start, end);
    else if (run->is_whole && run->kernel->shape && is_full(cohort))
        outcome = try_versions(run, versions_for_workgroup(run->kernel, here), end);
    run->is_starting = false;
    if (outcome == UNSUITED) {
        if (run->has_only_leader)
            start_other_waves(run);
        if (cohort->count > 1 && wj_reading_loop_end(code, here))
            return WJ_MAY_GO_ALONE;
        wj_scope scope = cohort->count > 1 ? WJ_SCOPE_COHORT : WJ_SCOPE_WAVE;
        outcome = try_versions(run, &here->versions[scope][is_full(cohort)], end);
    }
    return outcome == RAN ? WJ_RAN_COMPILED : WJ_MUST_INTERPRET;
}

wj_cohort_status wj_execute_again(wj_execution *run) {
    wj_outcome outcome = call(run, run->finisher, wj_version_code(run->finisher));
    return outcome.status > WJ_OUTCOME_FAULTED    ? WJ_COHORT_MOVED
           : outcome.status == WJ_OUTCOME_FAULTED ? WJ_COHORT_FAULTED
                                                  : WJ_COHORT_ENDED;
}
