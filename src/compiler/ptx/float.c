// Every instruction names its rounding, so the assembler fuses none. Only NaNs differ from the
// CPU's: the card gives its own, whatever came in.
#include "compiler/ptx/arithmetic.h"

#include "ir/polynomials.h"
#include "util/log.h"

#include <string.h>

static const char *const roundings[] = {"rn", "rp", "rm", "rz"};

// Those that are one instruction: what stands before the rounding, and after it. Without the
// second, that is the type of the arguments.
static const struct {
    const char *name, *types;
    bool rounds;
} opcodes[WJ_OP_COUNT] = {
    [WJ_OP_FADD] = {"add", NULL, true},
    [WJ_OP_FSUB] = {"sub", NULL, true},
    [WJ_OP_FMUL] = {"mul", NULL, true},
    [WJ_OP_FMA] = {"fma", NULL, true},
    [WJ_OP_FDIV] = {"div", NULL, true},
    [WJ_OP_FSQRT] = {"sqrt", NULL, true},
    [WJ_OP_FMIN] = {"min", NULL, false},
    [WJ_OP_FMAX] = {"max", NULL, false},
    [WJ_OP_FMA_HALVES] = {"fma.rn", "f16x2", false},
    [WJ_OP_F64_FROM_F32] = {"cvt", "f64.f32", false},
    [WJ_OP_F32_FROM_F64] = {"cvt", "f32.f64", true},
    [WJ_OP_F32_FROM_I32] = {"cvt", "f32.s32", true},
    [WJ_OP_F32_FROM_U32] = {"cvt", "f32.u32", true},
    [WJ_OP_F64_FROM_I32] = {"cvt", "f64.s32", true},
    [WJ_OP_F64_FROM_U32] = {"cvt", "f64.u32", true},
};

wj_ptx wj_ptx_widen_half(wj_ptx_text *t, wj_ptx bits) {
    return WJ_B32(t, "cvt.f32.f16", WJ_B16(t, "cvt.u16.u32", bits));
}

wj_ptx wj_ptx_flush(wj_ptx_text *t, wj_ptx bits) {
    wj_ptx is_normal = WJ_TEST(t, "setp.ne.u32", WJ_B32(t, "and.b32", bits, "0x7f800000"), "0");
    return WJ_B32(t, "selp.b32", bits, WJ_B32(t, "and.b32", bits, "0x80000000"), is_normal);
}

static wj_ptx compare(wj_ptx_text *t, unsigned relations, const char *type, wj_ptx a, wj_ptx b) {
    static const char *const names[] = {NULL,  "lt",  "eq",  "le",  "gt",  "ne",  "ge",  "num",
                                        "nan", "ltu", "equ", "leu", "gtu", "neu", "geu", NULL};
    if (!names[relations])
        return relations ? wj_ptx_yes : wj_ptx_no;
    return WJ_TEST(t, wj_ptx_format(t, "setp.%s.%s", names[relations], type), a, b);
}

static wj_ptx outside(wj_ptx_text *t, wj_ptx a, wj_range range) {
    wj_ptx above =
        WJ_B32(t, "sub.u32", WJ_B32(t, "and.b32", a, "0x7fffffff"), wj_ptx_k(t, range.low));
    return WJ_TEST(t, "setp.gt.u32", above, wj_ptx_k(t, range.high - range.low));
}

// The assembler rounds an f64 literal to the instruction's type, in which these are exact.
static wj_ptx literal(wj_ptx_text *t, double number) {
    unsigned long long bits;
    memcpy(&bits, &number, sizeof bits);
    return wj_ptx_format(t, "0d%016llx", bits);
}

static wj_ptx polynomial(wj_ptx_text *t, const wj_polynomial *fit, bool wide, wj_ptx x) {
    wj_ptx sum = literal(t, fit->coefficients[0]);
    for (unsigned i = 1; i < fit->terms; i++)
        sum = WJ_PURE(t, wide ? WJ_PTX_B64 : WJ_PTX_B32, wide ? "fma.rn.f64" : "fma.rn.f32", sum, x,
                      literal(t, fit->coefficients[i]));
    return sum;
}

// Only from an f32 does a NaN give 0 by itself.
static wj_ptx to_integer(wj_ptx_text *t, char sign, bool wide, wj_ptx a) {
    wj_ptx result = WJ_B32(t, wj_ptx_format(t, "cvt.rzi.%c32.f%u", sign, wide ? 64 : 32), a);
    return wide ? WJ_B32(t, "selp.b32", result, "0", WJ_TEST(t, "setp.num.f64", a, a)) : result;
}

static bool is_one(const wj_node *node) {
    return node->op == WJ_OP_CONSTANT &&
           node->imm == (node->dwords == 2 ? UINT64_C(0x3ff) << 52 : 0x3f800000);
}

wj_ptx wj_ptx_float(wj_ptx_emitter *e, const wj_node *node, unsigned half) {
    wj_ptx_text *t = e->t;
    wj_ptx a = wj_ptx_whole(e, node->arg[0], half), b = wj_ptx_whole(e, node->arg[1], half);
    bool wide = wj_ptx_node(e, node->arg[0])->dwords == 2;
    const char *type = wide ? "f64" : "f32", *rounding = roundings[node->imm & 3];
    wj_ptx_type result = node->dwords == 2 ? WJ_PTX_B64 : WJ_PTX_B32;
    if (node->op == WJ_OP_FDIV && is_one(wj_ptx_node(e, node->arg[0])))
        return WJ_PURE(t, result, wj_ptx_format(t, "rcp.%s.%s", rounding, type), b);
    if (opcodes[node->op].name) {
        bool rounds = opcodes[node->op].rounds;
        wj_ptx opcode = wj_ptx_format(t, "%s%s%s.%s", opcodes[node->op].name, rounds ? "." : "",
                                      rounds ? rounding : "",
                                      opcodes[node->op].types ? opcodes[node->op].types : type);
        return WJ_PURE(t, result, opcode, a, b, wj_ptx_whole(e, node->arg[2], half));
    }
    switch (node->op) {
    case WJ_OP_FROUND:
        return WJ_PURE(t, result, wj_ptx_format(t, "cvt.%si.%s.%s", rounding, type, type), a);
    case WJ_OP_FCOMPARE: return compare(t, (unsigned)node->imm, type, a, b);
    case WJ_OP_OUTSIDE: return outside(t, a, wj_range_in(node->imm));
    case WJ_OP_POLYNOMIAL: return polynomial(t, &wj_polynomials[node->imm], wide, a);
    // CUDA 13's assembler takes a selection of 1 or 0 for a truth value, and converts it to 1.0.
    case WJ_OP_F32_FROM_F16: return wj_ptx_widen_half(t, WJ_B32(t, "prmt.b32", a, "0", "0x1010"));
    case WJ_OP_F16_FROM_F32:
        return WJ_B32(t, "cvt.u32.u16", WJ_B16(t, wj_ptx_format(t, "cvt.%s.f16.f32", rounding), a));
    case WJ_OP_I32_FROM_FLOAT: return to_integer(t, 's', wide, a);
    case WJ_OP_U32_FROM_FLOAT: return to_integer(t, 'u', wide, a);
    default: wj_fatal("internal error: no PTX for %s", wj_op_name(node->op));
    }
}
