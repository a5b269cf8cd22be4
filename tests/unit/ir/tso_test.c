#include "ir/passes/tso.h"

#include "blocks.h"
#include "ir/lift.h"

enum { GUESSES = WJ_ACCESS_COHERENT | WJ_ACCESS_STREAMING, NO_STORE = -1 };

static unsigned guesses(wj_access load, int later_store) {
    wj_builder *ir = wj_ir_begin(64);
    wj_value address = wj_ir_get_vector(ir, 0, 1);
    wj_value arguments[WJ_MAX_ARGUMENTS] = {[WJ_ARG_ADDRESS] = address, [WJ_ARG_DATA] = address};
    wj_ir_memory(ir, WJ_OP_STORE, (wj_access){.bytes = 4}, arguments); // An earlier one is no sign.
    wj_ir_memory(ir, WJ_OP_LOAD, load, (wj_value[WJ_MAX_ARGUMENTS]){[WJ_ARG_ADDRESS] = address});
    if (later_store != NO_STORE)
        wj_ir_memory(ir, WJ_OP_STORE, (wj_access){.space = later_store, .bytes = 4}, arguments);
    wj_block block = finish(ir);
    wj_lower_for_tso(&block);
    unsigned found = 0;
    for (unsigned i = 1; i < block.node_count; i++)
        found |= block.nodes[i].op == WJ_OP_LOAD ? block.nodes[i].access.flags & GUESSES : 0;
    wj_block_free(&block);
    return found;
}

static void a_wide_nontemporal_load_polls_unless_output_follows(void **state) {
    (void)state;
    wj_access load = {.scope = WJ_AT_SYSTEM, .is_nontemporal = true, .bytes = 16};
    assert_int_equal(guesses(load, NO_STORE), 0);
    load.is_explicit = true;
    assert_int_equal(guesses(load, NO_STORE), GUESSES);
    assert_int_equal(guesses(load, WJ_SPACE_SCRATCH), GUESSES);
    assert_int_equal(guesses(load, WJ_SPACE_GLOBAL), WJ_ACCESS_STREAMING);
    load.bytes = 8;
    assert_int_equal(guesses(load, WJ_SPACE_GLOBAL), WJ_ACCESS_COHERENT);
}

static void a_wait_leaves_no_more_than_a_nop(void **state) {
    (void)state;
    enum { INSTRUCTIONS = 3 };
    // s_waitcnt 0 or s_nop 0, then v_mov_b32 v0, v1 and s_cbranch_scc1.
    const uint32_t waits[] = {0xbf8c0000, 0x7e000301, 0xbf850001};
    const uint32_t idles[] = {0xbf800000, 0x7e000301, 0xbf850001};
    wj_block block = wj_lift(WJ_GFX90A, 64, 0, waits, INSTRUCTIONS);
    wj_block plain = wj_lift(WJ_GFX90A, 64, 0, idles, INSTRUCTIONS);
    assert_int_equal(count_of(&block, WJ_OP_FENCE), 2);
    for (unsigned i = 1; i < block.node_count; i++)
        assert_int_equal(wj_footprint_of(&block.nodes[i]).writes, 0);
    wj_lower_for_tso(&block);
    assert_int_equal(block.node_count, plain.node_count);
    assert_memory_equal(block.nodes, plain.nodes, plain.node_count * sizeof(wj_node));
    assert_memory_equal(&block.exit, &plain.exit, sizeof plain.exit);
    wj_block_free(&block);
    wj_block_free(&plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_nontemporal_load_polls_unless_output_follows),
        cmocka_unit_test(a_wait_leaves_no_more_than_a_nop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
