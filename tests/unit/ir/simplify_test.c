#include "blocks.h"

enum { INPUTS = 3, STEPS = 60, ROUNDS = 3000, MAX_NODES = 1024 };

static uint64_t cut(uint64_t bits, unsigned dwords) {
    return dwords == 0 ? bits & 1 : dwords == 1 ? (uint32_t)bits : bits;
}

// The operations in plain C, apart from the evaluator that folds constants. Conditions are 0 or 1.
static uint64_t answer(const wj_node *node, unsigned dwords, const uint64_t *x) {
    unsigned count = x[1] % (dwords == 2 ? 64 : 32);
    int64_t a = dwords == 2 ? (int64_t)x[0] : (int32_t)x[0];
    int64_t b = dwords == 2 ? (int64_t)x[1] : (int32_t)x[1];
    bool less = node->imm & WJ_SIGNED ? a < b : x[0] < x[1];
    switch (node->op) {
    case WJ_OP_ADD: return x[0] + x[1];
    case WJ_OP_SUB: return x[0] - x[1];
    case WJ_OP_MUL: return x[0] * x[1];
    case WJ_OP_AND: return x[0] & x[1];
    case WJ_OP_OR: return x[0] | x[1];
    case WJ_OP_XOR: return x[0] ^ x[1];
    case WJ_OP_SHL: return x[0] << count;
    case WJ_OP_SHR_U: return x[0] >> count;
    case WJ_OP_SHR_S: return (uint64_t)(a >> count);
    case WJ_OP_ADD_CARRY: return x[0] + x[1] + x[2];
    case WJ_OP_SUB_BORROW: return x[0] - x[1] - x[2];
    case WJ_OP_CARRY_OUT: return x[0] + x[1] + x[2] > UINT32_MAX;
    case WJ_OP_BORROW_OUT: return x[1] + x[2] > x[0];
    case WJ_OP_COMPARE: return !!(node->imm & (less ? WJ_LESS : a == b ? WJ_EQUAL : WJ_GREATER));
    case WJ_OP_SELECT: return x[0] ? x[1] : x[2];
    case WJ_OP_PACK: return x[1] << 32 | x[0];
    case WJ_OP_PART: return x[0] >> 32 * node->imm;
    default: fail_msg("no answer for %s", wj_op_name(node->op)); return 0;
    }
}

typedef struct {
    wj_builder *ir;
    uint64_t seed;
    uint32_t registers[INPUTS];
    uint64_t values[MAX_NODES]; // Of the nodes below `evaluated`.
    unsigned evaluated;
    wj_value made[3][STEPS + INPUTS]; // By width.
    unsigned made_count[3];
} trial;

static uint64_t apply(const trial *t, const wj_node *node) {
    const uint64_t x[] = {t->values[node->arg[0]], t->values[node->arg[1]],
                          t->values[node->arg[2]]};
    if (node->op == WJ_OP_GET_SCALAR)
        return t->registers[node->imm];
    if (node->op == WJ_OP_CONSTANT)
        return cut(node->imm, node->dwords);
    return cut(answer(node, wj_ir_dwords(t->ir, node->arg[0]), x), node->dwords);
}

static void evaluate_new_nodes(trial *t) {
    assert_in_range(wj_ir_node_count(t->ir), 1, MAX_NODES);
    for (; t->evaluated < wj_ir_node_count(t->ir); t->evaluated++)
        t->values[t->evaluated] = apply(t, wj_ir_node(t->ir, (wj_value)t->evaluated));
}

static wj_value pick(trial *t, unsigned dwords) {
    static const uint64_t edges[] = {0, 0, 1, 16, 31, 32, 64, 0xffff, UINT32_MAX, UINT64_MAX};
    unsigned count = t->made_count[dwords];
    if (!count || next_random(&t->seed) % 3 == 0)
        return wj_ir_constant(t->ir, dwords, edges[next_random(&t->seed) % WJ_COUNT(edges)]);
    return t->made[dwords][count - 1 - next_random(&t->seed) % WJ_MIN(count, 5U)];
}

