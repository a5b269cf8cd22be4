// Flat, global and scratch instructions.
#include "ir/lift/memory.h"

const wj_meaning wj_flat_meanings[] = {
    WJ_TRANSFER_MEANINGS(WJ_FLAT),
    WJ_INTEGER_ATOMIC_MEANINGS(WJ_FLAT, wj_lift_atomic),
    WJ_DOUBLE_ATOMIC_MEANINGS(WJ_FLAT),
    WJ_TRANSFER_MEANINGS(WJ_GLOBAL),
    WJ_INTEGER_ATOMIC_MEANINGS(WJ_GLOBAL, wj_lift_atomic),
    WJ_DOUBLE_ATOMIC_MEANINGS(WJ_GLOBAL),
    {WJ_GLOBAL_ATOMIC_ADD_F32, wj_lift_atomic, WJ_ATOMIC_FADD, true},
    {WJ_GLOBAL_ATOMIC_PK_ADD_F16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_F16, true},
    WJ_TRANSFER_MEANINGS(WJ_SCRATCH),
    {0},
};
