// Instructions that choose among their float sources: extremes, medians and cube faces.
#include "ir/lift/floats.h"

#include <string.h>

enum { CUBE_ID, CUBE_S, CUBE_T, CUBE_MAJOR };
// Flags beside FMIN or FMAX. With the second, a third source meets the opposite operation.
enum { OPERATION = 0xff, NANS_WIN = 1 << 8, THEN_OPPOSITE = 1 << 9 };

// These work on bits, since widening an f16 would hide that a NaN is signalling.
static wj_value source_bits(wj_lifter *l, const wj_value *s, unsigned index) {
    return wj_float_flush_input(l, s[index], wj_result_type(l));
}

static wj_value value_of(wj_lifter *l, wj_value bits) {
    return wj_float_widen(l, bits, wj_result_type(l));
}

static wj_value bits_of(wj_lifter *l, wj_value value) {
    return wj_float_narrow(l, value, wj_result_type(l), WJ_ROUND_NEAREST);
}

static wj_value quiet_if_signalling(wj_lifter *l, wj_value bits, wj_value otherwise) {
    uint64_t quiet = UINT64_C(1) << (wj_float_format_of(wj_result_type(l))->fraction - 1);
    wj_value is_nan = wj_float_is_nan(l, value_of(l, bits));
    wj_value is_clear = wj_compare_k(l, wj_op_k(l, WJ_OP_AND, bits, quiet), WJ_EQUAL, 0);
    wj_value signals = wj_op2(l, WJ_OP_AND, is_nan, is_clear);
    return wj_ir_select(l->ir, signals, wj_op_k(l, WJ_OP_OR, bits, quiet), otherwise);
}

// A NaN loses to the other operand, except a signalling one in IEEE mode. gfx12 has no such mode,
// but makes the last of two NaNs quiet. gfx11 alone takes the first of them.
static wj_value extreme_with_nan(wj_lifter *l, wj_value a, wj_value b) {
    bool takes_first = l->facts->min_max_first_nan;
    wj_value tested = takes_first ? b : a, rival = takes_first ? a : b;
    wj_value other = wj_ir_select(l->ir, wj_float_is_nan(l, value_of(l, tested)), rival, tested);
    if (l->facts->min_max_num)
        return quiet_if_signalling(l, other, other);
    if (!wj_mode_has(l, WJ_MODE_IEEE))
        return other;
    return quiet_if_signalling(l, a, quiet_if_signalling(l, b, other));
}

static wj_value winning_nan(wj_lifter *l, wj_value a, wj_value b) {
    wj_value first = wj_ir_select(l->ir, wj_float_is_nan(l, value_of(l, a)), a, b);
    return quiet_if_signalling(l, a, quiet_if_signalling(l, b, first));
}

static wj_value extreme_of(wj_lifter *l, uint32_t how, wj_value a, wj_value b) {
    wj_value x = value_of(l, a), y = value_of(l, b);
    wj_value usual = bits_of(l, wj_op2(l, how & OPERATION, x, y));
    wj_ir_rare_begin(l->ir, wj_float_compare(l, x, WJ_UNORDERED, y));
    return wj_ir_rare_end(l->ir, how & NANS_WIN ? winning_nan(l, a, b) : extreme_with_nan(l, a, b),
                          usual);
}

// The same, for use inside a rare bracket.
static wj_value unbracketed_minimum(wj_lifter *l, wj_value a, wj_value b) {
    wj_value x = value_of(l, a), y = value_of(l, b);
    wj_value usual = bits_of(l, wj_op2(l, WJ_OP_FMIN, x, y));
    wj_value unordered = wj_float_compare(l, x, WJ_UNORDERED, y);
    return wj_ir_select(l->ir, unordered, extreme_with_nan(l, a, b), usual);
}

static bool reads_one_register_twice(const wj_lifter *l) {
    const wj_operand *a = &l->in->src[0], *b = &l->in->src[1];
    return l->in->dpp.kind == WJ_DPP_NONE && !wj_mode_has(l, WJ_MODE_INDEXED) &&
           a->kind == b->kind && a->reg == b->reg && a->value == b->value &&
           a->select == b->select && a->sext == b->sext && a->abs == b->abs && a->neg == b->neg &&
           a->neg_hi == b->neg_hi && memcmp(a->half, b->half, sizeof a->half) == 0;
}

static wj_value extreme(wj_lifter *l, const wj_value *s, uint32_t how) {
    wj_value bits = source_bits(l, s, 0);
    // Compilers put max(x, x) before most uses, only to make NaNs quiet.
    bool quietens = l->facts->min_max_num || wj_mode_has(l, WJ_MODE_IEEE);
    if (l->in->source_count == 2 && quietens && reads_one_register_twice(l))
        return wj_float_result(l, wj_float_op_k(l, WJ_OP_FMUL, value_of(l, bits), 1));
    for (unsigned i = 1; i < l->in->source_count; i++) {
        bits = extreme_of(l, how, bits, source_bits(l, s, i));
        if (how & THEN_OPPOSITE)
            how ^= WJ_OP_FMIN ^ WJ_OP_FMAX;
    }
    return wj_float_finish(l, bits);
}

