// Reciprocals, roots, exponentials, logarithms and sines. They are made of IEEE operations that
// round to nearest in every mode, so all hosts give the same bits. The f16 forms compute in f32.
// Each error in ULP is the largest for any f32.
#include "ir/lift/floats.h"
#include "ir/polynomials.h"

#include <float.h>
#include <math.h>

enum { SINE, COSINE };

static wj_value polynomial(wj_lifter *l, wj_value x, wj_fit fit) {
    return wj_ir_op(l->ir, WJ_OP_POLYNOMIAL, x, WJ_NONE, WJ_NONE, fit);
}

static wj_value finish(wj_lifter *l, wj_value value) {
    return wj_float_finish(l, wj_float_narrow(l, value, wj_result_type(l), WJ_ROUND_NEAREST));
}

// These forms flush in every mode, which they do in their rare brackets.
static bool is_single(const wj_lifter *l) {
    return wj_result_type(l) == WJ_DATA_F32;
}

static wj_value flushing_source(wj_lifter *l, const wj_value *s) {
    return is_single(l) ? s[0] : wj_float_source(l, s, 0);
}

static wj_value finish_flushed(wj_lifter *l, wj_value value) {
    return is_single(l) ? wj_float_modify(l, value, WJ_DATA_F32) : finish(l, value);
}

static wj_value flush(wj_lifter *l, wj_value x) {
    return wj_float_flush(l, x, WJ_DATA_F32);
}

static wj_value inverse(wj_lifter *l, wj_value x) {
    return wj_op2(l, WJ_OP_FDIV, wj_float_like(l, x, 1), x);
}

static wj_value root_of(wj_lifter *l, wj_value x) {
    return wj_op1(l, WJ_OP_FSQRT, x);
}

static wj_value reciprocal(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!is_single(l))
        return finish(l, inverse(l, wj_float_source(l, s, 0)));
    wj_value usual = inverse(l, s[0]);
    wj_rare_begin(l, wj_float_outside(l, s[0], FLT_MIN, 1 / FLT_MIN));
    wj_value rare = flush(l, inverse(l, flush(l, s[0])));
    return finish_flushed(l, wj_ir_rare_end(l->ir, rare, usual));
}

static wj_value root(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!is_single(l))
        return finish(l, root_of(l, wj_float_source(l, s, 0)));
    wj_value usual = root_of(l, s[0]);
    wj_rare_begin(l, wj_float_compare_k(l, s[0], WJ_LESS, FLT_MIN));
    wj_value tiny = wj_float_compare_k(l, s[0], WJ_GREATER, -FLT_MIN);
    wj_value rare = wj_ir_select(l->ir, tiny, wj_float_sign(l, s[0]), usual);
    return finish_flushed(l, wj_ir_rare_end(l->ir, rare, usual));
}

// 0.85 ULP, since a root that comes last halves the first error.
static wj_value reciprocal_root(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!is_single(l))
        return finish(l, inverse(l, root_of(l, wj_float_source(l, s, 0))));
    wj_value x = s[0], usual = root_of(l, inverse(l, x));
    wj_rare_begin(l, wj_float_outside(l, x, FLT_MIN, 1 / FLT_MIN));
    wj_value doubled = root_of(l, wj_op2(l, WJ_OP_FDIV, wj_float_like(l, x, 4), x));
    wj_value rare = wj_ir_select(l->ir, wj_float_compare_k(l, x, WJ_GREATER, 1),
                                 wj_float_op_k(l, WJ_OP_FMUL, doubled, 0.5),
                                 inverse(l, root_of(l, flush(l, x))));
    return finish_flushed(l, wj_ir_rare_end(l->ir, rare, usual));
}

// 0.80 ULP.
static wj_value exponential(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = flushing_source(l, s);
    wj_value shifted = wj_float_op_k(l, WJ_OP_FADD, x, WJ_INTEGER_SHIFTER);
    wj_value whole = wj_float_op_k(l, WJ_OP_FSUB, shifted, WJ_INTEGER_SHIFTER);
    wj_value mantissa = polynomial(l, wj_op2(l, WJ_OP_FSUB, x, whole), WJ_FIT_EXP2);
    wj_value exponent = wj_op_k(l, WJ_OP_SHL, shifted, FLT_MANT_DIG - 1);
    wj_value usual = wj_op2(l, WJ_OP_ADD, mantissa, exponent);

    const int lowest = FLT_MIN_EXP - 1;
    wj_rare_begin(l, wj_float_outside(l, x, 0, -lowest));
    // An f16 overflows only when it is narrowed, where MODE may make it saturate.
    wj_value huge = wj_float_op_k(l, WJ_OP_FMUL, x, is_single(l) ? FLT_MAX : 0x1p64);
    wj_value rare =
        wj_ir_select(l->ir, wj_float_compare_k(l, x, WJ_LESS, FLT_MAX_EXP), usual, huge);
    rare = wj_ir_select(l->ir, wj_float_compare_k(l, x, WJ_LESS, lowest), wj_like(l, x, 0), rare);
    return finish_flushed(l, wj_ir_rare_end(l->ir, rare, usual));
}

