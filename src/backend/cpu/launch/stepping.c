#include "backend/cpu/launch/stepping.h"

#include "backend/cpu/launch/survey.h"
#include "check/fetch.h"
#include "check/originals.h"
#include "exec/debugging.h"
#include "exec/scratch_slots.h"

#include <stdlib.h>

// Those that are left out are illegal instructions, or are taken for such.
static const struct {
    uint8_t cause, exception;
} traps_of_faults[WJ_FAULT_SAMPLER + 1] = {
    [WJ_FAULT_UNMAPPED] = {WJ_TRAPPED_ON_PAGE, WJ_EC_MEMORY_VIOLATION},
    [WJ_FAULT_READ_ONLY] = {WJ_TRAPPED_ON_PAGE, WJ_EC_MEMORY_VIOLATION},
    [WJ_FAULT_SCRATCH] = {WJ_TRAPPED_ON_PAGE, WJ_EC_MEMORY_VIOLATION},
    [WJ_FAULT_FETCH] = {WJ_TRAPPED_ON_PAGE, WJ_EC_MEMORY_VIOLATION},
    [WJ_FAULT_APERTURE] = {WJ_TRAPPED_ON_ADDRESS, WJ_EC_APERTURE_VIOLATION},
    [WJ_FAULT_MISALIGNED] = {WJ_TRAPPED_ON_ADDRESS, WJ_EC_APERTURE_VIOLATION},
    [WJ_FAULT_TRAP] = {WJ_TRAPPED_ON_PURPOSE, WJ_EC_WAVE_ABORT},
};

void wj_start_debugging(wj_workgroup *group) {
    group->debugged = wj_allocate(group->kernel->info.waves, sizeof *group->debugged);
    for (unsigned i = 0; i < group->kernel->info.waves; i++) {
        wj_wave *wave = group->waves[i];
        wave->debugged = &group->debugged[i];
        memcpy(wave->debugged->workgroup, group->place.id, sizeof group->place.id);
        if (group->has_started && group->barrier.live >> i & 1) {
            wave->debugged->pc = wave->resume->key.pc;
            wave->scalars[WJ_SREG_MODE] = wave->resume->key.mode;
        }
    }
}

void wj_stop_debugging(wj_workgroup *group) {
    for (unsigned i = 0; i < group->kernel->info.waves; i++) {
        wj_move_scratch_back(group->waves[i]);
        group->waves[i]->debugged = NULL;
    }
    free(group->debugged);
    group->debugged = NULL;
}

void wj_launch_debugged(wj_workgroup *group) {
    for (wj_debugged_wave *own = group->debugged; own < group->debugged + group->place.waves;
         own++) {
        own->pc = group->kernel->setup.entry;
        own->is_halted = wj_debugging.launch_mode == WJ_LAUNCH_HALTED;
        own->steps = wj_debugging.launch_mode == WJ_LAUNCH_STEPPING;
        own->heeds_watches = wj_debugging.heeds_watches;
    }
}

uint32_t wj_halted_waves(const wj_workgroup *group) {
    uint32_t halted = 0;
    WJ_FOR_LANES (index, group->debugged ? group->barrier.live : 0)
        halted |= (uint32_t)group->debugged[index].is_halted << index;
    return halted;
}

void wj_fetch_for_step(wj_wave *wave) {
    wj_code_key key = {wave->debugged->pc, wave->scalars[WJ_SREG_MODE], (uint16_t)wave->lanes, 0};
    wave->resume = wj_code_find_current(wave->kernel->code, key);
}

// The operand of an s_trap, or -1.
static int trap_at(const wj_wave *wave) {
    enum { ENCODING_SHIFT = 23, SOPP = 0x17f };
    const wj_code_block *block = wave->resume;
    wj_instruction in;
    bool traps = block->word_count && *block->words >> ENCODING_SHIFT == SOPP &&
                 wj_decode(wave->config->target, wave->lanes, block->words, 1, &in) &&
                 in.opcode == WJ_S_TRAP;
    return traps ? (uint8_t)in.src[0].value : -1;
}

static void trap(wj_workgroup *group, wj_debugged_wave *own, unsigned causes, unsigned exception) {
    own->causes |= causes;
    own->is_halted = true;
    group->kernel->exceptions |= WJ_EXCEPTION(exception);
}

bool wj_begin_step(wj_workgroup *group, wj_wave *wave) {
    wj_debugged_wave *own = wave->debugged;
    int id = trap_at(wave);
    own->has_fault = false;
    own->trapped_at = own->pc;
    own->trap_id = (uint8_t)WJ_MAX(id, 0);
    // A debugger that has died leaves its breakpoints behind.
    if (!wj_debugging.halts)
        return id != WJ_BREAKPOINT ||
               !wj_restore_original_word(wave->config->memory, own->pc, *wave->resume->words);
    if (id != WJ_BREAKPOINT && id != WJ_DEBUG_TRAP)
        return true;
    own->pc += WJ_TRAP_BYTES;
    trap(group, own, 1U << WJ_TRAPPED_ON_PURPOSE, WJ_EC_WAVE_TRAP);
    return false;
}

// The wave stays at an access that faults, as with hardware's precise memory operations.
static void hold_fault(wj_workgroup *group, wj_wave *wave) {
    wj_debugged_wave *own = wave->debugged;
    wj_fault_kind kind = wave->fault->kind;
    own->fault = *wave->fault;
    own->has_fault = true;
    wj_describe_fault(wave, &own->fault);
    wave->faulted = false;
    if (kind == WJ_FAULT_TRAP || kind == WJ_FAULT_HALT)
        own->pc += WJ_TRAP_BYTES;
    if (kind == WJ_FAULT_HALT)
        own->is_halted = true;
    else
        trap(group, own, 1U << (traps_of_faults[kind].cause ?: WJ_TRAPPED_ON_ILLEGAL),
             traps_of_faults[kind].exception ?: WJ_EC_ILLEGAL_INSTRUCTION);
}

bool wj_end_step(wj_workgroup *group, wj_wave *wave) {
    wj_debugged_wave *own = wave->debugged;
    if (wave->faulted && wj_debugging.halts) {
        hold_fault(group, wave);
        return true;
    }
    own->pc = wave->resume->key.pc;
    own->causes |= (unsigned)own->steps << WJ_TRAPPED_AFTER_STEP;
    if (own->causes && wj_debugging.halts)
        trap(group, own, 0, WJ_EC_WAVE_TRAP);
    return !wave->faulted;
}
