#include "compiler/ptx/arithmetic.h"

#include "util/log.h"

// Those that are one instruction. The width follows the name.
static const char *const opcodes[WJ_OP_COUNT] = {
    [WJ_OP_ADD] = "add.u",
    [WJ_OP_SUB] = "sub.u",
    [WJ_OP_MUL] = "mul.lo.u",
    [WJ_OP_SHL] = "shl.b",
    [WJ_OP_SHR_U] = "shr.u",
    [WJ_OP_SHR_S] = "shr.s",
    [WJ_OP_MUL_HIGH_U] = "mul.hi.u",
    [WJ_OP_MUL_HIGH_S] = "mul.hi.s",
    [WJ_OP_MUL_WIDE_U] = "mul.wide.u",
    [WJ_OP_MIN_U] = "min.u",
    [WJ_OP_MIN_S] = "min.s",
    [WJ_OP_MAX_U] = "max.u",
    [WJ_OP_MAX_S] = "max.s",
    [WJ_OP_LEADING_ZEROS] = "clz.b",
    [WJ_OP_POPCOUNT] = "popc.b",
    [WJ_OP_REVERSE_BITS] = "brev.b",
};

static wj_ptx compare(wj_ptx_text *t, unsigned relations, unsigned bits, wj_ptx a, wj_ptx b) {
    static const char *const names[] = {NULL, "lt", "eq", "le", "gt", "ne", "ge", NULL};
    if (!names[relations & 7])
        return relations & 7 ? wj_ptx_yes : wj_ptx_no;
    char type = relations & WJ_SIGNED ? 's' : 'u';
    return WJ_TEST(t, wj_ptx_format(t, "setp.%s.%c%u", names[relations & 7], type, bits), a, b);
}

static wj_ptx one_where(wj_ptx_text *t, wj_ptx predicate) {
    return WJ_B32(t, "selp.u32", "1", "0", predicate);
}

static wj_ptx carry_out(wj_ptx_text *t, wj_ptx a, wj_ptx b, wj_ptx carry) {
    wj_ptx sum = WJ_B32(t, "add.u32", a, b);
    wj_ptx at_top = carry == wj_ptx_no ? carry : WJ_TEST(t, "setp.eq.u32", sum, "0xffffffff");
    return wj_ptx_or(t, WJ_TEST(t, "setp.lt.u32", sum, a), wj_ptx_and(t, at_top, carry));
}

// The assembler joins the halves of a 64-bit sum only if they are written as one.
static wj_ptx add_carry(wj_ptx_emitter *e, const wj_node *node, unsigned half) {
    wj_ptx_text *t = e->t;
    const wj_node *low = wj_ptx_node(e, node->arg[2]);
    wj_ptx high[2], lows[2];
    for (unsigned i = 0; i < 2; i++) {
        high[i] = wj_ptx_whole(e, node->arg[i], half);
        lows[i] = low->op == WJ_OP_CARRY_OUT ? wj_ptx_whole(e, low->arg[i], half) : NULL;
    }
    if (!lows[0] || !lows[1] || wj_ptx_whole(e, low->arg[2], half) != wj_ptx_no)
        return WJ_B32(t, "add.u32", WJ_B32(t, "add.u32", high[0], high[1]),
                      one_where(t, wj_ptx_whole(e, node->arg[2], half)));
    wj_ptx sum = wj_ptx_fresh(t, WJ_PTX_B32);
    wj_ptx_line(t, "add.cc.u32 %s, %s, %s", wj_ptx_fresh(t, WJ_PTX_B32), lows[0], lows[1]);
    wj_ptx_line(t, "addc.u32 %s, %s, %s", sum, high[0], high[1]);
    return sum;
}

static wj_ptx borrow_out(wj_ptx_text *t, wj_ptx a, wj_ptx b, wj_ptx borrow) {
    wj_ptx same = borrow == wj_ptx_no ? borrow : WJ_TEST(t, "setp.eq.u32", a, b);
    return wj_ptx_or(t, WJ_TEST(t, "setp.lt.u32", a, b), wj_ptx_and(t, same, borrow));
}

