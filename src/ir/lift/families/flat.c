// Flat, global and scratch instructions.
#include "ir/lift/memory.h"

const wj_meaning wj_flat_meanings[] = {
    WJ_TRANSFER_MEANINGS(WJ_FLAT),    WJ_VECTOR_ATOMIC_MEANINGS(WJ_FLAT),
    WJ_TRANSFER_MEANINGS(WJ_GLOBAL),  WJ_VECTOR_ATOMIC_MEANINGS(WJ_GLOBAL),
    WJ_TRANSFER_MEANINGS(WJ_SCRATCH), {0},
};
