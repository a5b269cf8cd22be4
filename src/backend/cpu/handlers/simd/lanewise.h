// Turns an expression over one host vector of lanes into a handler for the whole wave.
//
// The expression sees its arguments as the pairs a, b and c, of which one-dword values use `low`,
// and conditions as the bits of `when` (the first argument) and `carry` (the third). Loads of those
// that it does not name are optimised away.
#pragma once

#include "backend/cpu/handlers/simd/vector.h"

typedef struct {
    const uint32_t *a, *b, *c;
    uint64_t when, carry, scalar_b;
    wj_operands operands;
} row_arguments;

WJ_INLINE row_arguments arguments_of(wj_wave *wave, const wj_step *step) {
    const void *a = wj_argument(wave, step, 0), *c = wj_argument(wave, step, 2);
    const void *b = wj_argument(wave, step, 1);
    return (row_arguments){a, b, c, wj_read64(a), wj_read64(c), wj_read64(b), WJ_ON_ROWS};
}

WJ_INLINE vpair pair_at(const uint32_t *rows, unsigned lane) {
    return (vpair){load(rows + lane), load(rows + WJ_MAX_LANES + lane)};
}

WJ_INLINE vpair pair_of(uint64_t scalar) {
    return (vpair){splat((uint32_t)scalar), splat((uint32_t)(scalar >> 32))};
}

#define WITH_ARGUMENTS(type, name, expression)                                                     \
    WJ_INLINE type name(row_arguments rows, unsigned lane) {                                       \
        __attribute__((unused)) vpair a = rows.operands == WJ_SCALAR_A ? pair_of(rows.when)        \
                                                                       : pair_at(rows.a, lane),    \
                                      b = rows.operands == WJ_SCALAR_B ? pair_of(rows.scalar_b)    \
                                                                       : pair_at(rows.b, lane),    \
                                      c = pair_at(rows.c, lane);                                   \
        __attribute__((unused)) unsigned when = group_of(rows.when, lane),                         \
                                         carry = group_of(rows.carry, lane);                       \
        return expression;                                                                         \
    }

WJ_INLINE const wj_step *map_lanes(wj_wave *wave, const wj_step *step, unsigned dwords,
                                   wj_operands operands,
                                   vpair (*compute)(row_arguments, unsigned)) {
    row_arguments rows = arguments_of(wave, step);
    rows.operands = operands;
    uint32_t *result = wj_at(wave, step->result);
    uint64_t mask = wj_lanes_of(wave, step->mask);
    if (WJ_LIKELY(mask == UINT64_MAX)) {
        FOR_ALL_VECTORS (lane) {
            vpair value = compute(rows, lane);
            store(result + lane, value.low);
            if (dwords == 2)
                store(result + WJ_MAX_LANES + lane, value.high);
        }
        return step + 1;
    }
    // Only the vectors between the first and the last active lane need the work.
    unsigned end = mask ? 64 - (unsigned)__builtin_clzll(mask) : 0;
    unsigned lane = mask ? (unsigned)__builtin_ctzll(mask) / WJ_WIDTH * WJ_WIDTH : 0;
    for (; lane < end; lane += WJ_WIDTH) {
        vpair value = compute(rows, lane);
        store_lanes(result + lane, group_of(mask, lane), value.low);
        if (dwords == 2)
            store_lanes(result + WJ_MAX_LANES + lane, group_of(mask, lane), value.high);
    }
    return step + 1;
}

WJ_INLINE uint64_t test_lanes(row_arguments rows, vi32 (*test)(row_arguments, unsigned)) {
    uint64_t bits = 0;
    FOR_ALL_VECTORS (lane)
        bits |= (uint64_t)bits_of(test(rows, lane)) << lane;
    return bits;
}

WJ_INLINE const wj_step *give_condition(wj_wave *wave, const wj_step *step, uint64_t bits) {
    memcpy(wj_at(wave, step->result), &bits, sizeof bits);
    return step + 1;
}

#define MAP_HANDLER(name, dwords, expression)                                                      \
    WITH_ARGUMENTS(vpair, name##_vector, expression)                                               \
    static const wj_step *name(wj_wave *wave, const wj_step *step) {                               \
        return map_lanes(wave, step, dwords, WJ_ON_ROWS, name##_vector);                           \
    }

// More handlers for the expression of `name`, which need no rows for a uniform a or b.
#define SCALAR_VARIANTS(name, dwords)                                                              \
    static const wj_step *name##_scalar_a(wj_wave *wave, const wj_step *step) {                    \
        return map_lanes(wave, step, dwords, WJ_SCALAR_A, name##_vector);                          \
    }                                                                                              \
    static const wj_step *name##_scalar_b(wj_wave *wave, const wj_step *step) {                    \
        return map_lanes(wave, step, dwords, WJ_SCALAR_B, name##_vector);                          \
    }

// These give one dword, two dwords and a condition.
#define NARROW(name, expression) MAP_HANDLER(name, 1, ((vpair){.low = (vu32)(expression)}))
#define WIDE(name, ...) MAP_HANDLER(name, 2, (__VA_ARGS__))
#define CONDITION(name, expression)                                                                \
    WITH_ARGUMENTS(vi32, name##_vector, expression)                                                \
    static const wj_step *name(wj_wave *wave, const wj_step *step) {                               \
        return give_condition(wave, step, test_lanes(arguments_of(wave, step), name##_vector));    \
    }

// Applies an expression in x, y and z, which stand for a, b and c as 64-bit elements.
#define ON_HALF(half, expression)                                                                  \
    __extension__({                                                                                \
        __attribute__((unused)) vu64 x = wide_a.half, y = wide_b.half, z = wide_c.half;            \
        (vu64)(expression);                                                                        \
    })
#define AS_64_BITS(expression)                                                                     \
    __extension__({                                                                                \
        vwide wide_a = widen(a), wide_b = widen(b), wide_c = widen(c);                             \
        split((vwide){ON_HALF(first, expression), ON_HALF(second, expression)});                   \
    })