static wj_node random_operation(trial *t) {
    enum { NO = 3 };
    uint8_t w = 1 + next_random(&t->seed) % 2, any = next_random(&t->seed) % 3;
    // An operation, and the widths of its result and arguments.
    const uint8_t shapes[][5] = {
        {WJ_OP_ADD, w, w, w, NO},         {WJ_OP_SUB, w, w, w, NO},
        {WJ_OP_MUL, w, w, w, NO},         {WJ_OP_AND, any, any, any, NO},
        {WJ_OP_OR, any, any, any, NO},    {WJ_OP_XOR, any, any, any, NO},
        {WJ_OP_SHL, w, w, 1, NO},         {WJ_OP_SHR_U, w, w, 1, NO},
        {WJ_OP_SHR_S, w, w, 1, NO},       {WJ_OP_ADD_CARRY, 1, 1, 1, 0},
        {WJ_OP_SUB_BORROW, 1, 1, 1, 0},   {WJ_OP_CARRY_OUT, 0, 1, 1, 0},
        {WJ_OP_BORROW_OUT, 0, 1, 1, 0},   {WJ_OP_COMPARE, 0, w, w, NO},
        {WJ_OP_SELECT, any, 0, any, any}, {WJ_OP_PACK, 2, 1, 1, NO},
        {WJ_OP_PART, 1, 2, NO, NO},
    };
    const uint8_t *shape = shapes[next_random(&t->seed) % WJ_COUNT(shapes)];
    wj_node node = {.op = shape[0], .dwords = shape[1]};
    for (unsigned i = 0; i < 3; i++)
        node.arg[i] = shape[2 + i] == NO ? WJ_NONE : pick(t, shape[2 + i]);
    if (node.op == WJ_OP_COMPARE || node.op == WJ_OP_PART)
        node.imm = next_random(&t->seed) % (node.op == WJ_OP_PART ? 2 : 16);
    return node;
}

static void simplifying_changes_no_value(void **state) {
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        trial t = {.ir = wj_ir_begin(64), .seed = round};
        for (unsigned i = 0; i < INPUTS; i++) {
            t.registers[i] = next_random(&t.seed);
            t.made[1][t.made_count[1]++] = wj_ir_get_scalar(t.ir, i, 1);
        }
        for (unsigned step = 0; step < STEPS; step++) {
            wj_node n = random_operation(&t);
            wj_value got = n.op == WJ_OP_PART
                               ? wj_ir_part(t.ir, n.arg[0], (unsigned)n.imm, 1)
                               : wj_ir_op(t.ir, n.op, n.arg[0], n.arg[1], n.arg[2], n.imm);
            evaluate_new_nodes(&t);
            assert_int_equal(wj_ir_dwords(t.ir, got), n.dwords);
            assert_int_equal(t.values[got], apply(&t, &n));
            t.made[n.dwords][t.made_count[n.dwords]++] = got;
        }
        wj_block block = finish(t.ir);
        wj_block_free(&block);
    }
}

static void identities_make_no_node(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_value v = wj_ir_get_vector(ir, 0, 1), pair = wj_ir_get_vector(ir, 2, 2);
    wj_value mask = wj_ir_get_scalar(ir, 0, 2), zero = wj_ir_u32(ir, 0);
    wj_value low = wj_ir_part(ir, pair, 0, 1), high = wj_ir_part(ir, pair, 1, 1);
    wj_value less = wj_ir_compare(ir, v, WJ_LESS, low);
    wj_value flag = wj_ir_select(ir, less, wj_ir_u32(ir, 1), zero);
    assert_int_equal(wj_ir_binary(ir, WJ_OP_ADD, zero, v), v);
    assert_int_equal(wj_ir_binary(ir, WJ_OP_AND, v, wj_ir_u32(ir, UINT32_MAX)), v);
    assert_int_equal(wj_ir_binary(ir, WJ_OP_SHL, v, wj_ir_u32(ir, 32)), v);
    assert_int_equal(wj_ir_binary(ir, WJ_OP_PACK, low, high), pair);
    assert_int_equal(wj_ir_part(ir, wj_ir_binary(ir, WJ_OP_PACK, low, v), 1, 1), v);
    assert_int_equal(wj_ir_compare(ir, flag, WJ_LESS | WJ_GREATER, zero), less);
    assert_int_equal(wj_ir_unary(ir, WJ_OP_BALLOT, wj_ir_unary(ir, WJ_OP_LANE_BIT, mask)), mask);
    assert_int_equal(wj_ir_unary(ir, WJ_OP_LANE_BIT, wj_ir_unary(ir, WJ_OP_BALLOT, less)), less);
    wj_block block = finish(ir);
    wj_block_free(&block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simplifying_changes_no_value),
        cmocka_unit_test(identities_make_no_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
