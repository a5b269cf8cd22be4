// Integer operations in a strip.
#include "compiler/x86/emitter.h"

static const uint32_t opcodes[WJ_OP_COUNT] = {
    [WJ_OP_ADD] = VPADDD,    [WJ_OP_SUB] = VPSUBD,    [WJ_OP_MUL] = VPMULLD,
    [WJ_OP_AND] = VPAND,     [WJ_OP_OR] = VPOR,       [WJ_OP_XOR] = VPXOR,
    [WJ_OP_SHL] = VPSLLVD,   [WJ_OP_SHR_U] = VPSRLVD, [WJ_OP_SHR_S] = VPSRAVD,
    [WJ_OP_MIN_U] = VPMINUD, [WJ_OP_MIN_S] = VPMINSD, [WJ_OP_MAX_U] = VPMAXUD,
    [WJ_OP_MAX_S] = VPMAXSD,
};

static const uint32_t constant_shifts[WJ_OP_COUNT] = {
    [WJ_OP_SHL] = VPSLLD, [WJ_OP_SHR_U] = VPSRLD, [WJ_OP_SHR_S] = VPSRAD};

static wj_vector invert(wj_quick *q, wj_vector a) {
    return wj_v_k(q, VPXOR, a, UINT32_MAX);
}

wj_vector wj_v_compare(wj_quick *q, wj_vector a, unsigned relations, wj_vector b) {
    unsigned order = relations % WJ_SIGNED;
    if (order == WJ_EQUAL || order == (WJ_LESS | WJ_GREATER)) {
        wj_vector equal = wj_v(q, VPCMPEQD, a, b);
        return order == WJ_EQUAL ? equal : invert(q, equal);
    }
    bool swaps = order == WJ_LESS || order == (WJ_GREATER | WJ_EQUAL), strict = !(order & WJ_EQUAL);
    wj_vector x = swaps ? b : a, y = swaps ? a : b; // Now it asks whether x > y, or the opposite.
    bool is_signed = relations & WJ_SIGNED;
    wj_vector found =
        is_signed ? wj_v(q, VPCMPGTD, x, y) : wj_v(q, VPCMPEQD, wj_v(q, VPMINUD, x, y), x);
    return strict == is_signed ? found : invert(q, found);
}

static wj_vector compare_pairs(wj_quick *q, const wj_dwords a, unsigned relations,
                               const wj_dwords b) {
    wj_vector low = wj_v_compare(q, a[0], relations % WJ_SIGNED, b[0]);
    wj_vector high = wj_v_compare(q, a[1], relations, b[1]);
    return wj_v_select(q, wj_v(q, VPCMPEQD, a[1], b[1]), low, high);
}

// The host multiplies the even dwords, so the odd ones are moved down.
static void multiply_wide(wj_quick *q, uint32_t opcode, wj_vector a, wj_vector b,
                          wj_dwords result) {
    wj_vector even = wj_v(q, opcode, a, b), odd_a = wj_v_shift(q, VPSRLQ, a, 32);
    wj_vector odd = wj_v(q, opcode, odd_a, wj_v_shift(q, VPSRLQ, b, 32));
    result[0] = wj_v_byte(q, VPBLENDD, even, wj_v_shift(q, VPSLLQ, odd, 32), 0xaa);
    result[1] = wj_v_byte(q, VPBLENDD, wj_v_shift(q, VPSRLQ, even, 32), odd, 0xaa);
}

static wj_vector with_carry(wj_quick *q, bool adds, wj_vector a, wj_vector b, wj_vector carry) {
    return wj_v(q, adds ? VPSUBD : VPADDD, wj_v(q, adds ? VPADDD : VPSUBD, a, b), carry);
}

static wj_vector carry_out(wj_quick *q, bool adds, const wj_dwords *s) {
    wj_vector x = adds ? with_carry(q, true, s[0][0], s[1][0], s[2][0]) : s[0][0];
    wj_vector y = adds ? s[0][0] : s[1][0], just = wj_v(q, VPAND, wj_v(q, VPCMPEQD, x, y), s[2][0]);
    return wj_v(q, VPOR, wj_v_compare(q, x, WJ_LESS, y), just);
}

