#include "engine/execute.h"

#include "engine/stats.h"
#include "engine/tiering.h"

// The block whose exit a wave has reached, or NULL after a fault.
typedef struct {
    wj_code_block *block;
    uint64_t value;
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
        [WJ_EXIT_TRAP] = WJ_FAULT_TRAP,
        [WJ_EXIT_ILLEGAL] = WJ_FAULT_ILLEGAL,
        [WJ_EXIT_UNSUPPORTED] = WJ_FAULT_UNSUPPORTED,
        [WJ_EXIT_UNMAPPED] = WJ_FAULT_FETCH,
    };
    *wave->fault = (wj_fault){.kind = kinds[block->source.ir.exit.kind],
                              .pc = block->key.pc + (uint64_t)block->lowered.last_instruction,
                              .lane = -1};
    return WJ_WAVE_FAULTED;
}

static reached interpret(wj_wave *wave, wj_code_block *block) {
    if (WJ_UNLIKELY(wj_stats_enabled))
        wj_stats_tier(false);
    wave->budget -= (int32_t)block->lowered.instructions;
    wave->interpreted += (int32_t)block->lowered.instructions;
    for (const wj_step *step = block->lowered.steps; step;)
        step = step->run(wave, step);
    return (reached){wave->faulted ? NULL : block,
                     wj_read64(wj_at(wave, block->lowered.exit_value))};
}

// `covered` follows the blocks of a unit that is on its way, so that they are not ordered again.
static bool finds_code(wj_wave *wave, wj_code *code, wj_code_block *block, wj_variant *variant,
                       wj_code_block *const **covered) {
    if (code->tiers.mode == WJ_ENGINE_INTERPRETER)
        return false;
    if (*covered && **covered == block) {
        ++*covered;
        return false;
    }
    wj_want_variant(wave, code, block, variant);
    bool ready = wj_variant_code(variant);
    bool coming = !ready && atomic_load_explicit(&variant->ordered, memory_order_acquire);
    *covered = coming ? variant->blocks + 1 : NULL;
    return ready;
}

static wj_variant *first_variant(const wj_wave *wave, wj_code_block *block) {
    return &block->variants[(~wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes) == 0];
}

static reached run_block(wj_wave *wave, wj_code *code, wj_code_block *block,
                         wj_code_block *const **covered) {
    wave->pc = block->key.pc;
    for (wj_variant *first = first_variant(wave, block), *variant = first;;) {
        if (!wj_variant_code(variant) && !finds_code(wave, code, block, variant, covered))
            return interpret(wave, block);
        if (WJ_UNLIKELY(wj_stats_enabled))
            wj_stats_tier(true);
        wj_outcome outcome =
            wj_variant_code(variant)(wave, wave->regions->unit_sites + variant->first_site);
        if (WJ_LIKELY(outcome.status == WJ_OUTCOME_DONE))
            return (reached){variant->last, outcome.value};
        if (outcome.status == WJ_OUTCOME_FAULTED)
            return (reached){NULL, 0};
        unsigned site = variant->first_site + (unsigned)outcome.status - WJ_OUTCOME_LOST;
        if (outcome.status == WJ_OUTCOME_MISSED ||
            !wj_region_cache_refill_unit(wave->regions, site, outcome.value))
            variant = wj_variant_after(variant);
        if (first_variant(wave, block) != first) // A loop has changed EXEC before it gave up.
            variant = first = first_variant(wave, block);
    }
}

wj_wave_status wj_execute(wj_wave *wave, wj_code *code, wj_code_block **position) {
    wj_code_block *const *covered = NULL;
    do {
        reached end = run_block(wave, code, *position, &covered);
        wj_code_block *block = end.block;
        if (WJ_UNLIKELY(!block))
            return WJ_WAVE_FAULTED;
        switch (block->source.ir.exit.kind) {
        case WJ_EXIT_JUMP: *position = follow(code, block, true); break;
        case WJ_EXIT_BRANCH: *position = follow(code, block, end.value != 0); break;
        case WJ_EXIT_INDIRECT:
            *position = wj_code_find(
                code, (wj_code_key){end.value, wave->scalars[WJ_SREG_MODE], wave->lanes});
            break;
        case WJ_EXIT_BARRIER: *position = follow(code, block, false); return WJ_WAVE_AT_BARRIER;
        case WJ_EXIT_SLEEP:
            *position = follow(code, block, false);
            wave->stalled = true;
            break;
        case WJ_EXIT_END: return WJ_WAVE_ENDED;
        default: return fault_at_exit(wave, block);
        }
    } while (wave->budget > 0 && !wave->stalled);
    return WJ_WAVE_YIELDED;
}
