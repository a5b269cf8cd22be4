// Float operations. Most are assembly, because x86 takes a NaN result from the first operand, just
// as the IR asks, and LLVM would feel free to swap operands or to fold them.
#include "compiler/llvm/emitter.h"
#include "compiler/plan/rounding.h"
#include "ir/polynomials.h"
#include "util/log.h"

static bool is_wide(const wj_emitter *e, wj_llvm value) {
    return LLVMTypeOf(value) == wj_shaped(value, e->i64);
}

static wj_llvm as_floats(wj_emitter *e, wj_llvm a) {
    LLVMTypeRef element =
        is_wide(e, a) ? LLVMDoubleTypeInContext(e->context) : LLVMFloatTypeInContext(e->context);
    return LLVMBuildBitCast(e->builder, a, wj_shaped(a, element), "");
}

typedef struct {
    const char *mnemonic;
    const char *operands;
    const char *constraints;
    wj_rounding rounding;
} assembly;

static wj_llvm assemble(wj_emitter *e, assembly code, LLVMTypeRef result, const wj_llvm *inputs,
                        unsigned count) {
    char text[128], constraints[32];
    wj_llvm arguments[4];
    memcpy(arguments, inputs, count * sizeof *inputs);
    bool rounds = code.rounding != WJ_ROUND_NEAREST;
    if (rounds) {
        uint32_t modes[] = {wj_mxcsr_for(code.rounding), wj_mxcsr_for(WJ_ROUND_NEAREST)};
        arguments[count++] = wj_data(e, modes, sizeof modes);
        (void)snprintf(text, sizeof text, "vldmxcsr ($%u); %s %s; vldmxcsr 4($%u)", count,
                       code.mnemonic, code.operands, count);
    } else {
        (void)snprintf(text, sizeof text, "%s %s", code.mnemonic, code.operands);
    }
    (void)snprintf(constraints, sizeof constraints, "%s%s", code.constraints, rounds ? ",r" : "");
    return wj_assembly(e, text, constraints, result, arguments, count);
}

// A part of doubles fills two host vectors, so those are taken a half at a time.
static wj_llvm run(wj_emitter *e, assembly code, LLVMTypeRef element, const wj_llvm *s,
                   unsigned count) {
    unsigned width = e->host.lanes;
    if (element != e->i64 && !is_wide(e, s[0]))
        return assemble(e, code, LLVMVectorType(element, width), s, count);
    wj_llvm halves[2], inputs[3];
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned i = 0; i < count; i++)
            inputs[i] = wj_slice(e, s[i], half * width / 2, width / 2, 1);
        halves[half] = assemble(e, code, LLVMVectorType(element, width / 2), inputs, count);
    }
    return wj_concatenate(e, halves, 2);
}

static wj_llvm run_on_scalars(wj_emitter *e, assembly code, const wj_llvm *s, unsigned count) {
    wj_llvm inputs[3] = {0};
    for (unsigned i = 0; i < count; i++)
        inputs[i] = as_floats(e, s[i]);
    wj_llvm result = assemble(e, code, LLVMTypeOf(inputs[0]), inputs, count);
    return LLVMBuildBitCast(e->builder, result, LLVMTypeOf(s[0]), "");
}

static const char *const plain_operands[] = {NULL, "$1, $0", "$2, $1, $0", "$2, $1, $0"};
static const char *const plain_constraints[] = {NULL, "=v,v", "=v,v,v", "=v,v,v,0"};
// The first sixteen registers, which are all that a VEX prefix can name.
static const char *const scalar_constraints[] = {NULL, "=x,x", "=x,x,x", "=x,x,x,0"};

static wj_llvm arithmetic_with(wj_emitter *e, const char *stem, const char *operands,
                               const wj_llvm *s, unsigned count, wj_rounding rounding) {
    char mnemonic[32];
    bool is_scalar = wj_count_of(s[0]) == 1;
    // Even the assembler swaps operands, where that allows the short VEX prefix.
    (void)snprintf(mnemonic, sizeof mnemonic, "%s%s%c%c",
                   is_scalar || e->host.lanes == 8 ? "{vex3} " : "", stem, is_scalar ? 's' : 'p',
                   is_wide(e, s[0]) ? 'd' : 's');
    assembly code = {mnemonic, operands,
                     (is_scalar ? scalar_constraints : plain_constraints)[count], rounding};
    return is_scalar ? run_on_scalars(e, code, s, count)
                     : run(e, code, LLVMGetElementType(LLVMTypeOf(s[0])), s, count);
}