// With its sign taken out and put back, a logical shift is an arithmetic one.
static void shift_pair(wj_quick *q, wj_op op, const wj_dwords a, wj_vector count,
                       wj_dwords result) {
    wj_vector sign = op == WJ_OP_SHR_S ? wj_v_shift(q, VPSRAD, a[1], 31) : 0;
    wj_dwords plain = {a[0], a[1]}, counts = {wj_v_k(q, VPAND, count, 63), wj_v_dwords(q, 0)};
    for (unsigned i = 0; sign && i < 2; i++)
        plain[i] = wj_v(q, VPXOR, a[i], sign);
    wj_zipped x = wj_zip(&q->strip, plain), n = wj_zip(&q->strip, counts);
    for (unsigned i = 0; i < 2; i++)
        x.half[i] = wj_v(q, (op == WJ_OP_SHL ? VPSLLVD : VPSRLVD) | WIDE, x.half[i], n.half[i]);
    wj_unzip(&q->strip, x, result);
    for (unsigned i = 0; sign && i < 2; i++)
        result[i] = wj_v(q, VPXOR, result[i], sign);
}

static void on_pairs(wj_quick *q, wj_op op, const wj_dwords *s, wj_dwords result) {
    if (wj_op_shifts(op)) {
        shift_pair(q, op, s[0], s[1][0], result);
    } else if (op == WJ_OP_MUL || op == WJ_OP_MUL_WIDE_U) {
        multiply_wide(q, VPMULUDQ, s[0][0], s[1][0], result);
        for (unsigned i = 0; op == WJ_OP_MUL && i < 2; i++)
            result[1] = wj_v(q, VPADDD, result[1], wj_v(q, VPMULLD, s[0][i], s[1][!i]));
    } else if (op == WJ_OP_ADD || op == WJ_OP_SUB) {
        result[0] = wj_v(q, opcodes[op], s[0][0], s[1][0]);
        wj_vector carry = op == WJ_OP_ADD ? wj_v_compare(q, result[0], WJ_LESS, s[0][0])
                                          : wj_v_compare(q, s[0][0], WJ_LESS, s[1][0]);
        result[1] = with_carry(q, op == WJ_OP_ADD, s[0][1], s[1][1], carry);
    } else {
        for (unsigned i = 0; i < 2; i++)
            result[i] = op == WJ_OP_SELECT ? wj_v_select(q, s[0][0], s[1][i], s[2][i])
                                           : wj_v(q, opcodes[op], s[0][i], s[1][i]);
    }
}

// A shift by 32 gives 0.
static wj_vector funnel(wj_quick *q, const wj_dwords *s) {
    wj_vector count = wj_v_k(q, VPAND, s[2][0], 31);
    wj_vector high = wj_v(q, VPSLLVD, s[0][0], wj_v(q, VPSUBD, wj_v_dwords(q, 32), count));
    return wj_v(q, VPOR, high, wj_v(q, VPSRLVD, s[1][0], count));
}

// The exponent of the number as a float, once it is sure not to round up. A sign saturates to 0.
static wj_vector leading_zeros(wj_quick *q, wj_vector a) {
    wj_vector number = wj_v(q, VCVTDQ2PS, 0, wj_v(q, VPANDN, wj_v_shift(q, VPSRLD, a, 8), a));
    wj_vector exponent = wj_v_shift(q, VPSRLD, number, 23);
    return wj_v_k(q, VPMINUD, wj_v(q, VPSUBUSW, wj_v_dwords(q, 127 + 31), exponent), 32);
}

// Sixteen bytes, in both halves.
static wj_vector byte_table(wj_quick *q, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return wj_v_numbers(q, (uint32_t[]){a, b, c, d, a, b, c, d});
}

static void look_up_nibbles(wj_quick *q, wj_vector table, wj_vector a, wj_vector found[2]) {
    for (unsigned i = 0; i < 2; i++)
        found[i] =
            wj_v(q, VPSHUFB, table, wj_v_k(q, VPAND, wj_v_shift(q, VPSRLD, a, 4 * i), 0x0f0f0f0f));
}

static wj_vector popcount(wj_quick *q, wj_vector a) {
    wj_vector counts[2];
    look_up_nibbles(q, byte_table(q, 0x02010100, 0x03020201, 0x03020201, 0x04030302), a, counts);
    wj_vector bytes = wj_v(q, VPADDB, counts[0], counts[1]);
    return wj_v_k(q, VPMADDWD, wj_v_k(q, VPMADDUBSW, bytes, 0x01010101), 0x00010001);
}

static wj_vector reverse_bits(wj_quick *q, wj_vector a) {
    wj_vector nibbles[2];
    look_up_nibbles(q, byte_table(q, 0x0c040800, 0x0e060a02, 0x0d050901, 0x0f070b03), a, nibbles);
    wj_vector bytes = wj_v(q, VPOR, wj_v_shift(q, VPSLLD, nibbles[0], 4), nibbles[1]);
    return wj_v(q, VPSHUFB, bytes, byte_table(q, 0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f));
}

