// The arithmetic of atomic memory operations.
#pragma once

#include "ir/ir.h"

#include <math.h>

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

// Returns the old value.
static inline uint64_t wj_atomic_add(void *memory, unsigned bytes, uint64_t data) {
    return bytes == 4 ? __sync_fetch_and_add((uint32_t *)memory, (uint32_t)data)
                      : __sync_fetch_and_add((uint64_t *)memory, data);
}

static inline uint64_t wj_flush_if(bool flushes, unsigned bytes, uint64_t bits) {
    uint64_t exponent = bytes == 8 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    return flushes && !(bits & exponent) ? bits & UINT64_C(1) << (8 * bytes - 1) : bits;
}

// What WJ_ATOMIC_FADD leaves in memory.
static inline uint64_t wj_add_floats(unsigned bytes, bool flushes, uint64_t old, uint64_t data) {
    union {
        uint64_t bits;
        double f64;
        float f32;
    } a = {wj_flush_if(flushes, bytes, old)}, b = {wj_flush_if(flushes, bytes, data)}, sum = {0};
    if (bytes == 8)
        sum.f64 = isnan(a.f64) ? a.f64 + 1 : a.f64 + b.f64;
    else
        sum.f32 = isnan(a.f32) ? a.f32 + 1 : a.f32 + b.f32;
    return wj_flush_if(flushes, bytes, sum.bits);
}