static wj_llvm arithmetic(wj_emitter *e, const char *stem, const wj_llvm *s, unsigned count,
                          wj_rounding rounding) {
    return arithmetic_with(e, stem, plain_operands[count], s, count, rounding);
}

static wj_llvm convert(wj_emitter *e, const char *mnemonic, wj_llvm a, LLVMTypeRef element,
                       wj_rounding rounding) {
    return run(e, (assembly){mnemonic, plain_operands[1], plain_constraints[1], rounding}, element,
               &a, 1);
}

static wj_llvm number_like(const wj_emitter *e, wj_llvm like, double number) {
    union {
        double f64;
        float f32;
        uint64_t bits;
    } as = {.bits = 0};
    if (is_wide(e, like))
        as.f64 = number;
    else
        as.f32 = (float)number;
    return wj_k(like, as.bits);
}

static wj_llvm compare(wj_emitter *e, wj_llvm a, uint64_t relations, wj_llvm b) {
    unsigned predicate =
        (relations & WJ_LESS ? LLVMRealOLT : 0) | (relations & WJ_EQUAL ? LLVMRealOEQ : 0) |
        (relations & WJ_GREATER ? LLVMRealOGT : 0) | (relations & WJ_UNORDERED ? LLVMRealUNO : 0);
    a = as_floats(e, a);
    return LLVMBuildFCmp(e->builder, (LLVMRealPredicate)predicate, a, as_floats(e, b), "");
}

static wj_llvm compare_k(wj_emitter *e, wj_llvm a, unsigned relations, double number) {
    return compare(e, a, relations, number_like(e, a, number));
}

// For equal values, x86 gives the second. Those differ only in the sign of zero, so the two orders
// together give the right one.
static wj_llvm extreme(wj_emitter *e, bool smaller, wj_llvm a, wj_llvm b) {
    if (e->host.lanes == 16)
        return arithmetic_with(e, "vrange", smaller ? "$$4, $2, $1, $0" : "$$5, $2, $1, $0",
                               (wj_llvm[]){a, b}, 2, WJ_ROUND_NEAREST);
    const char *stem = smaller ? "vmin" : "vmax";
    wj_llvm one = arithmetic(e, stem, (wj_llvm[]){a, b}, 2, WJ_ROUND_NEAREST);
    wj_llvm other = arithmetic(e, stem, (wj_llvm[]){b, a}, 2, WJ_ROUND_NEAREST);
    return wj_binary(e, smaller ? LLVMOr : LLVMAnd, one, other);
}

static wj_llvm integral(wj_emitter *e, wj_llvm a, wj_rounding rounding) {
    char operands[32];
    (void)snprintf(operands, sizeof operands, "$$%u, $1, $0",
                   WJ_SUPPRESS_INEXACT | wj_host_rounding(rounding));
    return arithmetic_with(e, e->host.lanes == 16 ? "vrndscale" : "vround", operands, &a, 1,
                           WJ_ROUND_NEAREST);
}

static wj_llvm to_half(wj_emitter *e, wj_llvm a, wj_rounding rounding) {
    char operands[32];
    (void)snprintf(operands, sizeof operands, "$$%u, $1, $0", wj_host_rounding(rounding));
    assembly code = {"vcvtps2ph", operands, plain_constraints[1], WJ_ROUND_NEAREST};
    return wj_resize(e, run(e, code, LLVMInt16TypeInContext(e->context), &a, 1), e->i32, false);
}

// An inexact sum lies between the two directed roundings, of which one is odd. An exact zero must
// not come from rounding down, which would make it negative.
static wj_llvm fuse_to_odd(wj_emitter *e, const wj_llvm x[3]) {
    wj_llvm down = arithmetic_with(e, "vfmadd231", "{rd-sae}, $2, $1, $0", x, 3, WJ_ROUND_NEAREST);
    wj_llvm up = arithmetic_with(e, "vfmadd231", "{ru-sae}, $2, $1, $0", x, 3, WJ_ROUND_NEAREST);
    return wj_choose(e, wj_nonzero(e, wj_binary_k(e, LLVMAnd, down, 1)), down, up);
}

