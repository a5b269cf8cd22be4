// Integer operations, on scalars and on vectors alike.
#include "compiler/llvm/emitter.h"

static const LLVMOpcode opcodes[WJ_OP_COUNT] = {
    [WJ_OP_ADD] = LLVMAdd, [WJ_OP_SUB] = LLVMSub,    [WJ_OP_MUL] = LLVMMul,
    [WJ_OP_AND] = LLVMAnd, [WJ_OP_OR] = LLVMOr,      [WJ_OP_XOR] = LLVMXor,
    [WJ_OP_SHL] = LLVMShl, [WJ_OP_SHR_U] = LLVMLShr, [WJ_OP_SHR_S] = LLVMAShr,
};

static const struct {
    const char *name;
    unsigned arguments;
} intrinsics[WJ_OP_COUNT] = {
    [WJ_OP_MIN_U] = {"llvm.umin", 2},     [WJ_OP_MIN_S] = {"llvm.smin", 2},
    [WJ_OP_MAX_U] = {"llvm.umax", 2},     [WJ_OP_MAX_S] = {"llvm.smax", 2},
    [WJ_OP_POPCOUNT] = {"llvm.ctpop", 1}, [WJ_OP_REVERSE_BITS] = {"llvm.bitreverse", 1},
    [WJ_OP_FUNNEL] = {"llvm.fshr", 3},
};

static wj_llvm compare(wj_emitter *e, wj_llvm a, uint64_t relations, wj_llvm b) {
    static const LLVMIntPredicate predicates[][2] = {
        [WJ_LESS] = {LLVMIntULT, LLVMIntSLT},
        [WJ_EQUAL] = {LLVMIntEQ, LLVMIntEQ},
        [WJ_GREATER] = {LLVMIntUGT, LLVMIntSGT},
        [WJ_LESS | WJ_EQUAL] = {LLVMIntULE, LLVMIntSLE},
        [WJ_GREATER | WJ_EQUAL] = {LLVMIntUGE, LLVMIntSGE},
        [WJ_LESS | WJ_GREATER] = {LLVMIntNE, LLVMIntNE},
    };
    return wj_test(e, a, predicates[relations % WJ_SIGNED][relations / WJ_SIGNED], b);
}

static wj_llvm shift(wj_emitter *e, wj_op op, wj_llvm a, wj_llvm count, bool wide) {
    count = wj_binary_k(e, LLVMAnd, count, wide ? 63 : 31);
    return wj_binary(e, opcodes[op], a, wj_resize(e, count, wide ? e->i64 : e->i32, false));
}

// Hosts multiply the even dwords of two vectors, so the odd ones are moved down.
static void multiply_vectors(wj_emitter *e, wj_llvm a, wj_llvm b, bool is_signed,
                             wj_llvm result[2]) {
    wj_llvm products[2];
    for (unsigned odd = 0; odd < 2; odd++) {
        wj_llvm factors[2] = {wj_recast(e, a, e->i64), wj_recast(e, b, e->i64)};
        for (unsigned i = 0; i < 2; i++)
            factors[i] = wj_binary_k(e, is_signed ? LLVMAShr : LLVMLShr,
                                     wj_binary_k(e, LLVMShl, factors[i], odd ? 0 : 32), 32);
        products[odd] = wj_recast(e, wj_binary(e, LLVMMul, factors[0], factors[1]), e->i32);
    }
    unsigned width = wj_count_of(a);
    uint32_t indexes[WJ_MAX_LANES];
    for (unsigned high = 0; high < 2; high++) {
        for (unsigned i = 0; i < width; i++)
            indexes[i] = i / 2 * 2 + high + i % 2 * width;
        result[high] = wj_shuffle(e, products[0], products[1], indexes, width);
    }
}

static wj_llvm multiply_wide(wj_emitter *e, wj_llvm a, wj_llvm b, bool is_signed) {
    a = wj_resize(e, a, e->i64, is_signed);
    return wj_binary(e, LLVMMul, a, wj_resize(e, b, e->i64, is_signed));
}

