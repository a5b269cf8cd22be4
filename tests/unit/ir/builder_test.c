#include "blocks.h"

static void widths_and_uniformity_are_inferred(void **state) {
    (void)state;
    for (unsigned lanes = 32; lanes <= 64; lanes += 32) {
        wj_builder *ir = wj_ir_begin(lanes);
        wj_value s = wj_ir_get_scalar(ir, 0, 1), v = wj_ir_get_vector(ir, 0, 1);
        wj_value less = wj_ir_compare(ir, s, WJ_LESS, v);
        const struct {
            wj_value value;
            unsigned dwords;
            bool uniform;
        } cases[] = {
            {wj_ir_binary(ir, WJ_OP_ADD, s, s), 1, true},
            {wj_ir_binary(ir, WJ_OP_ADD, s, v), 1, false},
            {wj_ir_binary(ir, WJ_OP_FADD, s, s), 1, false},
            {wj_ir_binary(ir, WJ_OP_PACK, v, s), 2, false},
            {wj_ir_unary(ir, WJ_OP_F64_FROM_U32, v), 2, false},
            {less, 0, false},
            {wj_ir_select(ir, less, s, wj_ir_u32(ir, 7)), 1, false},
            {wj_ir_unary(ir, WJ_OP_BALLOT, less), lanes / 32, true},
            {wj_ir_binary(ir, WJ_OP_READ_LANE, v, s), 1, true},
        };
        for (size_t i = 0; i < WJ_COUNT(cases); i++) {
            assert_int_equal(wj_ir_dwords(ir, cases[i].value), cases[i].dwords);
            assert_int_equal(wj_ir_is_uniform(ir, cases[i].value), cases[i].uniform);
        }
        wj_block block = finish(ir);
        wj_block_free(&block);
    }
}

static void equal_uniforms_are_shared_but_not_out_of_a_bracket(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_value s = wj_ir_get_scalar(ir, 0, 1), v = wj_ir_get_vector(ir, 0, 1);
    wj_value sum = wj_ir_binary(ir, WJ_OP_ADD, s, s);
    assert_int_equal(wj_ir_binary(ir, WJ_OP_ADD, s, s), sum);
    wj_ir_rare_begin(ir, wj_ir_compare(ir, v, WJ_EQUAL, s));
    wj_value skipped = wj_ir_binary(ir, WJ_OP_MUL, s, s), read = wj_ir_get_scalar(ir, 1, 1);
    wj_ir_rare_end(ir, skipped, v);
    assert_int_not_equal(wj_ir_binary(ir, WJ_OP_MUL, s, s), skipped);
    assert_int_not_equal(wj_ir_get_scalar(ir, 1, 1), read);
    wj_block block = finish(ir);
    wj_block_free(&block);
}

static void scalar_registers_are_forwarded_by_the_dword(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_value pair = wj_ir_get_scalar(ir, 10, 2);
    wj_ir_set_scalar(ir, 0, pair);
    wj_ir_set_scalar(ir, 2, wj_ir_u64(ir, UINT64_C(0x1111111122222222)));
    wj_ir_set_scalar(ir, 4, wj_ir_u32(ir, 0x33333333));
    assert_int_equal(wj_ir_get_scalar(ir, 0, 2), pair);
    uint64_t bits = 0;
    assert_true(wj_ir_is_constant(ir, wj_ir_get_scalar(ir, 3, 2), &bits));
    assert_int_equal(bits, UINT64_C(0x3333333311111111));

    wj_ir_set_scalar(ir, WJ_SREG_M0, wj_ir_u32(ir, 5));
    wj_ir_set_scalar_at(ir, 0, pair, wj_ir_get_scalar(ir, 20, 1));
    assert_int_equal(wj_ir_node(ir, wj_ir_get_scalar(ir, 4, 1))->op, WJ_OP_GET_SCALAR);
    assert_true(wj_ir_is_constant(ir, wj_ir_get_scalar(ir, WJ_SREG_M0, 1), NULL));
    wj_block block = finish(ir);
    wj_block_free(&block);
}

static void packed_values_go_straight_to_their_registers(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_value low = wj_ir_get_vector(ir, 0, 2), high = wj_ir_get_vector(ir, 5, 1);
    wj_ir_set_vector(ir, 8, wj_ir_binary(ir, WJ_OP_PACK, low, high), WJ_NONE);
    wj_block block = finish(ir);
    assert_int_equal(count_of(&block, WJ_OP_PACK), 0);
    assert_int_equal(count_of(&block, WJ_OP_SET_VECTOR), 2);
    const wj_node *last = &block.nodes[block.node_count - 1];
    assert_int_equal(last->imm, 10);
    assert_int_equal(block.nodes[last->arg[0]].imm, 5);
    wj_block_free(&block);
}

static void a_known_branch_becomes_a_jump(void **state) {
    (void)state;
    for (int taken = 0; taken < 2; taken++) {
        wj_builder *ir = wj_ir_begin(64);
        wj_exit exit = {.kind = WJ_EXIT_BRANCH, .value = wj_ir_bool(ir, taken), .target = -40};
        wj_block block = wj_ir_finish(ir, exit, 12);
        assert_int_equal(block.exit.kind, WJ_EXIT_JUMP);
        assert_int_equal(block.exit.target, taken ? -40 : 12);
        wj_block_free(&block);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widths_and_uniformity_are_inferred),
        cmocka_unit_test(equal_uniforms_are_shared_but_not_out_of_a_bracket),
        cmocka_unit_test(scalar_registers_are_forwarded_by_the_dword),
        cmocka_unit_test(packed_values_go_straight_to_their_registers),
        cmocka_unit_test(a_known_branch_becomes_a_jump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
