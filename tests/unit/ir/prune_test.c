#include "ir/prune.h"

#include "blocks.h"

static unsigned pruned_count(wj_builder *ir, wj_op op) {
    wj_block block = finish(ir);
    unsigned count = count_of(&block, op);
    wj_block_free(&block);
    return count;
}

static void unused_values_go_but_accesses_stay(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_value arguments[WJ_MAX_ARGUMENTS] = {[WJ_ARG_ADDRESS] = wj_ir_get_vector(ir, 0, 2)};
    wj_value loaded =
        wj_ir_memory(ir, WJ_OP_LOAD, (wj_access){.space = WJ_SPACE_GLOBAL, .bytes = 4}, arguments);
    wj_ir_binary(ir, WJ_OP_MUL, loaded, wj_ir_get_vector(ir, 2, 1));
    wj_block block = finish(ir);
    assert_int_equal(count_of(&block, WJ_OP_LOAD), 1);
    assert_int_equal(count_of(&block, WJ_OP_GET_VECTOR), 1);
    assert_int_equal(count_of(&block, WJ_OP_MUL), 0);
    wj_block_free(&block);
}

static void a_scalar_write_goes_when_all_of_it_is_overwritten(void **state) {
    (void)state;
    for (unsigned overwritten = 1; overwritten <= 2; overwritten++) {
        wj_builder *ir = wj_ir_begin(64);
        wj_ir_set_scalar(ir, 0, wj_ir_pc(ir, 0));
        wj_ir_set_scalar(ir, 0, wj_ir_constant(ir, overwritten, 1));
        assert_int_equal(pruned_count(ir, WJ_OP_PC), overwritten == 1);
    }
}

static void indexed_accesses_keep_earlier_writes(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        wj_builder *ir = wj_ir_begin(64);
        wj_value index = wj_ir_get_scalar(ir, WJ_SREG_M0, 1);
        wj_ir_set_scalar(ir, 4, wj_ir_pc(ir, 0));
        if (!reads)
            wj_ir_set_scalar_at(ir, 0, index, index);
        wj_value seen = reads ? wj_ir_get_scalar_at(ir, 0, 1, index) : wj_ir_get_scalar(ir, 5, 1);
        wj_ir_set_scalar(ir, 9, seen);
        wj_ir_set_scalar(ir, 4, wj_ir_u64(ir, 1));
        assert_int_equal(pruned_count(ir, WJ_OP_PC), 1);
    }
}

static void dead_registers_go_and_the_exit_keeps_its_value(void **state) {
    (void)state;
    wj_builder *ir = wj_ir_begin(64);
    wj_ir_set_scalar(ir, 0, wj_ir_pc(ir, 0));
    wj_ir_set_scalar(ir, 2, wj_ir_pc(ir, 4));
    wj_exit exit = {.kind = WJ_EXIT_INDIRECT, .value = wj_ir_pc(ir, 8)};
    wj_block block = wj_ir_finish(ir, exit, 4);
    assert_int_equal(count_of(&block, WJ_OP_SET_SCALAR), 2);
    wj_prune(&block, &(wj_registers){{1 << 3}});
    assert_int_equal(block.node_count, 4);
    assert_int_equal(block.nodes[2].imm, 2);
    assert_int_equal(block.nodes[block.nodes[2].arg[0]].imm, 4);
    assert_int_equal(block.nodes[block.exit.value].imm, 8);
    wj_block_free(&block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unused_values_go_but_accesses_stay),
        cmocka_unit_test(a_scalar_write_goes_when_all_of_it_is_overwritten),
        cmocka_unit_test(indexed_accesses_keep_earlier_writes),
        cmocka_unit_test(dead_registers_go_and_the_exit_keeps_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