static wj_llvm multiply_high(wj_emitter *e, wj_llvm a, wj_llvm b, bool is_signed) {
    wj_llvm halves[2];
    if (wj_count_of(a) == 1)
        return wj_resize(e, wj_binary_k(e, LLVMLShr, multiply_wide(e, a, b, is_signed), 32), e->i32,
                         false);
    multiply_vectors(e, a, b, is_signed, halves);
    return halves[1];
}

static wj_llvm with_carry(wj_emitter *e, LLVMOpcode op, wj_llvm a, wj_llvm b, wj_llvm carry) {
    return wj_binary(e, op, wj_binary(e, op, a, b), wj_resize(e, carry, e->i32, false));
}

static wj_llvm carry_out(wj_emitter *e, LLVMOpcode op, const wj_llvm *s) {
    wj_llvm result = with_carry(e, op, s[0], s[1], s[2]);
    wj_llvm wraps =
        op == LLVMAdd ? wj_test(e, result, LLVMIntULT, s[0]) : wj_test(e, s[0], LLVMIntULT, s[1]);
    if (LLVMIsConstant(s[2]) && LLVMIsNull(s[2]))
        return wraps;
    wj_llvm just = wj_test(e, s[0], LLVMIntEQ, op == LLVMAdd ? result : s[1]);
    return wj_binary(e, LLVMOr, wraps, wj_binary(e, LLVMAnd, just, s[2]));
}

static wj_llvm select_any_bytes(wj_emitter *e, wj_llvm high, wj_llvm low, wj_llvm selectors) {
    wj_llvm result = wj_k(low, 0);
    for (unsigned first = 0; first < 32; first += 8) {
        wj_llvm selector =
            wj_binary_k(e, LLVMAnd, wj_binary_k(e, LLVMLShr, selectors, first), 0xff);
        wj_llvm is_sign = wj_test(e, selector, LLVMIntUGT, wj_k(low, 7));
        wj_llvm odd = wj_binary_k(e, LLVMOr, wj_binary_k(e, LLVMShl, selector, 1), 1);
        wj_llvm index = wj_choose(e, is_sign, odd, selector);
        wj_llvm is_low = wj_test(e, wj_binary_k(e, LLVMAnd, index, 4), LLVMIntEQ, wj_k(low, 0));
        wj_llvm byte = wj_binary(e, LLVMLShr, wj_choose(e, is_low, low, high),
                                 wj_binary_k(e, LLVMShl, wj_binary_k(e, LLVMAnd, index, 3), 3));
        byte = wj_choose(e, is_sign,
                         wj_binary_k(e, LLVMAShr, wj_binary_k(e, LLVMShl, byte, 24), 31), byte);
        wj_llvm fill = wj_resize(e, wj_test(e, selector, LLVMIntUGT, wj_k(low, 12)), e->i32, true);
        byte = wj_choose(e, wj_test(e, selector, LLVMIntUGT, wj_k(low, 11)), fill, byte);
        result = wj_binary(
            e, LLVMOr, wj_binary_k(e, LLVMShl, wj_binary_k(e, LLVMAnd, byte, 0xff), first), result);
    }
    return result;
}

static wj_llvm select_bytes(wj_emitter *e, const wj_node *node, const wj_llvm *s) {
    const wj_node *selectors = wj_node_at(e, node->arg[2]);
    unsigned bytes = 4 * wj_count_of(s[0]);
    if (selectors->op != WJ_OP_CONSTANT || selectors->imm & 0xf8f8f8f8 || node->uniform)
        return select_any_bytes(e, s[0], s[1], s[2]);
    uint32_t indexes[4 * WJ_MAX_LANES];
    for (unsigned i = 0; i < bytes; i++) {
        unsigned selector = wj_field(selectors->imm, i % 4 * 8, 3);
        indexes[i] = i / 4 * 4 + selector % 4 + selector / 4 * bytes;
    }
    wj_llvm low = wj_recast(e, s[1], e->i8), high = wj_recast(e, s[0], e->i8);
    return wj_recast(e, wj_shuffle(e, low, high, indexes, bytes), e->i32);
}

// The even or the odd bytes, widened to 16 bits.
static wj_llvm widen_bytes(wj_emitter *e, wj_llvm a, bool odd, bool is_signed) {
    a = wj_binary_k(e, LLVMShl, wj_recast(e, a, LLVMInt16TypeInContext(e->context)), odd ? 0 : 8);
    return wj_binary_k(e, is_signed ? LLVMAShr : LLVMLShr, a, 8);
}

