#include "engine/execute.h"

static wj_code_block *follow(wj_code *code, wj_code_block *block, bool to_target) {
    wj_code_block *next = atomic_load_explicit(&block->successors[to_target], memory_order_acquire);
    if (WJ_LIKELY(next))
        return next;
    int64_t distance = to_target ? block->exit.target : (int64_t)block->bytes;
    next = wj_code_find(code, (wj_code_key){block->key.pc + (uint64_t)distance, block->exit.mode,
                                            block->key.lanes});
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
    *wave->fault = (wj_fault){.kind = kinds[block->exit.kind],
                              .pc = block->key.pc + (uint64_t)block->lowered.last_instruction,
                              .lane = -1};
    return WJ_WAVE_FAULTED;
}

static void interpret(wj_wave *wave, const wj_code_block *block) {
    wave->pc = block->key.pc;
    wave->budget -= (int32_t)block->lowered.instructions;
    for (const wj_step *step = block->lowered.steps; step;)
        step = step->run(wave, step);
}

wj_wave_status wj_execute(wj_wave *wave, wj_code *code, wj_code_block **position) {
    do {
        wj_code_block *block = *position;
        interpret(wave, block);
        if (WJ_UNLIKELY(wave->faulted))
            return WJ_WAVE_FAULTED;
        uint64_t value = wj_read64(wj_at(wave, block->lowered.exit_value));
        switch (block->exit.kind) {
        case WJ_EXIT_JUMP: *position = follow(code, block, true); break;
        case WJ_EXIT_BRANCH: *position = follow(code, block, value != 0); break;
        case WJ_EXIT_INDIRECT:
            *position =
                wj_code_find(code, (wj_code_key){value, wave->scalars[WJ_SREG_MODE], wave->lanes});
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
