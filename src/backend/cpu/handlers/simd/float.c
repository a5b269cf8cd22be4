// Float operations and conversions on rows.
#include "backend/cpu/handlers/simd/lanewise.h"
#include "ir/polynomials.h"

#include <math.h>

// Half a vector: the lanes of one half of a vwide, at one dword each.
typedef float hf32 __attribute__((vector_size(VECTOR_BYTES / 2)));

#define FIRST_HALF(q) (q), (q) + 1
#define SECOND_HALF(q) (q) + 2, (q) + 3
#define BOTH_HALVES(q) (q) / 2, (q) / 2 + 1, WJ_WIDTH / 2 + (q) / 2, WJ_WIDTH / 2 + (q) / 2 + 1

#define TO_DOUBLES(x)                                                                              \
    split((vwide){(vu64) __builtin_convertvector(SHUFFLE(x, x, FIRST_HALF), vf64),                 \
                  (vu64) __builtin_convertvector(SHUFFLE(x, x, SECOND_HALF), vf64)})
#define FROM_DOUBLES(x, half_type)                                                                 \
    SHUFFLE(__builtin_convertvector((vf64)widen(x).first, half_type),                              \
            __builtin_convertvector((vf64)widen(x).second, half_type), BOTH_HALVES)

WJ_INLINE vf32 float_of(vu32 x) {
    return __builtin_convertvector((vi32)x, vf32);
}

WJ_INLINE vpair double_of_unsigned(vu32 value) {
    vpair a = TO_DOUBLES((vi32)value), c = a;
    vpair b = {splat(0),
               (vu32)((vi32)value >> 31) & 0x41f00000}; // 2^32 where that came out negative.
    return AS_64_BITS((vf64)x + (vf64)y);
}

WJ_INLINE vu32 signed_of_float(vf32 x) {
    vi32 above = x >= 0x1p31F, below = x < -0x1p31F;
    vu32 in_range = choose((x >= -0x1p31F) & ~above, (vu32)x, splat(0));
    return (vu32) __builtin_convertvector((vf32)in_range, vi32) | (vu32)above >> 1 |
           (vu32)below << 31;
}

WJ_INLINE vu32 unsigned_of_float(vf32 x) {
    vi32 large = x >= 0x1p31F, above = x >= 0x1p32F;
    vf32 rest = x - (vf32)choose(large, (vu32)((vf32){0} + 0x1p31F), splat(0));
    vu32 in_range = choose((x > 0) & ~above, (vu32)rest, splat(0));
    return (vu32) __builtin_convertvector((vf32)in_range, vi32) | (vu32)large << 31 | (vu32)above;
}

// NaN becomes zero.
WJ_INLINE vu64 clamp_double(vu64 bits, double low, double high) {
    vf64 x = (vf64)choose64((vf64)bits >= -INFINITY, bits, (vu64){0});
    x = (vf64)choose64(x < low, (vu64)((vf64){0} + low), (vu64)x);
    return choose64(x > high, (vu64)((vf64){0} + high), (vu64)x);
}

// Adding 1.5 * 2^52 to a whole number leaves it in the low dword, in two's complement.
#define INTEGER_OF_DOUBLE(low_limit, high_limit)                                                   \
    AS_64_BITS((vf64)integral64(clamp_double(x, low_limit, high_limit), WJ_ROUND_ZERO) + 0x1.8p52) \
        .low

// Equal values differ only in the sign of zero, which OR or AND then picks.
#define EXTREME(pick, floats, a, b, relation, merge)                                               \
    pick((floats)a == (floats)b, a merge b, pick((floats)a relation(floats) b, a, b))

// The product is exact in f32. The sum is rounded to odd there, by the sign of its error, so that
// rounding it again gives the nearest f16.
WJ_INLINE vu32 fused_half(vu32 a, vu32 b, vu32 c) {
    vu32 x = from_half(a), y = from_half(b), addend = from_half(c), product = multiply32(x, y);
    vu32 sum = fused32(x, y, addend), share = subtract32(sum, product);
    vu32 error = add32(subtract32(product, subtract32(sum, share)), subtract32(addend, share));
    vu32 odd = (sum + (vu32)((vi32)(error ^ sum) >> 31)) | 1;
    return to_half(choose(((vf32)error < 0) | ((vf32)error > 0), odd, sum));
}

NARROW(add, add32(a.low, b.low))
NARROW(subtract, subtract32(a.low, b.low))
NARROW(multiply, multiply32(a.low, b.low))
NARROW(fused, fused32(a.low, b.low, c.low))
NARROW(divide, divide32(a.low, b.low))
NARROW(root, root32(a.low))
NARROW(minimum, EXTREME(choose, vf32, a.low, b.low, <, |))
NARROW(maximum, EXTREME(choose, vf32, a.low, b.low, >, &))
NARROW(nearest, integral32(a.low, WJ_ROUND_NEAREST))
NARROW(upward, integral32(a.low, WJ_ROUND_UP))
NARROW(downward, integral32(a.low, WJ_ROUND_DOWN))
NARROW(inward, integral32(a.low, WJ_ROUND_ZERO))