static wj_llvm mixed_dot(wj_emitter *e, wj_llvm unsigned_bytes, wj_llvm signed_bytes) {
    return wj_assembly(e, "vpdpbusd $2, $1, $0", "=v,v,v,0", LLVMTypeOf(signed_bytes),
                       (wj_llvm[]){unsigned_bytes, signed_bytes, wj_k(signed_bytes, 0)}, 3);
}

// VNNI wants one factor of each kind. Inverting the top bit of a byte makes it the other kind, and
// moves it by what 0x80 is worth in that kind.
static wj_llvm dot_with_vnni(wj_emitter *e, const wj_node *node, const wj_llvm *s) {
    bool is_signed[] = {node->imm & 1, node->imm >> 1};
    if (is_signed[0] != is_signed[1])
        return mixed_dot(e, s[is_signed[0]], s[is_signed[1]]);
    wj_llvm tops = wj_k(s[0], 0x80808080), moved = wj_binary(e, LLVMXor, s[0], tops);
    wj_llvm excess = is_signed[1] ? mixed_dot(e, tops, s[1]) : mixed_dot(e, s[1], tops);
    return wj_binary(e, LLVMSub,
                     is_signed[1] ? mixed_dot(e, moved, s[1]) : mixed_dot(e, s[1], moved), excess);
}

// A scalar goes through the narrowest vector.
static wj_llvm dot_bytes(wj_emitter *e, const wj_node *node, const wj_llvm *s) {
    unsigned count = wj_count_of(s[0]);
    if (e->host.has_vnni && count > 1)
        return dot_with_vnni(e, node, s);
    const char *name = count == 16  ? "llvm.x86.avx512.pmaddw.d.512"
                       : count == 8 ? "llvm.x86.avx2.pmadd.wd"
                                    : "llvm.x86.sse2.pmadd.wd";
    wj_llvm sums[2], factors[2];
    for (unsigned odd = 0; odd < 2; odd++) {
        for (unsigned i = 0; i < 2; i++)
            factors[i] =
                widen_bytes(e, count == 1 ? wj_splat(e, s[i], 4) : s[i], odd, node->imm >> i & 1);
        sums[odd] = wj_intrinsic(e, name, factors, 2);
    }
    wj_llvm sum = wj_binary(e, LLVMAdd, sums[0], sums[1]);
    return count == 1 ? LLVMBuildExtractElement(e->builder, sum, wj_i64(e, 0), "") : sum;
}

wj_llvm wj_integer(wj_emitter *e, const wj_node *node, const wj_llvm *arguments) {
    wj_llvm s[3] = {arguments[0], arguments[1], arguments[2]};
    switch (node->op) {
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S: return shift(e, node->op, s[0], s[1], node->dwords == 2);
    case WJ_OP_COMPARE: return compare(e, s[0], node->imm, s[1]);
    case WJ_OP_SELECT: return wj_choose(e, s[0], s[1], s[2]);
    case WJ_OP_MUL_HIGH_U: return multiply_high(e, s[0], s[1], false);
    case WJ_OP_MUL_HIGH_S: return multiply_high(e, s[0], s[1], true);
    case WJ_OP_MUL_WIDE_U: return multiply_wide(e, s[0], s[1], false);
    case WJ_OP_ADD_CARRY: return with_carry(e, LLVMAdd, s[0], s[1], s[2]);
    case WJ_OP_SUB_BORROW: return with_carry(e, LLVMSub, s[0], s[1], s[2]);
    case WJ_OP_CARRY_OUT: return carry_out(e, LLVMAdd, s);
    case WJ_OP_BORROW_OUT: return carry_out(e, LLVMSub, s);
    case WJ_OP_DOT_BYTES: return dot_bytes(e, node, s);
    case WJ_OP_SELECT_BYTES: return select_bytes(e, node, s);
    case WJ_OP_LEADING_ZEROS:
        return wj_intrinsic(e, "llvm.ctlz", (wj_llvm[]){s[0], LLVMConstNull(e->i1)}, 2);
    default:
        if (opcodes[node->op])
            return wj_binary(e, opcodes[node->op], s[0], s[1]);
        return wj_intrinsic(e, intrinsics[node->op].name, s, intrinsics[node->op].arguments);
    }
}