// Rounding twice goes wrong only if the sum is inexact and ties between two halves, so that its
// twelve lowest bits are zero. That is rare, and the result need not wait for the test. Of the two
// estimates of the error, one is exact, and the other has its sign or is zero.
static wj_llvm fuse_and_test(wj_emitter *e, wj_llvm x[3]) {
    static const char text[] =
        "vmovaps $5, $0; {vex3} vfmadd231ps $4, $3, $0;"
        "vmulps $4, $3, $1; vsubps $0, $5, $2; vaddps $1, $2, $2;"
        "vsubps $0, $1, $1; vaddps $5, $1, $1; vpor $2, $1, $1;"
        "vpslld $$20, $0, $2; vpcmpeqd $6, $2, $2; vptest $1, $2; jnz 2f; 1:;"
        ".subsection 1; 2:;"
        "vcmpneq_oqps $6, $1, $2; vpxor $0, $1, $1; vpsrad $$31, $1, $1;"
        "vpand $2, $1, $1; vpaddd $1, $0, $0; vpsrld $$31, $2, $2; vpor $2, $0, $0;"
        "jmp 1b; .subsection 0";
    LLVMTypeRef type = LLVMTypeOf(x[0]), types[] = {type, type, type};
    wj_llvm outputs = wj_assembly(e, text, "=&x,=&x,=&x,x,x,x,x,~{flags}",
                                  LLVMStructTypeInContext(e->context, types, 3, false),
                                  (wj_llvm[]){x[0], x[1], x[2], LLVMConstNull(type)}, 4);
    return LLVMBuildExtractValue(e->builder, outputs, 0, "");
}

// An f32 holds any product of halves, and has bits enough to round their sum twice.
static bool may_round_twice(const wj_emitter *e, const wj_node *node) {
    enum { ONES = 0x3c003c00, MAGNITUDES = 0x7fff7fff };
    bool may = false;
    for (unsigned i = 0; i < 3; i++) {
        const wj_node *argument = wj_node_at(e, node->arg[i]);
        uint64_t size = argument->imm & MAGNITUDES;
        may |= argument->op == WJ_OP_CONSTANT && (!size || (i < 2 && size == ONES));
    }
    return may;
}

// The order of the halves does not matter meanwhile.
static wj_llvm fused_halves(wj_emitter *e, const wj_node *node, const wj_llvm *s) {
    LLVMTypeRef i16 = LLVMInt16TypeInContext(e->context);
    wj_llvm results[2], x[3];
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned i = 0; i < 3; i++)
            x[i] = convert(
                e, "vcvtph2ps",
                wj_slice(e, wj_recast(e, s[i], i16), half * e->host.lanes, e->host.lanes, 1),
                e->i32, WJ_ROUND_NEAREST);
        wj_llvm sum = arithmetic(e, "vfmadd231", x, 3, WJ_ROUND_NEAREST);
        if (!may_round_twice(e, node))
            sum = e->host.lanes == WJ_AVX2_LANES ? fuse_and_test(e, x) : fuse_to_odd(e, x);
        results[half] = wj_resize(e, to_half(e, sum, WJ_ROUND_NEAREST), i16, false);
    }
    return wj_recast(e, wj_concatenate(e, results, 2), e->i32);
}

static wj_llvm from_unsigned(wj_emitter *e, wj_llvm a, wj_rounding rounding) {
    if (e->host.lanes == 16)
        return convert(e, "vcvtudq2ps", a, e->i32, rounding);
    wj_llvm high =
        convert(e, "vcvtdq2ps", wj_binary_k(e, LLVMLShr, a, 16), e->i32, WJ_ROUND_NEAREST);
    wj_llvm low =
        convert(e, "vcvtdq2ps", wj_binary_k(e, LLVMAnd, a, 0xffff), e->i32, WJ_ROUND_NEAREST);
    return arithmetic(e, "vfmadd231", (wj_llvm[]){high, number_like(e, a, 0x1p16), low}, 3,
                      rounding);
}

static wj_llvm double_of(wj_emitter *e, wj_llvm a, bool is_signed) {
    LLVMTypeRef doubles = wj_shaped(a, LLVMDoubleTypeInContext(e->context));
    return wj_recast(
        e, LLVMBuildCast(e->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, a, doubles, ""), e->i64);
}

// What does not fit gives the smallest integer.
static wj_llvm truncate(wj_emitter *e, wj_llvm a) {
    return convert(e, is_wide(e, a) ? "vcvttpd2dq" : "vcvttps2dq", a, e->i32, WJ_ROUND_NEAREST);
}

static wj_llvm to_signed(wj_emitter *e, wj_llvm a) {
    wj_llvm whole = truncate(e, a);
    whole =
        wj_choose(e, compare_k(e, a, WJ_GREATER | WJ_EQUAL, 0x1p31), wj_k(whole, INT32_MAX), whole);
    return wj_choose(e, compare(e, a, WJ_UNORDERED, a), wj_k(whole, 0), whole);
}

