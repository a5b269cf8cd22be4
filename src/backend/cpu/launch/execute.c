#include "backend/cpu/launch/execute.h"

#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/waves_apart.h"
#include "backend/cpu/interp/interpret.h"
#include "backend/cpu/launch/compiled.h"
#include "exec/exits.h"

static wj_reached interpret(wj_execution *run, wj_code_block *block) {
    const wj_lowered *lowered = &block->lowered;
    if (WJ_UNLIKELY(wj_stats_enabled))
        wj_stats_tier(false);
    run->budget -= (int32_t)(lowered->instructions * run->cohort.count);
    for (const wj_phase *phase = lowered->phases; phase < lowered->phases + lowered->phase_count;
         phase++) {
        WJ_FOR_WAVES (wave, &run->cohort) {
            wave->pc = block->key.pc;
            wj_run_steps(wave, lowered->steps + phase->first_step, phase->first_call);
            if (WJ_UNLIKELY(wave->faulted))
                return (wj_reached){0};
            wave->exit_value = wj_read64(wj_at(wave, lowered->exit_value));
        }
    }
    return (wj_reached){block, 0, block->source.ir.exit.value, block->can_stall};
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

wj_code_block *wj_next_block(wj_code *code, wj_code_block *block, const wj_wave *wave,
                             uint64_t value) {
    wj_exit_kind kind = block->source.ir.exit.kind;
    if (kind == WJ_EXIT_INDIRECT)
        return wj_code_find(code,
                            (wj_code_key){value, wave->scalars[WJ_SREG_MODE], block->key.lanes, 0});
    return follow(code, block, kind == WJ_EXIT_JUMP || (kind == WJ_EXIT_BRANCH && value));
}

// Gives the block that all the waves go to. If they part, it gives NULL and sets each one's.
static wj_code_block *move_on(wj_execution *run, wj_reached end) {
    wj_code *code = run->kernel->code;
    wj_wave *leader = run->cohort.waves[0];
    wj_code_block *next =
        wj_next_block(code, end.block, leader, end.may_part ? leader->exit_value : end.value);
    bool is_indirect = end.block->source.ir.exit.kind == WJ_EXIT_INDIRECT, parts = false;
    if (run->cohort.count == 1 || !(end.may_part || is_indirect))
        return next;
    WJ_FOR_WAVES (wave, &run->cohort) {
        uint64_t value = end.may_part ? wave->exit_value : end.value;
        wave->resume = wj_next_block(code, end.block, wave, value);
        parts |= wave->resume != next;
    }
    return parts ? NULL : next;
}

static wj_cohort_status fault_at_exit(wj_wave *wave, const wj_code_block *block) {
    *wave->fault = (wj_fault){.kind = wj_fault_of_exit(block->source.ir.exit.kind),
                              .pc = block->key.pc + (uint64_t)block->lowered.last_instruction,
                              .lane = -1};
    wave->faulted = true;
    return WJ_COHORT_FAULTED;
}

static bool has_stalled(const wj_cohort *cohort) {
    bool stalled = false;
    WJ_FOR_WAVES (wave, cohort)
        stalled |= wave->stalled;
    return stalled;
}

static wj_cohort_status stop_at(const wj_cohort *cohort, wj_code_block *block,
                                wj_cohort_status status) {
    WJ_FOR_WAVES (wave, cohort)
        wave->resume = block;
    return status;
}

// Each wave then keeps its own state in host registers, and stops as soon as its lanes have.
// NOLINTNEXTLINE(misc-no-recursion): a cohort of one does not come back here.
static wj_cohort_status run_one_by_one(wj_execution *run, wj_code_block *head, uint64_t end) {
    wj_execution alone = *run;
    alone.cohort.count = 1;
    alone.room.limit = WJ_MIN(run->room.limit, end);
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
    run->cohort.serial_instructions = alone.cohort.serial_instructions;
    return status;
}

// NOLINTNEXTLINE(misc-no-recursion)
wj_cohort_status wj_execute(wj_execution *run) {
    const wj_cohort *cohort = &run->cohort;
    for (wj_code_block *block = cohort->waves[0]->resume;;) {
        wj_reached end = {0};
        wj_attempt_result result = wj_run_compiled(run, &block, &end);
        if (result == WJ_MAY_GO_ALONE)
            return run_one_by_one(run, block, wj_reading_loop_end(run->kernel, block));
        if (result == WJ_MUST_INTERPRET)
            end = interpret(run, block);

        if (WJ_UNLIKELY(!end.block))
            return WJ_COHORT_FAULTED;
        wj_exit_kind kind = end.block->source.ir.exit.kind;
        if (kind >= WJ_EXIT_END)
            return kind == WJ_EXIT_END ? WJ_COHORT_ENDED
                                       : fault_at_exit(cohort->waves[0], end.block);
        if (!(block = move_on(run, end)))
            return WJ_COHORT_MOVED;
        if (kind == WJ_EXIT_SLEEP) {
            WJ_FOR_WAVES (wave, cohort)
                wave->stalled = true;
            return stop_at(cohort, block, WJ_COHORT_MOVED);
        }
        if (kind == WJ_EXIT_BARRIER && !run->is_whole)
            return stop_at(cohort, block, WJ_COHORT_AT_BARRIER);
        if (kind == WJ_EXIT_BARRIER && run->kernel->facts->split_barriers)
            WJ_FOR_WAVES (wave, cohort)
                wave->scalars[WJ_SREG_BARRIER] = WJ_NONE_SIGNALLED;
        if (run->budget <= 0 || !wj_interval_has(run->room, block->key.pc) ||
            block->counts_arrivals || end.block->counts_arrivals ||
            (end.can_stall && has_stalled(cohort)))
            return stop_at(cohort, block, WJ_COHORT_MOVED);
    }
}
