// Sets of scalar or vector registers.
#pragma once

#include "ir/ir.h"

enum { WJ_REGISTER_WORDS = WJ_VECTOR_REGISTERS / 64 };

typedef struct {
    uint64_t word[WJ_REGISTER_WORDS];
} wj_registers;

static inline bool wj_registers_any(const wj_registers *set, unsigned first, unsigned count) {
    bool any = false;
    for (unsigned i = first; i < first + count; i++)
        any |= set->word[i / 64] >> i % 64 & 1;
    return any;
}

static inline void wj_registers_put(wj_registers *set, unsigned first, unsigned count, bool in) {
    for (unsigned i = first; i < first + count; i++)
        set->word[i / 64] = (set->word[i / 64] & ~(UINT64_C(1) << i % 64)) | (uint64_t)in << i % 64;
}

static inline void wj_registers_add(wj_registers *set, const wj_registers *more) {
    for (unsigned i = 0; i < WJ_REGISTER_WORDS; i++)
        set->word[i] |= more->word[i];
}

static inline void wj_registers_remove(wj_registers *set, const wj_registers *fewer) {
    for (unsigned i = 0; i < WJ_REGISTER_WORDS; i++)
        set->word[i] &= ~fewer->word[i];
}

static inline void wj_registers_intersect(wj_registers *set, const wj_registers *other) {
    for (unsigned i = 0; i < WJ_REGISTER_WORDS; i++)
        set->word[i] &= other->word[i];
}
