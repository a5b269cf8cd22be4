// Float operations in a strip. x86 takes a NaN result from the first operand, just as the IR asks.
#include "compiler/plan/rounding.h"
#include "compiler/x86/emitter.h"
#include "ir/polynomials.h"

// Eight doubles, or eight floats and no second half.
typedef wj_zipped floats;

static const uint32_t opcodes[WJ_OP_COUNT] = {
    [WJ_OP_FADD] = VADDPS, [WJ_OP_FSUB] = VSUBPS,     [WJ_OP_FMUL] = VMULPS,
    [WJ_OP_FDIV] = VDIVPS, [WJ_OP_FMA] = VFMADD231PS,
};

static const floats none;

static floats single(wj_vector a) {
    return (floats){{a}};
}

static bool is_double(floats a) {
    return a.half[1];
}

static floats number_like(wj_quick *q, floats like, double number) {
    wj_vector bits = is_double(like) ? wj_v_quads(q, wj_read64(&number))
                                     : wj_v_dwords(q, wj_read32(&(float){(float)number}));
    return (floats){{bits, is_double(like) ? bits : 0}};
}

// Takes the opcode for floats, or one that suits both.
static floats run(wj_quick *q, uint32_t opcode, floats a, floats b, floats c, unsigned byte) {
    if (is_double(b))
        opcode = opcode == VROUNDPS                       ? VROUNDPD
                 : (opcode & OPERAND_ORDER) == REPLACES_C ? opcode | WIDE
                                                          : opcode | PREFIX_66;
    floats result = none;
    for (unsigned i = 0; i <= is_double(b); i++)
        result.half[i] = wj_strip_add(&q->strip, (wj_vector_op){opcode, a.half[i], b.half[i],
                                                                c.half[i], .byte = (uint8_t)byte});
    return result;
}

static floats binary(wj_quick *q, uint32_t opcode, floats a, floats b) {
    return run(q, opcode, a, b, none, 0);
}

static wj_vector compare(wj_quick *q, floats a, unsigned relations, floats b) {
    static const uint8_t predicates[] = {0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07,
                                         0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f};
    floats holds = run(q, VCMPPS, a, b, none, predicates[relations]);
    return is_double(a) ? wj_v_byte(q, VSHUFPS, holds.half[0], holds.half[1], 0x88) : holds.half[0];
}

static wj_vector compare_k(wj_quick *q, floats a, unsigned relations, double number) {
    return compare(q, a, relations, number_like(q, a, number));
}

// For equal values, x86 gives the second, so the two orders together give the right zero.
static floats extreme(wj_quick *q, bool smaller, floats a, floats b) {
    floats one = binary(q, smaller ? VMINPS : VMAXPS, a, b);
    return binary(q, smaller ? VPOR : VPAND, one, binary(q, smaller ? VMINPS : VMAXPS, b, a));
}

enum { MIDDLE_QUADS_SWAPPED = 0xd8 };

static floats to_doubles(wj_quick *q, uint32_t opcode, wj_vector a) {
    a = wj_v_byte(q, VPERMQ, 0, a, MIDDLE_QUADS_SWAPPED);
    wj_vector second = wj_v_byte(q, VEXTRACTI128, 0, a, 1), first = wj_v(q, opcode, 0, a);
    return (floats){{first, wj_v(q, opcode, 0, second)}};
}

static wj_vector from_doubles(wj_quick *q, uint32_t opcode, floats a) {
    floats small = binary(q, opcode, none, a);
    wj_vector joined = wj_v_byte(q, VINSERTI128, small.half[0], small.half[1], 1);
    return wj_v_byte(q, VPERMQ, 0, joined, MIDDLE_QUADS_SWAPPED);
}

static wj_vector from_half(wj_quick *q, wj_vector a) {
    const uint32_t first = 0x05040100, second = 0x0d0c0908;
    a = wj_v(q, VPSHUFB, a, wj_v_quads(q, (uint64_t)second << 32 | first));
    return wj_v(q, VCVTPH2PS, 0, wj_v_byte(q, VPERMQ, 0, a, MIDDLE_QUADS_SWAPPED));
}

// As the interpreter's handler does it. The order of the halves does not matter meanwhile.
static wj_vector fused_halves(wj_quick *q, const floats *s) {
    wj_vector results[2], x[3];
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned i = 0; i < 3; i++)
            x[i] = wj_v(q, VCVTPH2PS, 0,
                        half ? wj_v_byte(q, VEXTRACTI128, 0, s[i].half[0], 1) : s[i].half[0]);
        wj_vector product = wj_v(q, VMULPS, x[0], x[1]),
                  sum = run(q, VFMADD231PS, single(x[0]), single(x[1]), single(x[2]), 0).half[0];
        wj_vector share = wj_v(q, VSUBPS, sum, product);
        wj_vector error = wj_v(q, VSUBPS, product, wj_v(q, VSUBPS, sum, share));
        error = wj_v(q, VADDPS, error, wj_v(q, VSUBPS, x[2], share));
        wj_vector inward = wj_v_shift(q, VPSRAD, wj_v(q, VPXOR, error, sum), 31);
        wj_vector odd = wj_v_k(q, VPOR, wj_v(q, VPADDD, sum, inward), 1);
        sum = wj_v_select(q, compare_k(q, single(error), WJ_LESS | WJ_GREATER, 0), odd, sum);
        results[half] = wj_v_byte(q, VCVTPS2PH, 0, sum, wj_host_rounding(WJ_ROUND_NEAREST));
    }
    return wj_v_byte(q, VINSERTI128, results[0], results[1], 1);
}