static wj_llvm to_unsigned(wj_emitter *e, wj_llvm a) {
    wj_llvm whole;
    if (e->host.lanes == 16) {
        whole =
            convert(e, is_wide(e, a) ? "vcvttpd2udq" : "vcvttps2udq", a, e->i32, WJ_ROUND_NEAREST);
    } else {
        wj_llvm low = truncate(e, a);
        wj_llvm rest =
            arithmetic(e, "vsub", (wj_llvm[]){a, number_like(e, a, 0x1p31)}, 2, WJ_ROUND_NEAREST);
        wj_llvm high = wj_binary(e, LLVMAnd, truncate(e, rest), wj_binary_k(e, LLVMAShr, low, 31));
        whole = wj_choose(e, compare_k(e, a, WJ_GREATER | WJ_EQUAL, 0x1p32), wj_k(low, UINT32_MAX),
                          wj_binary(e, LLVMOr, low, high));
    }
    return wj_choose(e, compare_k(e, a, WJ_GREATER, 0), whole, wj_k(whole, 0));
}

static wj_llvm outside(wj_emitter *e, wj_llvm a, wj_range range) {
    wj_llvm above = wj_binary_k(e, LLVMSub, wj_binary_k(e, LLVMAnd, a, INT32_MAX), range.low);
    return wj_test(e, above, LLVMIntUGT, wj_k(a, range.high - range.low));
}

static wj_llvm polynomial(wj_emitter *e, wj_llvm x, const wj_polynomial *fit) {
    wj_llvm sum = number_like(e, x, fit->coefficients[0]);
    for (unsigned i = 1; i < fit->terms; i++) {
        wj_llvm s[] = {x, number_like(e, x, fit->coefficients[i]), sum};
        sum = arithmetic(e, "vfmadd213", s, 3, WJ_ROUND_NEAREST);
    }
    return sum;
}

wj_llvm wj_float(wj_emitter *e, const wj_node *node, const wj_llvm *arguments) {
    const wj_llvm *s = arguments;
    wj_rounding rounding = (wj_rounding)node->imm;
    switch (node->op) {
    case WJ_OP_FADD: return arithmetic(e, "vadd", s, 2, rounding);
    case WJ_OP_FSUB: return arithmetic(e, "vsub", s, 2, rounding);
    case WJ_OP_FMUL: return arithmetic(e, "vmul", s, 2, rounding);
    case WJ_OP_FDIV: return arithmetic(e, "vdiv", s, 2, rounding);
    case WJ_OP_FMA: return arithmetic(e, "vfmadd231", s, 3, rounding);
    case WJ_OP_FMA_HALVES: return fused_halves(e, node, s);
    case WJ_OP_FSQRT: return arithmetic(e, "vsqrt", s, 1, rounding);
    case WJ_OP_FMIN: return extreme(e, true, s[0], s[1]);
    case WJ_OP_FMAX: return extreme(e, false, s[0], s[1]);
    case WJ_OP_FROUND: return integral(e, s[0], rounding);
    case WJ_OP_FCOMPARE: return compare(e, s[0], node->imm, s[1]);
    case WJ_OP_OUTSIDE: return outside(e, s[0], wj_range_in(node->imm));
    case WJ_OP_POLYNOMIAL: return polynomial(e, s[0], &wj_polynomials[node->imm]);
    case WJ_OP_F32_FROM_F16:
        return convert(e, "vcvtph2ps",
                       wj_resize(e, s[0], LLVMInt16TypeInContext(e->context), false), e->i32,
                       WJ_ROUND_NEAREST);
    case WJ_OP_F16_FROM_F32: return to_half(e, s[0], rounding);
    case WJ_OP_F64_FROM_F32: return convert(e, "vcvtps2pd", s[0], e->i64, WJ_ROUND_NEAREST);
    case WJ_OP_F32_FROM_F64: return convert(e, "vcvtpd2ps", s[0], e->i32, rounding);
    case WJ_OP_F32_FROM_I32: return convert(e, "vcvtdq2ps", s[0], e->i32, rounding);
    case WJ_OP_F32_FROM_U32: return from_unsigned(e, s[0], rounding);
    case WJ_OP_F64_FROM_I32: return double_of(e, s[0], true);
    case WJ_OP_F64_FROM_U32: return double_of(e, s[0], false);
    case WJ_OP_I32_FROM_FLOAT: return to_signed(e, s[0]);
    case WJ_OP_U32_FROM_FLOAT: return to_unsigned(e, s[0]);
    default: wj_fatal("the compiler has no code for %s", wj_op_name(node->op));
    }
}