// Drops the first source that equals the largest, which decides between zeros of both signs.
static wj_value median(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value a = source_bits(l, s, 0), b = source_bits(l, s, 1), c = source_bits(l, s, 2);
    wj_value x = value_of(l, a), y = value_of(l, b), z = value_of(l, c);
    wj_value x_wins = wj_float_compare(l, x, WJ_GREATER | WJ_EQUAL, y);
    wj_value winner = wj_ir_select(l->ir, x_wins, x, y), loser = wj_ir_select(l->ir, x_wins, y, x);
    wj_value rival = wj_ir_select(l->ir, wj_float_compare(l, z, WJ_GREATER, winner), winner, z);
    wj_value usual = bits_of(l, wj_op2(l, WJ_OP_FMAX, loser, rival));
    wj_value unordered = wj_float_compare(l, x, WJ_UNORDERED, y);
    wj_ir_rare_begin(l->ir, wj_op2(l, WJ_OP_OR, unordered, wj_float_is_nan(l, z)));
    wj_value least = unbracketed_minimum(l, unbracketed_minimum(l, a, b), c);
    return wj_float_finish(l, wj_ir_rare_end(l->ir, least, usual));
}

// `value`, negated where `axis` is negative.
static wj_value mirrored(wj_lifter *l, wj_value value, wj_value axis) {
    wj_value negative = wj_float_compare_k(l, axis, WJ_LESS, 0);
    return wj_ir_select(l->ir, negative, wj_float_negate(l, value), value);
}

// What an instruction gives when `major` is the longest of the axes x, y and z.
static wj_value on_face(wj_lifter *l, const wj_value axes[3], unsigned major, uint32_t what) {
    wj_value x = axes[0], y = axes[1], z = axes[2], axis = axes[major];
    switch (what) {
    case CUBE_ID:
        return wj_ir_select(l->ir, wj_float_compare_k(l, axis, WJ_LESS, 0),
                            wj_float_like(l, x, 2 * major + 1), wj_float_like(l, x, 2 * major));
    case CUBE_S: return major == 1 ? x : mirrored(l, major == 0 ? wj_float_negate(l, z) : x, axis);
    case CUBE_T: return major == 1 ? mirrored(l, z, axis) : wj_float_negate(l, y);
    default: return wj_rounded(l, WJ_OP_FADD, axis, axis, wj_result_rounding(l));
    }
}

static wj_value is_as_long(wj_lifter *l, wj_value a, wj_value b) {
    wj_value size = wj_float_abs(l, a);
    return wj_float_compare(l, size, WJ_GREATER | WJ_EQUAL, wj_float_abs(l, b));
}

static wj_value cube(wj_lifter *l, const wj_value *s, uint32_t what) {
    wj_value axes[3], faces[3];
    for (unsigned i = 0; i < 3; i++)
        axes[i] = wj_float_source(l, s, i);
    for (unsigned i = 0; i < 3; i++)
        faces[i] = on_face(l, axes, i, what);
    wj_value flat = wj_ir_select(l->ir, is_as_long(l, axes[1], axes[0]), faces[1], faces[0]);
    wj_value beats_x = is_as_long(l, axes[2], axes[0]);
    wj_value z_is_major = wj_op2(l, WJ_OP_AND, beats_x, is_as_long(l, axes[2], axes[1]));
    return wj_float_result(l, wj_ir_select(l->ir, z_is_major, faces[2], flat));
}

// clang-format off
#define NARROW(name, how) {WJ_##name##_F16, extreme, how}, {WJ_##name##_F32, extreme, how}
#define EXTREMES(name, opposite, how) \
    NARROW(V_##name, how), NARROW(V_##name##3, how), NARROW(S_##name, how), \
    NARROW(V_##name##opposite, (how) | THEN_OPPOSITE), \
    {WJ_V_##name##_F64, extreme, how}, {WJ_V_PK_##name##_F16, extreme, how}
// clang-format on

const wj_meaning wj_float_selection_meanings[] = {
    EXTREMES(MIN, MAX, WJ_OP_FMIN),
    EXTREMES(MAX, MIN, WJ_OP_FMAX),
    EXTREMES(MINIMUM, MAXIMUM, WJ_OP_FMIN | NANS_WIN),
    EXTREMES(MAXIMUM, MINIMUM, WJ_OP_FMAX | NANS_WIN),
    {WJ_V_PK_MINIMUM3_F16, extreme, WJ_OP_FMIN | NANS_WIN},
    {WJ_V_PK_MAXIMUM3_F16, extreme, WJ_OP_FMAX | NANS_WIN},
    {WJ_V_MED3_F16, median},
    {WJ_V_MED3_F32, median},
    {WJ_V_CUBEID_F32, cube, CUBE_ID},
    {WJ_V_CUBESC_F32, cube, CUBE_S},
    {WJ_V_CUBETC_F32, cube, CUBE_T},
    {WJ_V_CUBEMA_F32, cube, CUBE_MAJOR},
    {0},
};