// Both halves convert exactly, so only their sum rounds.
static floats from_unsigned(wj_quick *q, wj_vector a) {
    floats high = single(wj_v(q, VCVTDQ2PS, 0, wj_v_shift(q, VPSRLD, a, 16)));
    floats low = single(wj_v(q, VCVTDQ2PS, 0, wj_v_k(q, VPAND, a, 0xffff)));
    return run(q, VFMADD231PS, high, number_like(q, high, 0x1p16), low, 0);
}

// What does not fit gives the smallest integer.
static wj_vector truncate(wj_quick *q, floats a) {
    return is_double(a) ? from_doubles(q, VCVTTPD2DQ, a) : wj_v(q, VCVTTPS2DQ, 0, a.half[0]);
}

static wj_vector to_signed(wj_quick *q, floats a) {
    wj_vector whole = truncate(q, a);
    whole = wj_v_select(q, compare_k(q, a, WJ_GREATER | WJ_EQUAL, 0x1p31),
                        wj_v_dwords(q, INT32_MAX), whole);
    return wj_v(q, VPANDN, compare(q, a, WJ_UNORDERED, a), whole);
}

static wj_vector to_unsigned(wj_quick *q, floats a) {
    wj_vector low = truncate(q, a),
              rest = truncate(q, binary(q, VSUBPS, a, number_like(q, a, 0x1p31)));
    wj_vector whole = wj_v(q, VPOR, low, wj_v(q, VPAND, rest, wj_v_shift(q, VPSRAD, low, 31)));
    whole = wj_v(q, VPOR, whole, compare_k(q, a, WJ_GREATER | WJ_EQUAL, 0x1p32));
    return wj_v(q, VPAND, whole, compare_k(q, a, WJ_GREATER, 0));
}

static wj_vector outside(wj_quick *q, wj_vector a, wj_range range) {
    wj_vector above = wj_v_k(q, VPADDD, wj_v_k(q, VPAND, a, INT32_MAX), (1U << 31) - range.low);
    return wj_v_k(q, VPCMPGTD, above, (1U << 31) + range.high - range.low);
}

static floats polynomial(wj_quick *q, floats x, const wj_polynomial *fit) {
    floats sum = number_like(q, x, fit->coefficients[0]);
    for (unsigned i = 1; i < fit->terms; i++)
        sum = run(q, VFMADD213PS, x, number_like(q, x, fit->coefficients[i]), sum, 0);
    return sum;
}

static floats rounded(wj_quick *q, const wj_node *node, const floats *s) {
    switch (node->op) {
    case WJ_OP_FSQRT: return binary(q, VSQRTPS, none, s[0]);
    case WJ_OP_F32_FROM_F64: return single(from_doubles(q, VCVTPD2PS, s[0]));
    case WJ_OP_F32_FROM_I32: return binary(q, VCVTDQ2PS, none, s[0]);
    case WJ_OP_F32_FROM_U32: return from_unsigned(q, s[0].half[0]);
    default: return run(q, opcodes[node->op], s[0], s[1], s[2], 0);
    }
}

static void set_rounding(wj_quick *q, wj_rounding rounding) {
    wj_x86(&q->strip.scalar_code, VLDMXCSR, 0, wj_constant(q, wj_mxcsr_for(rounding)));
}

static floats compute(wj_quick *q, const wj_node *node, const floats *s) {
    wj_rounding rounding = (wj_rounding)node->imm;
    wj_vector a = s[0].half[0];
    switch (node->op) {
    case WJ_OP_FMIN:
    case WJ_OP_FMAX: return extreme(q, node->op == WJ_OP_FMIN, s[0], s[1]);
    case WJ_OP_FROUND:
        return run(q, VROUNDPS, none, s[0], none, WJ_SUPPRESS_INEXACT | wj_host_rounding(rounding));
    case WJ_OP_FCOMPARE: return single(compare(q, s[0], (unsigned)node->imm, s[1]));
    case WJ_OP_OUTSIDE: return single(outside(q, a, wj_range_in(node->imm)));
    case WJ_OP_POLYNOMIAL: return polynomial(q, s[0], &wj_polynomials[node->imm]);
    case WJ_OP_FMA_HALVES: return single(fused_halves(q, s));
    case WJ_OP_F32_FROM_F16: return single(from_half(q, a));
    case WJ_OP_F16_FROM_F32:
        return single(
            wj_v(q, VPMOVZXWD, 0, wj_v_byte(q, VCVTPS2PH, 0, a, wj_host_rounding(rounding))));
    case WJ_OP_F64_FROM_F32: return to_doubles(q, VCVTPS2PD, a);
    case WJ_OP_F64_FROM_I32: return to_doubles(q, VCVTDQ2PD, a);
    case WJ_OP_F64_FROM_U32: {
        floats less = to_doubles(q, VCVTDQ2PD, wj_v_k(q, VPXOR, a, 1U << 31));
        return binary(q, VADDPS, less, number_like(q, less, 0x1p31));
    }
    case WJ_OP_I32_FROM_FLOAT: return single(to_signed(q, s[0]));
    case WJ_OP_U32_FROM_FLOAT: return single(to_unsigned(q, s[0]));
    default: break;
    }
    if (rounding != WJ_ROUND_NEAREST)
        set_rounding(q, rounding);
    floats result = rounded(q, node, s);
    if (rounding != WJ_ROUND_NEAREST)
        set_rounding(q, WJ_ROUND_NEAREST);
    return result;
}

void wj_quick_float(wj_quick *q, const wj_node *node, const wj_dwords *s, wj_dwords result) {
    floats arguments[3];
    for (unsigned i = 0; i < 3; i++)
        arguments[i] = s[i][1] ? wj_zip(&q->strip, s[i]) : single(s[i][0]);
    floats made = compute(q, node, arguments);
    result[0] = made.half[0];
    if (is_double(made))
        wj_unzip(&q->strip, made, result);
}
