#include "ir/lift.h"

#include "blocks.h"
#include "isa/isa.h"

enum { DEFAULT_MODE = 0x3f0, INDEXED_MODE = 1 << 27, RANDOM_BLOCKS = 400000 };
static const uint32_t end_program = 0xbf810000;

// Those that cost an engine work.
static unsigned operations_in(const wj_block *block) {
    unsigned count = 0;
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_op op = block->nodes[i].op;
        count += wj_op_kind_of(op) == WJ_KIND_INTEGER && op != WJ_OP_PART;
    }
    return count;
}

static void common_instructions_take_few_operations(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint32_t words[2];
        unsigned operations;
    } cases[] = {
        {"s_mov_b32 s0, s1", {0xbe800001}, 0},
        {"s_add_u32 s0, s1, s2", {0x80000201}, 3},
        {"s_and_saveexec_b64 s[0:1], vcc", {0xbe80206a}, 3},
        {"s_bfe_u32 s0, s1, 0x80008", {0x9280ff01, 0x00080008}, 4},
        {"v_mov_b32 v0, v1", {0x7e000301}, 0},
        {"v_add_u32 v0, v1, v2", {0x68000501}, 1},
        {"v_addc_co_u32 v0, vcc, v1, v2, vcc", {0x38000501}, 3},
        {"v_cmp_lt_i32 vcc, v0, v1", {0x7d820300}, 2},
        {"v_cndmask_b32 v0, v1, v2, vcc", {0x00000501}, 1},
        {"v_lshlrev_b64 v[0:1], 2, v[2:3]", {0xd28f0000, 0x00020482}, 1},
        {"v_lshl_add_u32 v0, v1, 2, v3", {0xd1fd0000, 0x040d0501}, 2},
        {"v_bfe_u32 v0, v1, 8, 4", {0xd1c80000, 0x02111101}, 2},
        {"v_add_u16 v0, v1, v2", {0x4c000501}, 2},
        {"v_mbcnt_lo_u32_b32 v0, -1, 0", {0xd28c0000, 0x000100c1}, 0},
        {"v_mad_u64_u32 v[0:1], vcc, v2, v3, v[4:5]", {0xd1e86a00, 0x04120702}, 6},
        {"v_alignbit_b32 v0, v1, v2, 7", {0xd1ce0000, 0x021e0501}, 3},
        {"v_mul_u32_u24 v0, 12, v1", {0x1000028c}, 2},
    };
    for (size_t i = 0; i < WJ_COUNT(cases); i++) {
        const uint32_t *given = cases[i].words;
        const uint32_t words[] = {given[0], given[1] ? given[1] : end_program, end_program};
        wj_block block = wj_lift(WJ_GFX90A, 64, DEFAULT_MODE, words, WJ_COUNT(words));
        assert_int_equal(block.exit.kind, WJ_EXIT_END);
        if (operations_in(&block) > cases[i].operations) {
            wj_block_print(&block, stderr);
            fail_msg("%s takes %u operations", cases[i].text, operations_in(&block));
        }
        wj_block_free(&block);
    }
}

static void an_instruction_that_runs_past_the_mapping_is_a_fault(void **state) {
    (void)state;
    const uint32_t wants_a_literal = 0xbe8000ff;
    wj_block block = wj_lift(WJ_GFX90A, 64, DEFAULT_MODE, &wants_a_literal, 1);
    assert_int_equal(block.exit.kind, WJ_EXIT_UNMAPPED);
    wj_block_free(&block);
}

// The builder ends the program if a meaning gives it operands that do not fit.
static void any_bytes_give_a_block(void **state) {
    (void)state;
    static bool seen[WJ_OPCODE_COUNT];
    unsigned opcodes = 0;
    uint64_t seed = 1;
    for (unsigned round = 0; round < RANDOM_BLOCKS; round++) {
        uint32_t words[2] = {next_random(&seed), next_random(&seed)};
        if (round % 2) { // Most opcodes have two words, and many fields that must be clear.
            uint32_t sparse = next_random(&seed);
            words[0] = 0xc0000000 | (words[0] & (sparse | 0xffff0000));
            words[1] &= next_random(&seed) & sparse;
        }
        unsigned lanes = round & 2 ? 64 : 32;
        wj_instruction in;
        if (!wj_decode(WJ_GFX90A, lanes, words, 2, &in))
            continue;
        if (in.family == WJ_FAMILY_MATRIX) // Their layouts exist only for 64 lanes.
            lanes = 64;
        opcodes += !seen[in.opcode];
        seen[in.opcode] = true;
        uint32_t mode = next_random(&seed) & (0x3ff | INDEXED_MODE);
        wj_block block = wj_lift(WJ_GFX90A, lanes, mode, words, 2);
        assert_in_range(block.bytes, 4 * in.word_count, 8);
        for (unsigned i = 1; i < block.node_count; i++)
            for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
                assert_true(block.nodes[i].arg[a] < i);
        wj_block_free(&block);
    }
    assert_in_range(opcodes, 900, WJ_OPCODE_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_instructions_take_few_operations),
        cmocka_unit_test(an_instruction_that_runs_past_the_mapping_is_a_fault),
        cmocka_unit_test(any_bytes_give_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