static wj_vector blend_bytes(wj_quick *q, wj_vector when, wj_vector a, wj_vector b) {
    return wj_strip_add(&q->strip, (wj_vector_op){VPBLENDVB, .a = b, .b = a, .c = when});
}

static wj_vector select_bytes(wj_quick *q, const wj_dwords *s) {
    wj_vector selector = wj_v_k(q, VPMINUB, s[2][0], 0x0d0d0d0d);
    wj_vector index =
        wj_v(q, VPSHUFB, byte_table(q, 0x03020100, 0x07060504, 0x07050301, 0), selector);
    wj_vector within = wj_v_k(q, VPAND, index, 0x03030303);
    within = wj_v(q, VPOR, within, byte_table(q, 0, 0x04040404, 0x08080808, 0x0c0c0c0c));
    wj_vector high = wj_v(q, VPSHUFB, s[0][0], within), low = wj_v(q, VPSHUFB, s[1][0], within);
    wj_vector byte = blend_bytes(q, wj_v_shift(q, VPSLLD, index, 5), high, low);
    wj_vector sign = wj_v(q, VPCMPGTB, wj_v_dwords(q, 0), byte);
    byte = blend_bytes(q, wj_v_k(q, VPCMPGTB, selector, 0x07070707), sign, byte);
    wj_vector fill = wj_v_k(q, VPCMPEQB, selector, 0x0d0d0d0d);
    return blend_bytes(q, wj_v_k(q, VPCMPGTB, selector, 0x0b0b0b0b), fill, byte);
}

// Bytes are widened to 16 bits, the even ones apart from the odd.
static wj_vector dot_bytes(wj_quick *q, const wj_node *node, const wj_dwords *s) {
    wj_vector even[2], odd[2];
    for (unsigned i = 0; i < 2; i++) {
        uint32_t down = node->imm >> i & 1 ? VPSRAW : VPSRLW;
        odd[i] = wj_v_shift(q, down, s[i][0], 8);
        even[i] = wj_v_shift(q, down, wj_v_shift(q, VPSLLW, s[i][0], 8), 8);
    }
    wj_vector sum = wj_v(q, VPMADDWD, even[0], even[1]);
    return wj_v(q, VPADDD, sum, wj_v(q, VPMADDWD, odd[0], odd[1]));
}

static wj_vector on_dwords(wj_quick *q, const wj_node *node, const wj_dwords *s) {
    wj_op op = node->op;
    wj_vector a = s[0][0], b = s[1][0];
    const wj_node *second = wj_quick_node(q, node->arg[1]);
    wj_dwords product;
    switch (op) {
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S:
        return second->op == WJ_OP_CONSTANT
                   ? wj_v_shift(q, constant_shifts[op], a, second->imm % 32)
                   : wj_v(q, opcodes[op], a, wj_v_k(q, VPAND, b, 31));
    case WJ_OP_COMPARE:
        return second->dwords == 2 ? compare_pairs(q, s[0], (unsigned)node->imm, s[1])
                                   : wj_v_compare(q, a, (unsigned)node->imm, b);
    case WJ_OP_SELECT: return wj_v_select(q, a, b, s[2][0]);
    case WJ_OP_MUL_HIGH_U:
    case WJ_OP_MUL_HIGH_S:
        multiply_wide(q, op == WJ_OP_MUL_HIGH_S ? VPMULDQ : VPMULUDQ, a, b, product);
        return product[1];
    case WJ_OP_FUNNEL: return funnel(q, s);
    case WJ_OP_ADD_CARRY:
    case WJ_OP_SUB_BORROW: return with_carry(q, op == WJ_OP_ADD_CARRY, a, b, s[2][0]);
    case WJ_OP_CARRY_OUT:
    case WJ_OP_BORROW_OUT: return carry_out(q, op == WJ_OP_CARRY_OUT, s);
    case WJ_OP_LEADING_ZEROS: return leading_zeros(q, a);
    case WJ_OP_POPCOUNT: return popcount(q, a);
    case WJ_OP_REVERSE_BITS: return reverse_bits(q, a);
    case WJ_OP_DOT_BYTES: return dot_bytes(q, node, s);
    case WJ_OP_SELECT_BYTES: return select_bytes(q, s);
    default: return wj_v(q, opcodes[op], a, b);
    }
}

void wj_quick_integer(wj_quick *q, const wj_node *node, const wj_dwords *s, wj_dwords result) {
    if (node->dwords == 2)
        on_pairs(q, node->op, s, result);
    else
        result[0] = on_dwords(q, node, s);
}
