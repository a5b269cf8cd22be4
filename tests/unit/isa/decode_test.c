// What the decoder makes explicit and the assembly text does not show. The words are llvm-mc's.
#include "isa/isa.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static wj_instruction decode(const char *mnemonic, uint32_t first, uint32_t second) {
    wj_instruction instruction;
    assert_true(wj_decode(WJ_GFX90A, 64, (uint32_t[]){first, second}, 2, &instruction));
    assert_string_equal(wj_opcode_name(instruction.opcode), mnemonic);
    return instruction;
}

#define assert_register(operand, kind_name, number, count)                                         \
    assert_true((operand).kind == WJ_OPERAND_##kind_name && (operand).reg == (number) &&           \
                (operand).dwords == (count))

#define assert_constant(operand, bits)                                                             \
    assert_true((operand).kind == WJ_OPERAND_CONSTANT && (operand).value == (bits))

static void implicit_operands_take_their_vop3_places(void **state) {
    (void)state;
    // v_addc_co_u32 v1, vcc, v2, v3, vcc
    wj_instruction i = decode("v_addc_co_u32", 0x38020702, 0);
    assert_register(i.dst[1], SGPR, WJ_REG_VCC, 2);
    assert_register(i.src[2], SGPR, WJ_REG_VCC, 2);

    // v_fmac_f32_e64 v1, -v2, v3
    i = decode("v_fmac_f32", 0xd13b0001, 0x20020702);
    assert_register(i.src[2], VGPR, 1, 1);
    assert_true(i.src[0].neg && !i.src[2].neg);

    // v_madmk_f32 v1, v2, 0x40490fdb, v3
    i = decode("v_madmk_f32", 0x2e020702, 0x40490fdb);
    assert_constant(i.src[1], 0x40490fdb);
    assert_register(i.src[2], VGPR, 3, 1);

    // v_div_fmas_f32 v1, v2, v3, v4
    i = decode("v_div_fmas_f32", 0xd1e20001, 0x04120702);
    assert_int_equal(i.source_count, 4);
    assert_register(i.src[3], SGPR, WJ_REG_VCC, 2);
}

static void constants_expand_by_type(void **state) {
    (void)state;
    // v_rcp_f64 v[0:1], 0x40091eb8
    wj_instruction i = decode("v_rcp_f64", 0x7e004aff, 0x40091eb8);
    assert_constant(i.src[0], 0x40091eb800000000);

    // s_addk_i32 s3, 0xfffe
    i = decode("s_addk_i32", 0xb703fffe, 0);
    assert_register(i.src[0], SGPR, 3, 1);
    assert_constant(i.src[1], 0xfffffffe);

    // s_cmpk_lt_u32 s3, 0xfffe
    i = decode("s_cmpk_lt_u32", 0xb603fffe, 0);
    assert_constant(i.src[1], 0xfffe);

    // s_mov_b64 s[0:1], -2
    i = decode("s_mov_b64", 0xbe8001c2, 0);
    assert_constant(i.src[0], 0xfffffffffffffffe);

    // s_mov_b64 s[0:1], 0x80000000
    i = decode("s_mov_b64", 0xbe8001ff, 0x80000000);
    assert_constant(i.src[0], 0x80000000);

    // s_branch -3
    i = decode("s_branch", 0xbf82fffd, 0);
    assert_int_equal(i.offset, -12);
}

static void partial_results_say_what_becomes_of_the_rest(void **state) {
    (void)state;
    // v_add_f16 v1, 1.0, v2
    wj_instruction i = decode("v_add_f16", 0x3e0204f2, 0);
    assert_constant(i.src[0], 0x3c00);
    assert_true(i.dst[0].select == WJ_SELECT_WORD0 && i.dst[0].unused == WJ_UNUSED_ZERO);

    // v_fma_f16 v1, v2, v3, v4 op_sel:[0,1,0,1]
    i = decode("v_fma_f16", 0xd2065001, 0x04120702);
    assert_true(i.dst[0].select == WJ_SELECT_WORD1 && i.dst[0].unused == WJ_UNUSED_PRESERVE);

    // v_fma_mixhi_f16 v1, v2, 1.0, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]
    i = decode("v_fma_mixhi_f16", 0xd3a20801, 0x1bc9e502);
    assert_true(i.dst[0].select == WJ_SELECT_WORD1 && i.dst[0].unused == WJ_UNUSED_PRESERVE);
    assert_true(i.src[0].type == WJ_DATA_F16 && i.src[0].select == WJ_SELECT_WORD1);
    assert_constant(i.src[1], 0x3c00);
    assert_constant(i.src[2], 0x3f800000);

    // v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:WORD_1
    i = decode("v_mov_b32", 0x7e0202f9, 0x00050902);
    assert_true(i.dst[0].select == WJ_SELECT_BYTE1 && i.dst[0].unused == WJ_UNUSED_SIGN_EXTEND);
}