// prmt takes a nibble for each byte, whose top bit spreads that byte's sign. The selectors are
// usually constants, and the assembler then folds all but that instruction.
static wj_ptx select_bytes(wj_ptx_text *t, wj_ptx high, wj_ptx low, wj_ptx selectors) {
    wj_ptx control = "0", kept = "0", set = "0";
    for (unsigned byte = 0; byte < 4; byte++) {
        wj_ptx selector = WJ_B32(t, "bfe.u32", selectors, wj_ptx_k(t, 8 * byte), "8");
        wj_ptx sign = WJ_B32(t, "mad.lo.u32", WJ_B32(t, "and.b32", selector, "3"), "2", "9");
        wj_ptx nibble =
            WJ_B32(t, "selp.u32", selector, sign, WJ_TEST(t, "setp.lt.u32", selector, "8"));
        wj_ptx bits = wj_ptx_k(t, 0xffU << 8 * byte);
        control = WJ_B32(t, "mad.lo.u32", nibble, wj_ptx_k(t, 1U << 4 * byte), control);
        kept = WJ_B32(t, "or.b32", kept,
                      WJ_B32(t, "selp.u32", bits, "0", WJ_TEST(t, "setp.lt.u32", selector, "12")));
        set = WJ_B32(t, "or.b32", set,
                     WJ_B32(t, "selp.u32", bits, "0", WJ_TEST(t, "setp.gt.u32", selector, "12")));
    }
    wj_ptx chosen = WJ_B32(t, "prmt.b32", low, high, control);
    return WJ_B32(t, "or.b32", WJ_B32(t, "and.b32", chosen, kept), set);
}

static wj_ptx choose(wj_ptx_text *t, unsigned dwords, wj_ptx when, wj_ptx a, wj_ptx b) {
    if (!dwords)
        return wj_ptx_or(t, wj_ptx_and(t, when, a), wj_ptx_and(t, wj_ptx_not(t, when), b));
    return dwords == 1 ? WJ_B32(t, "selp.b32", a, b, when) : WJ_B64(t, "selp.b64", a, b, when);
}

wj_ptx wj_ptx_integer(wj_ptx_emitter *e, const wj_node *node, unsigned half) {
    wj_ptx_text *t = e->t;
    wj_ptx a = wj_ptx_whole(e, node->arg[0], half), b = wj_ptx_whole(e, node->arg[1], half);
    wj_ptx c = wj_ptx_whole(e, node->arg[2], half);
    unsigned bits = 32U * wj_ptx_node(e, node->arg[0])->dwords;
    if (wj_op_shifts(node->op))
        b = WJ_B32(t, "and.b32", b, wj_ptx_k(t, bits - 1));
    if (opcodes[node->op])
        return WJ_PURE(t, node->dwords == 2 ? WJ_PTX_B64 : WJ_PTX_B32,
                       wj_ptx_format(t, "%s%u", opcodes[node->op], bits), a, b);
    switch (node->op) {
    case WJ_OP_COMPARE: return compare(t, (unsigned)node->imm, bits, a, b);
    case WJ_OP_SELECT: return choose(t, node->dwords, a, b, c);
    case WJ_OP_FUNNEL: return WJ_B32(t, "shf.r.wrap.b32", b, a, c);
    case WJ_OP_ADD_CARRY: return add_carry(e, node, half);
    case WJ_OP_SUB_BORROW: return WJ_B32(t, "sub.u32", WJ_B32(t, "sub.u32", a, b), one_where(t, c));
    case WJ_OP_CARRY_OUT: return carry_out(t, a, b, c);
    case WJ_OP_BORROW_OUT: return borrow_out(t, a, b, c);
    case WJ_OP_SELECT_BYTES: return select_bytes(t, a, b, c);
    case WJ_OP_DOT_BYTES:
        return WJ_B32(t,
                      wj_ptx_format(t, "dp4a.%c32.%c32", "us"[node->imm & 1], "us"[node->imm >> 1]),
                      a, b, "0");
    default: wj_fatal("internal error: no PTX for %s", wj_op_name(node->op));
    }
}
