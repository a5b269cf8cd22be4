// The arithmetic of atomic memory operations.
#pragma once

#include "ir/ir.h"

// What an atomic leaves in memory.
uint64_t wj_atomic_combine(wj_access access, uint64_t old, uint64_t data, uint64_t data2);

// Performs one on aligned memory as a host atomic, and returns the old value.
uint64_t wj_atomic_apply(wj_access access, void *memory, uint64_t data, uint64_t data2);

static inline uint64_t wj_atomic_load(const void *memory, unsigned bytes) {
    return bytes == 4 ? __atomic_load_n((const uint32_t *)memory, __ATOMIC_SEQ_CST)
                      : __atomic_load_n((const uint64_t *)memory, __ATOMIC_SEQ_CST);
}

static inline bool wj_atomic_replace(void *memory, unsigned bytes, uint64_t old, uint64_t value) {
    return bytes == 4
               ? __sync_bool_compare_and_swap((uint32_t *)memory, (uint32_t)old, (uint32_t)value)
               : __sync_bool_compare_and_swap((uint64_t *)memory, old, value);
}