// 0.96 ULP.
static wj_value logarithm(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value x = flushing_source(l, s);
    wj_value distance = wj_float_op_k(l, WJ_OP_SUB, x, M_SQRT1_2);
    wj_value power = wj_op_k(l, WJ_OP_SHR_S, distance, FLT_MANT_DIG - 1);
    wj_value mantissa = wj_op2(l, WJ_OP_SUB, x, wj_op_k(l, WJ_OP_SHL, power, FLT_MANT_DIG - 1));
    wj_value excess = wj_float_op_k(l, WJ_OP_FSUB, mantissa, 1);
    wj_value tail = wj_op2(l, WJ_OP_FMUL, polynomial(l, excess, WJ_FIT_LOG2), excess);
    wj_value fraction = wj_fma(l, excess, wj_float_like(l, x, M_LOG2E), tail, WJ_ROUND_NEAREST);
    wj_value usual = wj_op2(l, WJ_OP_FADD, fraction, wj_op1(l, WJ_OP_F32_FROM_I32, power));

    wj_value negative = wj_float_compare_k(l, x, WJ_LESS, 0);
    wj_rare_begin(l, wj_op2(l, WJ_OP_OR, negative, wj_float_outside(l, x, FLT_MIN, FLT_MAX)));
    // For negative numbers, infinity and NaN, the root is also the logarithm.
    wj_value tiny = wj_float_compare_k(l, wj_float_abs(l, x), WJ_LESS, FLT_MIN);
    wj_value rare = wj_ir_select(l->ir, tiny, wj_float_like(l, x, -INFINITY), root_of(l, x));
    return finish_flushed(l, wj_ir_rare_end(l->ir, rare, usual));
}

// 0.59 ULP. In f64, one polynomial is enough for both functions and every quadrant.
static wj_value sine_of(wj_lifter *l, wj_value wide_turns) {
    wj_value square = wj_op2(l, WJ_OP_FMUL, wide_turns, wide_turns);
    wj_value ratio = polynomial(l, square, WJ_FIT_SINE);
    return wj_op1(l, WJ_OP_F32_FROM_F64, wj_op2(l, WJ_OP_FMUL, ratio, wide_turns));
}

static wj_value taken_from(wj_lifter *l, double number, wj_value x) {
    return wj_op2(l, WJ_OP_FSUB, wj_float_like(l, x, number), x);
}

static wj_value circular(wj_lifter *l, const wj_value *s, uint32_t which) {
    wj_value x = wj_float_source(l, s, 0), size = which == SINE ? wj_float_abs(l, x) : x;
    wj_value turns = wj_op2(l, WJ_OP_FSUB, size, wj_op1(l, WJ_OP_FROUND, size));
    wj_value angle = wj_float_abs(l, turns);
    if (which == COSINE)
        return finish(l, sine_of(l, taken_from(l, 0.25, wj_op1(l, WJ_OP_F64_FROM_F32, angle))));
    wj_value acute = wj_op2(l, WJ_OP_MIN_U, angle, taken_from(l, 0.5, angle));
    wj_value sign = wj_float_sign(l, wj_op2(l, WJ_OP_XOR, x, turns));
    return finish(l, wj_op2(l, WJ_OP_OR, sine_of(l, wj_op1(l, WJ_OP_F64_FROM_F32, acute)), sign));
}

const wj_meaning wj_transcendental_meanings[] = {
    {WJ_V_RCP_F16, reciprocal},
    {WJ_V_RCP_F32, reciprocal},
    {WJ_V_RCP_F64, reciprocal},
    {WJ_V_RCP_IFLAG_F32, reciprocal},
    {WJ_V_SQRT_F16, root},
    {WJ_V_SQRT_F32, root},
    {WJ_V_SQRT_F64, root},
    {WJ_V_RSQ_F16, reciprocal_root},
    {WJ_V_RSQ_F32, reciprocal_root},
    {WJ_V_RSQ_F64, reciprocal_root},
    {WJ_V_EXP_F16, exponential},
    {WJ_V_EXP_F32, exponential},
    {WJ_V_EXP_LEGACY_F32, exponential},
    {WJ_V_LOG_F16, logarithm},
    {WJ_V_LOG_F32, logarithm},
    {WJ_V_LOG_LEGACY_F32, logarithm},
    {WJ_V_SIN_F16, circular, SINE},
    {WJ_V_SIN_F32, circular, SINE},
    {WJ_V_COS_F16, circular, COSINE},
    {WJ_V_COS_F32, circular, COSINE},
    {WJ_V_S_RCP_F16, reciprocal},
    {WJ_V_S_RCP_F32, reciprocal},
    {WJ_V_S_SQRT_F16, root},
    {WJ_V_S_SQRT_F32, root},
    {WJ_V_S_RSQ_F16, reciprocal_root},
    {WJ_V_S_RSQ_F32, reciprocal_root},
    {WJ_V_S_EXP_F16, exponential},
    {WJ_V_S_EXP_F32, exponential},
    {WJ_V_S_LOG_F16, logarithm},
    {WJ_V_S_LOG_F32, logarithm},
    {0},
};
