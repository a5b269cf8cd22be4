#include "backend/cpu/launch/compiled.h"

#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/tiering.h"
#include "backend/cpu/engine/waves_apart.h"
#include "backend/cpu/launch/start.h"

static void start_other_waves(wj_execution *run) {
    const wj_cohort *cohort = &run->cohort;
    for (unsigned i = 1; i < cohort->count; i++)
        wj_start_registers(cohort->waves[i], run->kernel, cohort->waves[0]->place, i);
    run->has_only_leader = false;
}

static bool is_all_active(const wj_wave *wave) {
    return (~wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes) == 0;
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

static bool has_room(const wj_execution *run, const wj_version *version) {
    return version->begin >= run->room.floor && version->end <= run->room.limit;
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
            wj_want_version((wj_callers){cohort, table, sample, run->room}, version);
            if (!(code = wj_version_code(version)))
                return version->refusals && !version->ordered ? UNSUITED : NOT_READY;
        }
        if (WJ_UNLIKELY(!has_room(run, version))) {
            index = wj_version_after(table, index, false, disabled);
            continue;
        }
        int32_t before = run->budget;
        cohort->guarded = 0;
        wj_outcome outcome = call(run, version, code);
        if (WJ_LIKELY(outcome.status <= WJ_OUTCOME_FAULTED)) {
            *end = end_of(version, outcome);
            run->finisher = version->can_run_again ? version : NULL;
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

// An index that comes from a branch, which the host predicts. The next unit can then start before
// the last one's results are in.
static inline unsigned predicted(bool condition) {
    if (!condition)
        return 0;
    __asm__ volatile("");
    return 1;
}

// The table that the waves look in first, unless they had better go alone.
static wj_versions *table_for_several(const wj_execution *run, wj_code_block *block) {
    unsigned full = predicted(is_full(&run->cohort));
    if (run->is_whole && full && run->kernel->shape)
        return versions_for_workgroup(run->kernel, block);
    return wj_reading_loop_end(run->kernel, block) ? NULL : &block->versions[WJ_SCOPE_COHORT][full];
}

typedef struct {
    wj_version *version; // NULL if it was not ready, or does not keep to the room.
    wj_outcome outcome;
    bool has_run;
} trial;

__attribute__((always_inline)) static inline trial try_ready(wj_execution *run, wj_versions *table,
                                                             unsigned index) {
    wj_version *version = atomic_load_explicit(&table->at[index], memory_order_acquire);
    wj_unit_code code = version ? wj_version_code(version) : NULL;
    if (WJ_UNLIKELY(!code || !has_room(run, version)))
        return (trial){0};
    int32_t before = run->budget;
    wj_outcome outcome = call(run, version, code);
    return (trial){version, outcome, run->budget != before};
}

// Goes on from a miss of the first version, and gives none as soon as there is more to do than to
// try the next. When a loop misses, the version that took over from it last time goes first.
__attribute__((always_inline)) static inline trial try_others(wj_execution *run, wj_versions *table,
                                                              trial last) {
    wj_version *interrupted = NULL;
    for (unsigned index = 0, in_order = 0;
         last.version && last.outcome.status == WJ_OUTCOME_MISSED;) {
        interrupted = last.has_run ? last.version : interrupted;
        in_order = last.has_run ? 0 : in_order + (index == in_order);
        index = last.has_run ? atomic_load_explicit(&last.version->successor, memory_order_relaxed)
                             : in_order;
        if (index == WJ_VERSIONS || (last.has_run && !table->full)) // EXEC may have changed.
            return (trial){0};
        last = try_ready(run, table, index);
        if (last.has_run && interrupted && interrupted->successor != index)
            atomic_store_explicit(&interrupted->successor, (uint8_t)index, memory_order_relaxed);
    }
    return last;
}

// The short way, for as long as each block has a version that suits and leads on to a known block.
// Says whether it has run to `end`.
static bool run_ready_versions(wj_execution *run, wj_code_block **block, wj_reached *end) {
    const wj_wave *alone = run->cohort.count == 1 ? run->cohort.waves[0] : NULL;
    for (wj_code_block *here = *block;; *block = here) {
        wj_versions *table = alone ? &here->versions[WJ_SCOPE_WAVE][predicted(is_all_active(alone))]
                                   : table_for_several(run, here);
        if (!table)
            return false;
        trial last = try_ready(run, table, 0);
        if (WJ_UNLIKELY(last.outcome.status == WJ_OUTCOME_MISSED))
            last = try_others(run, table, last);
        if (WJ_UNLIKELY(!last.version || last.outcome.status > WJ_OUTCOME_FAULTED))
            return false;
        here = last.outcome.status == WJ_OUTCOME_DONE
                   ? last.version->next[predicted(last.outcome.value)]
                   : NULL;
        if (!here || run->budget <= 0 || !wj_interval_has(run->room, here->key.pc)) {
            *end = end_of(last.version, last.outcome);
            return true;
        }
    }
}

wj_attempt_result wj_run_compiled(wj_execution *run, wj_code_block **block, wj_reached *end) {
    const wj_cohort *cohort = &run->cohort;
    wj_code *code = run->kernel->code;
    bool compiles = code->tiers.mode != WJ_ENGINE_INTERPRETER;
    if (compiles && !run->is_starting && run_ready_versions(run, block, end))
        return WJ_RAN_COMPILED;
    wj_code_block *here = *block;
    if (WJ_UNLIKELY(here->key.pc + here->source.ir.bytes > run->room.limit))
        *block = here = wj_code_shorten(code, here, (uint32_t)(run->room.limit - here->key.pc));
    attempt outcome = compiles ? UNSUITED : NOT_READY;
    if (run->is_starting)
        outcome = try_versions(run, &run->kernel->shape->start, end);
    else if (run->is_whole && run->kernel->shape && is_full(cohort))
        outcome = try_versions(run, versions_for_workgroup(run->kernel, here), end);
    run->is_starting = false;
    if (outcome == UNSUITED) {
        if (run->has_only_leader)
            start_other_waves(run);
        if (cohort->count > 1 && wj_reading_loop_end(run->kernel, here))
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