static void memory_operands_have_roles(void **state) {
    (void)state;
    // global_atomic_cmpswap v1, v[2:3], s[4:5] offset:-8
    wj_instruction i = decode("global_atomic_cmpswap", 0xdd049ff8, 0x00040201);
    assert_int_equal(i.dst[0].kind, WJ_OPERAND_NONE);
    assert_register(i.address, VGPR, 1, 1);
    assert_register(i.base, SGPR, 4, 2);
    assert_register(i.data, VGPR, 2, 2);

    // buffer_atomic_cmpswap a[2:3], v[4:5], s[8:11], s1 idxen offen glc
    i = decode("buffer_atomic_cmpswap", 0xe1047000, 0x01820204);
    assert_register(i.dst[0], VGPR, WJ_REG_AGPR0 + 2, 1);
    assert_register(i.data, VGPR, WJ_REG_AGPR0 + 2, 2);
    assert_register(i.address, VGPR, 4, 2);
    assert_register(i.scalar_offset, SGPR, 1, 1);

    // LLVM 15's code generator sets cache bits here, which its assembler cannot.
    decode("buffer_wbl2", 0xe0a0c000, 0);
}

// Clang 15 emits these words, which llvm-mc refuses.
static void permlane_ignores_abs(void **state) {
    (void)state;
    wj_instruction in;
    assert_true(wj_decode(WJ_GFX1030, 32, (uint32_t[]){0xd7781206, 0x42010105}, 2, &in));
    assert_true(in.opcode == WJ_V_PERMLANEX16_B32 && in.dpp.bound_ctrl && !in.src[1].abs);
}

static void illegal_and_truncated_words_are_refused(void **state) {
    (void)state;
    static const struct {
        uint32_t words[3];
        size_t count;
    } cases[] = {
        {{0xbf810000}, 0},             // No words.
        {{0xffffffff, 0xffffffff}, 2}, // No such form.
        {{0x7e0202ff}, 1},             // v_mov_b32 without its literal.
        {{0xd1cb0001}, 1},             // Half of a v_fma_f32.
        {{0xd1410001, 0xff, 7}, 3},    // A literal in v_mov_b32_e64.
        {{0x7ffe4b00}, 1},             // v_rcp_f64 into v[255:256].
        {{0xbeff0100}, 1},             // s_mov_b64 into s[127:128].
        {{0x7e0202fa, 0xff010002}, 2}, // A reserved DPP control.
        {{0x7e0202f9, 0x00070602}, 2}, // A reserved SDWA selection.
    };
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        wj_instruction instruction;
        assert_false(wj_decode(WJ_GFX90A, 64, cases[n].words, cases[n].count, &instruction));
    }
}

static void text_is_cut_to_fit(void **state) {
    (void)state;
    // v_addc_co_u32 v1, vcc, v2, v3, vcc
    wj_instruction i = decode("v_addc_co_u32", 0x38020702, 0);
    char text[] = "................................";
    wj_disassemble(&i, text, 20);
    assert_string_equal(text, "v_addc_co_u32_e32 v");
    assert_string_equal(text + 20, "............");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(implicit_operands_take_their_vop3_places),
        cmocka_unit_test(constants_expand_by_type),
        cmocka_unit_test(partial_results_say_what_becomes_of_the_rest),
        cmocka_unit_test(memory_operands_have_roles),
        cmocka_unit_test(permlane_ignores_abs),
        cmocka_unit_test(illegal_and_truncated_words_are_refused),
        cmocka_unit_test(text_is_cut_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