WIDE(add_wide, AS_64_BITS(add64(x, y)))
WIDE(subtract_wide, AS_64_BITS(subtract64(x, y)))
WIDE(multiply_wide, AS_64_BITS(multiply64(x, y)))
WIDE(fused_wide, AS_64_BITS(fused64(x, y, z)))
WIDE(divide_wide, AS_64_BITS(divide64(x, y)))
WIDE(root_wide, AS_64_BITS(root64(x)))
WIDE(minimum_wide, AS_64_BITS(EXTREME(choose64, vf64, x, y, <, |)))
WIDE(maximum_wide, AS_64_BITS(EXTREME(choose64, vf64, x, y, >, &)))
WIDE(nearest_wide, AS_64_BITS(integral64(x, WJ_ROUND_NEAREST)))
WIDE(upward_wide, AS_64_BITS(integral64(x, WJ_ROUND_UP)))
WIDE(downward_wide, AS_64_BITS(integral64(x, WJ_ROUND_DOWN)))
WIDE(inward_wide, AS_64_BITS(integral64(x, WJ_ROUND_ZERO)))

#define COMMONEST(X) X(FADD, add) X(FSUB, subtract) X(FMUL, multiply) X(FMA, fused)

#define X(op, name) SCALAR_VARIANTS(name, 1) SCALAR_VARIANTS(name##_wide, 2)
COMMONEST(X)
#undef X

NARROW(fused_halves,
       fused_half(a.low, b.low, c.low) | fused_half(a.low >> 16, b.low >> 16, c.low >> 16) << 16)
NARROW(f32_from_f16, from_half(a.low))
NARROW(f16_from_f32, to_half(a.low))
NARROW(f32_from_f64, FROM_DOUBLES(a, hf32))
NARROW(f32_from_i32, float_of(a.low))
NARROW(f32_from_u32, float_of(a.low >> 16) * 65536 + float_of(a.low & 0xffff))
NARROW(i32_from_f32, signed_of_float((vf32)a.low))
NARROW(u32_from_f32, unsigned_of_float((vf32)a.low))
NARROW(i32_from_f64, INTEGER_OF_DOUBLE(INT32_MIN, INT32_MAX))
NARROW(u32_from_f64, INTEGER_OF_DOUBLE(0, UINT32_MAX))
WIDE(f64_from_f32, TO_DOUBLES((vf32)a.low))
WIDE(f64_from_i32, TO_DOUBLES((vi32)a.low))
WIDE(f64_from_u32, double_of_unsigned(a.low))

static const wj_step *integral(wj_wave *wave, const wj_step *step) {
    static const wj_handler by_mode[] = {nearest, upward, downward, inward};
    return by_mode[step->imm](wave, step);
}

static const wj_step *integral_wide(wj_wave *wave, const wj_step *step) {
    static const wj_handler by_mode[] = {nearest_wide, upward_wide, downward_wide, inward_wide};
    return by_mode[step->imm](wave, step);
}

// Each set of relations without WJ_UNORDERED, as one pass over the rows.
#define RELATIONS(X)                                                                               \
    X(less, WJ_LESS, p < q)                                                                        \
    X(equal, WJ_EQUAL, p == q)                                                                     \
    X(greater, WJ_GREATER, p > q)                                                                  \
    X(at_most, WJ_LESS | WJ_EQUAL, p <= q)                                                         \
    X(at_least, WJ_GREATER | WJ_EQUAL, p >= q)                                                     \
    X(different, WJ_LESS | WJ_GREATER, (p < q) | (p > q))                                          \
    X(ordered, WJ_LESS | WJ_EQUAL | WJ_GREATER, (p == p) & (q == q))

