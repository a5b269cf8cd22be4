#include "engine/launch/execute.h"

#include "engine/interpret.h"
#include "engine/stats.h"
#include "engine/tiering.h"

// The block whose exit a wave has reached, or NULL after a fault.
typedef struct {
    wj_code_block *block;
    uint64_t value; // At the end of a wave, whether it was merged with the others.
} reached;

static wj_code_block *follow(wj_code *code, wj_code_block *block, bool to_target) {
    wj_code_block *next = atomic_load_explicit(&block->successors[to_target], memory_order_acquire);
    if (WJ_LIKELY(next))
        return next;
    wj_place place;
    wj_successor(&block->source.ir, (int64_t)block->key.pc, to_target, &place);
    next = wj_code_find(code, (wj_code_key){(uint64_t)place.offset, place.mode, block->key.lanes});
    atomic_store_explicit(&block->successors[to_target], next, memory_order_release);
    return next;
}

static wj_wave_status fault_at_exit(wj_wave *wave, const wj_code_block *block) {
    static const wj_fault_kind kinds[] = {
        [WJ_EXIT_HALT] = WJ_FAULT_HALT,       [WJ_EXIT_TRAP] = WJ_FAULT_TRAP,
        [WJ_EXIT_ILLEGAL] = WJ_FAULT_ILLEGAL, [WJ_EXIT_UNSUPPORTED] = WJ_FAULT_UNSUPPORTED,
        [WJ_EXIT_UNMAPPED] = WJ_FAULT_FETCH,
    };
    *wave->fault = (wj_fault){.kind = kinds[block->source.ir.exit.kind],
                              .pc = block->key.pc + (uint64_t)block->lowered.last_instruction,
                              .lane = -1};
    return WJ_WAVE_FAULTED;
}

static reached interpret(wj_execution *run, wj_code_block *block) {
    wj_wave *wave = run->turn.wave;
    if (WJ_UNLIKELY(wj_stats_enabled))
        wj_stats_tier(false);
    wave->pc = block->key.pc;
    wave->budget -= (int32_t)block->lowered.instructions;
    run->interpreted += block->lowered.instructions;
    wj_run_steps(wave, &block->lowered);
    bool ends = block->source.ir.exit.kind == WJ_EXIT_END;
    return (reached){wave->faulted ? NULL : block,
                     ends ? false : wj_read64(wj_at(wave, block->lowered.exit_value))};
}

// `covered` follows the blocks of a unit that is on its way, so that they are not ordered again.
static bool finds_code(wj_execution *run, wj_variant *variant, wj_code_block *const **covered) {
    if (run->code->tiers.mode == WJ_ENGINE_INTERPRETER)
        return false;
    if (*covered && **covered == variant->block) {
        ++*covered;
        return false;
    }
    wj_want_variant(run->turn.wave, run->code, variant);
    bool ready = wj_variant_code(variant);
    bool coming = !ready && atomic_load_explicit(&variant->ordered, memory_order_acquire);
    *covered = coming ? variant->blocks + 1 : NULL;
    return ready;
}

static wj_variant *after_miss(const wj_turn *turn, wj_outcome outcome) {
    wj_variant *variant = turn->variant, *first = wj_first_variant(variant->block, turn->wave);
    if (variant->full != first->full) // A loop has changed EXEC.
        return first;
    unsigned site = variant->first_site + (unsigned)outcome.status - WJ_OUTCOME_LOST;
    if (outcome.status == WJ_OUTCOME_MISSED ||
        !wj_region_cache_refill_unit(turn->wave->regions, site, outcome.value))
        return variant->merged && variant->level + 1 == WJ_MERGED_LEVELS
                   ? first
                   : wj_variant_after(variant);
    return variant;
}

static reached run_block(wj_execution *run, wj_code_block *const **covered) {
    wj_turn *turn = &run->turn;
    for (wj_variant *variant = turn->wave->resume;;) {
        if (!wj_variant_code(variant) && variant->merged) {
            wj_want_merged(turn->wave, run->kernel, variant);
            variant = wj_variant_code(variant) ? variant : &variant->block->variants[true];
        }
        if (!wj_variant_code(variant) && !finds_code(run, variant, covered))
            return interpret(run, variant->block);
        if (WJ_UNLIKELY(wj_stats_enabled))
            wj_stats_tier(true);
        wj_outcome outcome = wj_variant_code(variant)(turn->wave, variant, turn);
        if (WJ_LIKELY(outcome.status == WJ_OUTCOME_DONE))
            return (reached){turn->variant->last, outcome.value};
        if (outcome.status == WJ_OUTCOME_FAULTED)
            return (reached){NULL, 0};
        variant = after_miss(turn, outcome);
    }
}

static wj_wave *hand_over(const wj_wave *wave) {
    wj_wave *next = wave->neighbour;
    // Wave 0 is the last of a ring.
    bool is_later = next->scalars[WJ_SREG_WAVE_INDEX] - 1 > wave->scalars[WJ_SREG_WAVE_INDEX] - 1;
    next->scalars[WJ_SREG_BARRIER] = is_later ? WJ_OTHERS_SIGNALLED : WJ_NONE_SIGNALLED;
    next->budget = wave->budget;
    return next;
}

wj_wave_status wj_execute(wj_execution *run) {
    for (wj_code_block *const *covered = NULL;;) {
        reached end = run_block(run, &covered);
        wj_wave *wave = run->turn.wave;
        if (WJ_UNLIKELY(!end.block))
            return WJ_WAVE_FAULTED;
        wj_exit_kind kind = end.block->source.ir.exit.kind;
        if (kind == WJ_EXIT_END)
            return end.value ? WJ_WAVE_ALL_ENDED : WJ_WAVE_ENDED;
        if (kind > WJ_EXIT_END)
            return fault_at_exit(wave, end.block);
        wj_code_key key = {end.value, wave->scalars[WJ_SREG_MODE], wave->lanes};
        bool to_target = kind == WJ_EXIT_JUMP || (kind == WJ_EXIT_BRANCH && end.value);
        wave->resume =
            wj_first_variant(kind == WJ_EXIT_INDIRECT ? wj_code_find(run->code, key)
                                                      : follow(run->code, end.block, to_target),
                             wave);
        wave->stalled |= kind == WJ_EXIT_SLEEP;
        if (kind == WJ_EXIT_LED_BARRIER)
            return WJ_WAVE_AT_LED_BARRIER;
        bool goes_on = wave->budget > 0 && !wave->stalled;
        if (kind == WJ_EXIT_BARRIER && !(goes_on && wave->neighbour))
            return WJ_WAVE_AT_BARRIER;
        if (!goes_on)
            return WJ_WAVE_YIELDED;
        if (kind == WJ_EXIT_BARRIER)
            run->turn.wave = hand_over(wave);
    }
}
