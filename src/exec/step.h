// A step is an IR operation made ready to run: a handler, and its operands' offsets in the wave.
//
// A per-lane value takes one row for each dword, a uniform one takes its own bytes, and a condition
// is 64 bits with one for each lane. Most handlers that work on rows get rows even for uniform
// arguments. The rows of constants are made once, and lie behind the block's steps.
#pragma once

#include "exec/wave.h"

#include <string.h>

// Steps that are not IR operations.
enum {
    WJ_STEP_SPLAT = WJ_OP_COUNT, // Uniform a into rows.
    WJ_STEP_ROUNDED,             // The handler `id`, in the rounding mode `imm`.
    WJ_STEP_STOP,
    WJ_STEP_FIND_TARGETS, // Of the access step that it is given, into the wave's watch.
    WJ_STEP_COUNT,
};

typedef enum { WJ_NARROW, WJ_WIDE } wj_width; // Of the arguments: one dword or two.
typedef enum {
    WJ_ON_ROWS,
    WJ_ON_SCALARS,
    WJ_SCALAR_A, // From here on, only for the commonest operations. On rows, but for one argument.
    WJ_SCALAR_B,
    WJ_MIXED, // On doubles, whose places the step's `mixed` gives. See backend/cpu/interp/zip.h.
} wj_operands;

#define WJ_HANDLER(op, operands, width) ((op) * 16 + (operands) * 2 + (width))
enum { WJ_HANDLER_COUNT = WJ_HANDLER(WJ_STEP_COUNT, 0, 0) };

// No operand lies here, so it marks one that is absent or a result that is not wanted.
enum { WJ_ABSENT = offsetof(wj_wave, pc) };

// Set in an argument of arithmetic on rows that is measured from the step, and not from the wave.
enum { WJ_FROM_STEP = 1 };

// In the order of what is gained by taking one in hand.
typedef enum { WJ_IN_ROWS, WJ_ZIPPED, WJ_IN_SCALAR, WJ_IN_HAND } wj_double_place;

// Mixed steps in a row share one call, in which each leaves its result in hand for the next.
typedef struct {
    uint8_t arguments[3], result; // Each a wj_double_place.
    uint8_t op;
    uint8_t held; // The one argument that is in hand, or else is taken in hand first.
    bool continues;
} wj_mixed;

struct wj_step {
    wj_handler run;
    union {
        uint64_t imm;
        wj_access access;
        wj_matrix matrix;
        wj_probe probe;
        const wj_lane_table *table;
        wj_mixed mixed;
    };
    uint32_t result;
    uint32_t mask; // The lanes of `result` to write.
    uint32_t arg[WJ_MAX_ARGUMENTS];
    int32_t instruction; // Its address, less the wave's pc.
    uint16_t id;
    uint8_t dwords;
    uint8_t address_dwords;
};

static inline unsigned wj_step_op(const wj_step *step) {
    return step->id / WJ_HANDLER(1U, 0, 0);
}

static inline uint64_t wj_pc_of(const wj_wave *wave, const wj_step *step) {
    return wave->pc + (uint64_t)step->instruction;
}

static inline void *wj_at(wj_wave *wave, uint32_t offset) {
    return (uint8_t *)wave + offset;
}

static inline const void *wj_argument(wj_wave *wave, const wj_step *step, unsigned index) {
    uint32_t offset = step->arg[index];
    return (
        const void *)((offset & WJ_FROM_STEP ? (uintptr_t)step - WJ_FROM_STEP : (uintptr_t)wave) +
                      offset);
}

static inline uint32_t wj_read32(const void *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t wj_read64(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t wj_lanes_of(wj_wave *wave, uint32_t condition) {
    return wj_read64(wj_at(wave, condition)) & wave->all_lanes;
}

// Runs the statement that follows for each set bit of `mask`, lowest first.
#define WJ_FOR_LANES(lane, mask)                                                                   \
    for (uint64_t lane##_left = (mask), lane;                                                      \
         lane##_left && (lane = (uint64_t)__builtin_ctzll(lane##_left), true);                     \
         lane##_left &= lane##_left - 1)
