// Vector comparisons, scalar ones of floats, and tests of a float's class.
#include "ir/lift/floats.h"
#include "ir/lift/integers.h"

enum { RELATIONS = 0xf, SETS_EXEC = 1 << 4 };

// Kinds of float, by rising magnitude, and their bits in the mask of v_cmp_class.
enum { ZERO, SUBNORMAL, NORMAL, INFINITE, SIGNALLING, QUIET, KINDS };
enum { POSITIVE_CLASSES = 0x3c3, NEGATIVE_CLASSES = 0x03f };
static const uint32_t classes[KINDS] = {0x060, 0x090, 0x108, 0x204, 0x001, 0x002};

// Where each kind begins, and then the sign bit.
static const uint32_t f16_starts[] = {0, 1, 0x400, 0x7c00, 0x7c01, 0x7e00, 0x8000};
static const uint32_t f32_starts[] = {0,          1,          0x800000,  0x7f800000,
                                      0x7f800001, 0x7fc00000, 0x80000000};
static const uint32_t f64_starts[] = {0,          1,          0x100000,  0x7ff00000,
                                      0x7ff00001, 0x7ff80000, 0x80000000};

static wj_value finish(wj_lifter *l, wj_value condition, uint32_t flags) {
    wj_take(l, WJ_CLAMP); // It only makes a NaN raise an exception.
    wj_value bits = wj_write_mask(l, &l->in->dst[0], condition);
    if (l->in->family == WJ_FAMILY_SALU)
        wj_write_scc(l, wj_is_nonzero(l, bits));
    else if (flags & SETS_EXEC && l->facts->cmpx_writes_mask) // Otherwise EXEC is the destination.
        wj_write_scalar(l, WJ_SREG_EXEC, bits);
    return WJ_NONE;
}

static wj_value integers(wj_lifter *l, const wj_value *s, uint32_t flags) {
    unsigned order = wj_is_signed(&l->in->src[0]) ? WJ_SIGNED : 0;
    return finish(l, wj_ir_compare(l->ir, s[0], (flags & RELATIONS) | order, s[1]), flags);
}

static wj_value floats(wj_lifter *l, const wj_value *s, uint32_t flags) {
    wj_value a = wj_float_operand(l, s[0], l->in->src[0].type);
    wj_value b = wj_float_operand(l, s[1], l->in->src[1].type);
    return finish(l, wj_ir_op(l->ir, WJ_OP_FCOMPARE, a, b, WJ_NONE, flags & RELATIONS), flags);
}

static wj_value in_range(wj_lifter *l, wj_value a, uint32_t first, uint32_t end, uint32_t limit) {
    if (end == first + 1)
        return wj_compare_k(l, a, WJ_EQUAL, first);
    if (end == limit)
        return wj_compare_k(l, a, WJ_GREATER | WJ_EQUAL, first);
    return wj_compare_k(l, wj_op_k(l, WJ_OP_SUB, a, first), WJ_LESS, end - first);
}

// Whether `a`, less `sign`, is the magnitude of a kind that has a bit in `mask`.
static wj_value has_kind(wj_lifter *l, wj_value a, const uint32_t *starts, uint32_t sign,
                         uint32_t mask, uint32_t limit) {
    wj_value holds = wj_ir_bool(l->ir, false);
    for (unsigned first = 0, end; first < KINDS; first = end + 1) {
        for (end = first; end < KINDS && mask & classes[end];)
            end++;
        if (end > first)
            holds = wj_op2(l, WJ_OP_OR, holds,
                           in_range(l, a, sign + starts[first], sign + starts[end], limit));
    }
    return holds;
}

// Neighbouring kinds take one comparison, and so do both signs when the mask treats them alike.
static wj_value in_known_classes(wj_lifter *l, wj_value a, const uint32_t *starts, uint32_t mask) {
    uint32_t sign = starts[KINDS];
    bool symmetric = true;
    for (unsigned kind = 0; kind < KINDS; kind++)
        symmetric &= !(mask & classes[kind]) || (mask & classes[kind]) == classes[kind];
    if (symmetric)
        return has_kind(l, wj_op_k(l, WJ_OP_AND, a, sign - 1), starts, 0, mask, sign);
    wj_value positive = has_kind(l, a, starts, 0, mask & POSITIVE_CLASSES, 2 * sign);
    wj_value negative = has_kind(l, a, starts, sign, mask & NEGATIVE_CLASSES, 2 * sign);
    return wj_op2(l, WJ_OP_OR, positive, negative);
}

static wj_value in_any_classes(wj_lifter *l, wj_value a, const uint32_t *starts, wj_value mask) {
    wj_value magnitude = wj_op_k(l, WJ_OP_AND, a, starts[KINDS] - 1);
    wj_value of_kind = wj_like(l, a, classes[ZERO]);
    for (unsigned kind = SUBNORMAL; kind < KINDS; kind++)
        of_kind = wj_ir_select(l->ir, wj_compare_k(l, magnitude, WJ_LESS, starts[kind]), of_kind,
                               wj_like(l, a, classes[kind]));
    wj_value of_sign =
        wj_ir_select(l->ir, wj_compare_k(l, a, WJ_LESS, starts[KINDS]),
                     wj_like(l, a, POSITIVE_CLASSES), wj_like(l, a, NEGATIVE_CLASSES));
    return wj_is_nonzero(l, wj_op2(l, WJ_OP_AND, wj_op2(l, WJ_OP_AND, of_kind, of_sign), mask));
}

