#include "exec/scratch_slots.h"

#include "exec/debugging.h"
#include "exec/step.h"

static uint8_t *base;
static atomic_bool is_taken[WJ_SCRATCH_SLOTS];

uint64_t wj_scratch_slots_base(void) {
    return (uintptr_t)base;
}

static void move(wj_wave *wave, uint8_t *to) {
    uint64_t to_shadow = wj_read64(wave->scalars + WJ_SREG_SCRATCH_SHADOW);
    to_shadow += (uintptr_t)wave->scratch - (uintptr_t)to;
    memcpy(wave->scalars + WJ_SREG_SCRATCH_SHADOW, &to_shadow, sizeof to_shadow);
    wave->scratch = memcpy(to, wave->scratch, wave->scratch_bytes);
}

static int slot_of(const wj_wave *wave) {
    return (int)((wave->scratch - base) / WJ_SCRATCH_SLOT_BYTES);
}

int wj_move_scratch_to_slot(wj_wave *wave) {
    if (wave->debugged->own_scratch)
        return slot_of(wave);
    if (!wave->scratch_bytes || wave->scratch_bytes > WJ_SCRATCH_SLOT_BYTES)
        return -1;
    if (!base)
        base = wj_reserve((size_t)WJ_SCRATCH_SLOTS * WJ_SCRATCH_SLOT_BYTES, "debugged scratch");
    for (int slot = 0; slot < WJ_SCRATCH_SLOTS; slot++) {
        if (!atomic_exchange(&is_taken[slot], true)) {
            wave->debugged->own_scratch = wave->scratch;
            move(wave, base + (size_t)slot * WJ_SCRATCH_SLOT_BYTES);
            return slot;
        }
    }
    return -1;
}

void wj_move_scratch_back(wj_wave *wave) {
    if (!wave->debugged->own_scratch)
        return;
    int slot = slot_of(wave);
    move(wave, wave->debugged->own_scratch);
    wave->debugged->own_scratch = NULL;
    is_taken[slot] = false;
}