static void shift_halves(wj_emitter *e, wj_op op, const wj_llvm a[2], unsigned count,
                         wj_llvm result[2]) {
    unsigned outer = op != WJ_OP_SHL; // The dword that bits leave.
    wj_llvm moved = wj_binary_k(e, opcodes[op], a[outer], count % 32);
    wj_llvm fill = op == WJ_OP_SHR_S ? wj_binary_k(e, LLVMAShr, a[1], 31) : wj_k(moved, 0);
    result[outer] = count < 32 ? moved : fill;
    result[!outer] = count >= 32 ? moved
                                 : wj_intrinsic(e, op == WJ_OP_SHL ? "llvm.fshl" : "llvm.fshr",
                                                (wj_llvm[]){a[1], a[0], wj_k(moved, count)}, 3);
}

static void add_halves(wj_emitter *e, LLVMOpcode op, const wj_llvm a[2], const wj_llvm b[2],
                       wj_llvm result[2]) {
    wj_llvm none = LLVMConstNull(wj_shaped(a[0], e->i1));
    result[0] = wj_binary(e, op, a[0], b[0]);
    result[1] = with_carry(e, op, a[1], b[1], carry_out(e, op, (wj_llvm[]){a[0], b[0], none}));
}

static void multiply_halves(wj_emitter *e, const wj_llvm a[2], const wj_llvm b[2],
                            wj_llvm result[2]) {
    multiply_vectors(e, a[0], b[0], false, result);
    result[1] = wj_binary(e, LLVMAdd, result[1], wj_binary(e, LLVMMul, a[0], b[1]));
    result[1] = wj_binary(e, LLVMAdd, result[1], wj_binary(e, LLVMMul, b[0], a[1]));
}

static wj_llvm compare_halves(wj_emitter *e, const wj_llvm a[2], uint64_t relations,
                              const wj_llvm b[2]) {
    return wj_choose(e, wj_test(e, a[1], LLVMIntEQ, b[1]),
                     compare(e, a[0], relations % WJ_SIGNED, b[0]),
                     compare(e, a[1], relations, b[1]));
}

static bool suits_halves(wj_emitter *e, const wj_node *node) {
    const wj_node *second = wj_node_at(e, node->arg[1]);
    if (node->op == WJ_OP_MUL_WIDE_U)
        return true;
    bool shifts = wj_op_shifts(node->op);
    if (shifts ? node->dwords != 2 || second->op != WJ_OP_CONSTANT : second->dwords != 2)
        return false;
    for (unsigned i = 0; i < 3; i++)
        if (wj_node_at(e, node->arg[i])->dwords == 2 &&
            wj_is_wide_already(e, (wj_piece){node->arg[i], 0}))
            return false;
    return true;
}

bool wj_integer_on_halves(wj_emitter *e, const wj_node *node, unsigned part, wj_llvm result[2]) {
    if (!suits_halves(e, node))
        return false;
    wj_llvm s[3][2] = {0};
    for (unsigned i = 0; i < 3; i++)
        for (unsigned half = 0; half < wj_node_at(e, node->arg[i])->dwords; half++)
            s[i][half] = wj_narrow(e, (wj_piece){node->arg[i], half}, part);
    switch (node->op) {
    case WJ_OP_MUL_WIDE_U: multiply_vectors(e, s[0][0], s[1][0], false, result); break;
    case WJ_OP_MUL: multiply_halves(e, s[0], s[1], result); break;
    case WJ_OP_ADD:
    case WJ_OP_SUB: add_halves(e, opcodes[node->op], s[0], s[1], result); break;
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S:
        shift_halves(e, node->op, s[0], wj_node_at(e, node->arg[1])->imm % 64, result);
        break;
    case WJ_OP_COMPARE: result[0] = compare_halves(e, s[0], node->imm, s[1]); break;
    default:
        for (unsigned half = 0; half < 2; half++)
            result[half] =
                node->op == WJ_OP_SELECT
                    ? wj_choose(e, wj_condition_in(e, node->arg[0], part), s[1][half], s[2][half])
                    : wj_binary(e, opcodes[node->op], s[0][half], s[1][half]);
    }
    return true;
}
