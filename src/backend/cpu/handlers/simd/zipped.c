// Runs of the commonest operations on doubles: see backend/cpu/interp/zip.h. A zipped value has two
// rows, which hold a vwide for each vector of lanes.
#include "backend/cpu/handlers/simd/lanewise.h"

enum { HALVES = 2 * WJ_MAX_LANES / WJ_WIDTH };

typedef struct {
    vu64 half[HALVES];
} doubles;

#define FOR_HALVES(i, stride)                                                                      \
    _Pragma("GCC unroll 8") for (unsigned i = 0; i < HALVES; i += (stride))

WJ_INLINE void zip_rows(const uint32_t *rows, doubles *to) {
    FOR_HALVES (i, 2) {
        vwide wide = widen(pair_at(rows, i / 2 * WJ_WIDTH));
        to->half[i] = wide.first;
        to->half[i + 1] = wide.second;
    }
}

WJ_INLINE vu64 half_of(const void *from, bool scalar, unsigned i) {
    return scalar ? (vu64){0} + wj_read64(from) : (vu64)load((const vu64 *)from + i);
}

WJ_INLINE void take_in_hand(wj_wave *wave, const wj_step *step, doubles *hand) {
    wj_double_place place = step->mixed.arguments[step->mixed.held];
    if (place == WJ_IN_HAND)
        return;
    const void *from = wj_argument(wave, step, step->mixed.held);
    if (place == WJ_IN_ROWS)
        zip_rows(from, hand);
    else
        FOR_HALVES (i, 1)
            hand->half[i] = half_of(from, place == WJ_IN_SCALAR, i);
}

// An argument that is not in hand.
typedef struct {
    const void *from;
    bool scalar;
} other;

WJ_INLINE other other_at(wj_wave *wave, const wj_step *step, unsigned index, doubles *spare) {
    other found = {wj_argument(wave, step, index), step->mixed.arguments[index] == WJ_IN_SCALAR};
    if (step->mixed.arguments[index] != WJ_IN_ROWS)
        return found;
    zip_rows(found.from, spare);
    return (other){spare, false};
}

// The order of arguments decides which NaN comes out.
WJ_INLINE vu64 apply(wj_op op, unsigned held, vu64 hand, vu64 p, vu64 q) {
    vu64 a = held == 0 ? hand : p, b = held == 0 ? p : held == 1 ? hand : q;
    switch (op) {
    case WJ_OP_FADD: return add64(a, b);
    case WJ_OP_FSUB: return subtract64(a, b);
    case WJ_OP_FMUL: return multiply64(a, b);
    default: return fused64(a, b, held == 2 ? hand : q);
    }
}

#define APPLY_ALL(p_scalar, q_scalar)                                                              \
    FOR_HALVES (i, 1)                                                                              \
    hand->half[i] =                                                                                \
        apply(op, held, hand->half[i], half_of(p.from, p_scalar, i), half_of(q.from, q_scalar, i))

// Each case has code of its own, so that the hand stays in its registers.
WJ_INLINE void operate(wj_wave *wave, const wj_step *step, wj_op op, unsigned held, doubles *hand,
                       doubles spare[2]) {
    other p = other_at(wave, step, held == 0, &spare[0]);
    other q = op == WJ_OP_FMA ? other_at(wave, step, held == 2 ? 1 : 2, &spare[1]) : p;
    if (p.scalar && q.scalar)
        APPLY_ALL(true, true);
    else if (p.scalar)
        APPLY_ALL(true, false);
    else if (q.scalar)
        APPLY_ALL(false, true);
    else
        APPLY_ALL(false, false);
}

WJ_INLINE void operate_on_held(wj_wave *wave, const wj_step *step, wj_op op, doubles *hand,
                               doubles spare[2]) {
    if (step->mixed.held == 0)
        operate(wave, step, op, 0, hand, spare);
    else if (step->mixed.held == 1 || op != WJ_OP_FMA)
        operate(wave, step, op, 1, hand, spare);
    else
        operate(wave, step, op, 2, hand, spare);
}

WJ_INLINE void deliver(wj_wave *wave, const wj_step *step, const doubles *hand) {
    uint32_t *to = wj_at(wave, step->result);
    if (step->mixed.result == WJ_ZIPPED) {
        FOR_HALVES (i, 1)
            store(to + i * WJ_WIDTH, (vu32)hand->half[i]);
    } else if (step->mixed.result == WJ_IN_ROWS) {
        uint64_t mask = wj_lanes_of(wave, step->mask);
        FOR_HALVES (i, 2) {
            unsigned lane = i / 2 * WJ_WIDTH;
            vpair rows = split((vwide){hand->half[i], hand->half[i + 1]});
            store_lanes(to + lane, group_of(mask, lane), rows.low);
            store_lanes(to + WJ_MAX_LANES + lane, group_of(mask, lane), rows.high);
        }
    }
}

static const wj_step *run_mixed(wj_wave *wave, const wj_step *step) {
    doubles hand = {0}, spare[2];
    for (;; step++) {
        take_in_hand(wave, step, &hand);
        if (step->mixed.op == WJ_OP_FMA)
            operate_on_held(wave, step, WJ_OP_FMA, &hand, spare);
        else if (step->mixed.op == WJ_OP_FMUL)
            operate_on_held(wave, step, WJ_OP_FMUL, &hand, spare);
        else if (step->mixed.op == WJ_OP_FADD)
            operate_on_held(wave, step, WJ_OP_FADD, &hand, spare);
        else
            operate_on_held(wave, step, WJ_OP_FSUB, &hand, spare);
        deliver(wave, step, &hand);
        if (!step->mixed.continues)
            return step + 1;
    }
}

// Narrower hosts have too few registers to hold a value.
void WJ_FOR_THIS_SIMD(wj_add_zipped_handlers)(wj_handler *table) {
    for (unsigned op = WJ_OP_FADD; op <= WJ_OP_FMA && WJ_WIDTH == 16; op++)
        table[WJ_HANDLER(op, WJ_MIXED, WJ_WIDE)] = run_mixed;
}