// Compilers keep the mask in a register, so it is seldom known. Most values are normal, though.
static wj_value in_classes(wj_lifter *l, wj_value a, const uint32_t *starts, wj_value mask) {
    wj_value of_normals = wj_op_k(l, WJ_OP_AND, mask, classes[NORMAL]);
    wj_value usual =
        wj_ir_select(l->ir, wj_compare_k(l, a, WJ_LESS, starts[KINDS]),
                     wj_is_nonzero(l, wj_op_k(l, WJ_OP_AND, of_normals, POSITIVE_CLASSES)),
                     wj_is_nonzero(l, wj_op_k(l, WJ_OP_AND, of_normals, NEGATIVE_CLASSES)));
    wj_value above =
        wj_op_k(l, WJ_OP_SUB, wj_op_k(l, WJ_OP_AND, a, starts[KINDS] - 1), starts[NORMAL]);
    wj_ir_rare_begin(
        l->ir, wj_compare_k(l, above, WJ_GREATER | WJ_EQUAL, starts[NORMAL + 1] - starts[NORMAL]));
    return wj_ir_rare_end(l->ir, in_any_classes(l, a, starts, mask), usual);
}

static wj_value classify(wj_lifter *l, const wj_value *s, uint32_t flags) {
    const uint32_t *starts = l->in->src[0].type == WJ_DATA_F16 ? f16_starts : f32_starts;
    wj_value a = s[0];
    if (l->in->src[0].type == WJ_DATA_F64) { // Of the low dword, only whether it is zero matters.
        starts = f64_starts;
        wj_value sticky = wj_op_k(l, WJ_OP_MIN_U, wj_dword(l, a, 0), 1);
        a = wj_op2(l, WJ_OP_OR, wj_dword(l, a, 1), sticky);
    }
    uint64_t mask;
    return finish(l,
                  wj_ir_is_constant(l->ir, s[1], &mask)
                      ? in_known_classes(l, a, starts, (uint32_t)mask)
                      : in_classes(l, a, starts, s[1]),
                  flags);
}

// clang-format off
#define FORMS(name, lift, relations) \
    {WJ_V_CMP_##name, lift, relations}, {WJ_V_CMPX_##name, lift, (relations) | SETS_EXEC}
#define WIDTHS(name, ...) \
    FORMS(name##16, __VA_ARGS__), FORMS(name##32, __VA_ARGS__), FORMS(name##64, __VA_ARGS__)
#define FLOATS(name, relations) WIDTHS(name##_F, floats, relations), \
    {WJ_S_CMP_##name##_F16, floats, relations}, {WJ_S_CMP_##name##_F32, floats, relations}
#define INTEGERS(name, relations) \
    WIDTHS(name##_I, integers, relations), WIDTHS(name##_U, integers, relations)
// clang-format on

const wj_meaning wj_compare_meanings[] = {
    INTEGERS(F, 0),
    INTEGERS(LT, WJ_LESS),
    INTEGERS(EQ, WJ_EQUAL),
    INTEGERS(LE, WJ_LESS | WJ_EQUAL),
    INTEGERS(GT, WJ_GREATER),
    INTEGERS(NE, WJ_LESS | WJ_GREATER),
    INTEGERS(GE, WJ_GREATER | WJ_EQUAL),
    INTEGERS(T, WJ_LESS | WJ_EQUAL | WJ_GREATER),
    WIDTHS(F_F, floats, 0),
    FLOATS(LT, WJ_LESS),
    FLOATS(EQ, WJ_EQUAL),
    FLOATS(LE, WJ_LESS | WJ_EQUAL),
    FLOATS(GT, WJ_GREATER),
    FLOATS(LG, WJ_LESS | WJ_GREATER),
    FLOATS(GE, WJ_GREATER | WJ_EQUAL),
    FLOATS(O, WJ_LESS | WJ_EQUAL | WJ_GREATER),
    FLOATS(U, WJ_UNORDERED),
    FLOATS(NGE, WJ_UNORDERED | WJ_LESS),
    FLOATS(NLG, WJ_UNORDERED | WJ_EQUAL),
    FLOATS(NGT, WJ_UNORDERED | WJ_LESS | WJ_EQUAL),
    FLOATS(NLE, WJ_UNORDERED | WJ_GREATER),
    FLOATS(NEQ, WJ_UNORDERED | WJ_LESS | WJ_GREATER),
    FLOATS(NLT, WJ_UNORDERED | WJ_GREATER | WJ_EQUAL),
    WIDTHS(TRU_F, floats, RELATIONS),
    WIDTHS(CLASS_F, classify, 0),
    {0},
};