#define X(name, set, test)                                                                         \
    WJ_INLINE vi32 name##32(vf32 p, vf32 q) {                                                      \
        return test;                                                                               \
    }                                                                                              \
    WJ_INLINE vi64 name##64(vf64 p, vf64 q) {                                                      \
        return test;                                                                               \
    }                                                                                              \
    WITH_ARGUMENTS(vi32, name, name##32((vf32)a.low, (vf32)b.low))                                 \
    WITH_ARGUMENTS(vi32, name##_wide, (vi32)AS_64_BITS(name##64((vf64)x, (vf64)y)).low)
RELATIONS(X)
#undef X

// A set with WJ_UNORDERED is the opposite of one without.
WJ_INLINE const wj_step *compare_rows(wj_wave *wave, const wj_step *step, bool wide) {
    uint64_t flip = step->imm & WJ_UNORDERED ? UINT64_MAX : 0, bits = 0;
    row_arguments rows = arguments_of(wave, step);
    switch ((step->imm ^ flip) & (WJ_LESS | WJ_EQUAL | WJ_GREATER)) {
#define X(name, set, test)                                                                         \
    case set: bits = wide ? test_lanes(rows, name##_wide) : test_lanes(rows, name); break;
        RELATIONS(X)
#undef X
    }
    return give_condition(wave, step, bits ^ flip);
}

static const wj_step *compare(wj_wave *wave, const wj_step *step) {
    return compare_rows(wave, step, false);
}

static const wj_step *compare_wide(wj_wave *wave, const wj_step *step) {
    return compare_rows(wave, step, true);
}

static const wj_step *outside(wj_wave *wave, const wj_step *step) {
    const uint32_t *row = wj_argument(wave, step, 0);
    wj_range range = wj_range_in(step->imm);
    uint64_t bits = 0;
    FOR_ALL_VECTORS (lane) {
        vu32 size = load(row + lane) & INT32_MAX;
        bits |= (uint64_t)bits_of((vi32)((size - range.low) | (range.high - size))) << lane;
    }
    return give_condition(wave, step, bits);
}

// Unrolled for a known polynomial, so that its coefficients stay in registers.
#define HORNER(type, floats, element, bits)                                                        \
    WJ_INLINE type horner##bits(type x, wj_fit fit) {                                              \
        const wj_polynomial *polynomial = &wj_polynomials[fit];                                    \
        type sum = (type)((floats){0} + (element)polynomial->coefficients[0]);                     \
        _Pragma("GCC unroll 16") for (unsigned i = 1; i < polynomial->terms; i++) sum =            \
            fused##bits(sum, x, (type)((floats){0} + (element)polynomial->coefficients[i]));       \
        return sum;                                                                                \
    }
HORNER(vu32, vf32, float, 32)
HORNER(vu64, vf64, double, 64)

NARROW(fit_exp2, horner32(a.low, WJ_FIT_EXP2))
NARROW(fit_log2, horner32(a.low, WJ_FIT_LOG2))
WIDE(fit_sine, AS_64_BITS(horner64(x, WJ_FIT_SINE)))

static const wj_step *polynomial(wj_wave *wave, const wj_step *step) {
    static const wj_handler by_fit[] = {
        [WJ_FIT_EXP2] = fit_exp2, [WJ_FIT_LOG2] = fit_log2, [WJ_FIT_SINE] = fit_sine};
    return by_fit[step->imm](wave, step);
}

static const wj_row_handlers handlers[] = {
    {WJ_OP_FADD, add, add_wide},
    {WJ_OP_FSUB, subtract, subtract_wide},
    {WJ_OP_FMUL, multiply, multiply_wide},
    {WJ_OP_FMA, fused, fused_wide},
    {WJ_OP_FDIV, divide, divide_wide},
    {WJ_OP_FSQRT, root, root_wide},
    {WJ_OP_FMIN, minimum, minimum_wide},
    {WJ_OP_FMAX, maximum, maximum_wide},
    {WJ_OP_FROUND, integral, integral_wide},
    {WJ_OP_FCOMPARE, compare, compare_wide},
    {WJ_OP_OUTSIDE, outside, NULL},
    {WJ_OP_POLYNOMIAL, polynomial, polynomial},
    {WJ_OP_FMA_HALVES, fused_halves, NULL},
    {WJ_OP_F32_FROM_F16, f32_from_f16, NULL},
    {WJ_OP_F16_FROM_F32, f16_from_f32, NULL},
    {WJ_OP_F64_FROM_F32, f64_from_f32, NULL},
    {WJ_OP_F32_FROM_F64, NULL, f32_from_f64},
    {WJ_OP_F32_FROM_I32, f32_from_i32, NULL},
    {WJ_OP_F32_FROM_U32, f32_from_u32, NULL},
    {WJ_OP_F64_FROM_I32, f64_from_i32, NULL},
    {WJ_OP_F64_FROM_U32, f64_from_u32, NULL},
    {WJ_OP_I32_FROM_FLOAT, i32_from_f32, i32_from_f64},
    {WJ_OP_U32_FROM_FLOAT, u32_from_f32, u32_from_f64},
};

void WJ_FOR_THIS_SIMD(wj_add_float_handlers)(wj_handler *table) {
    add_handlers(table, handlers, WJ_COUNT(handlers));
#define X(op, name)                                                                                \
    table[WJ_HANDLER(WJ_OP_##op, WJ_SCALAR_A, WJ_NARROW)] = name##_scalar_a;                       \
    table[WJ_HANDLER(WJ_OP_##op, WJ_SCALAR_B, WJ_NARROW)] = name##_scalar_b;                       \
    table[WJ_HANDLER(WJ_OP_##op, WJ_SCALAR_A, WJ_WIDE)] = name##_wide_scalar_a;                    \
    table[WJ_HANDLER(WJ_OP_##op, WJ_SCALAR_B, WJ_WIDE)] = name##_wide_scalar_b;
    COMMONEST(X)
#undef X
}
