// How later targets' instructions are made to look like gfx9's. The words are llvm-mc's.
#include "isa/isa.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static wj_instruction decode(wj_target target, wj_opcode opcode, const uint32_t words[4]) {
    wj_instruction instruction;
    assert_true(wj_decode(target, wj_facts[target].wave32 ? 32 : 64, words, 4, &instruction));
    assert_string_equal(wj_opcode_name(instruction.opcode), wj_opcode_name(opcode));
    return instruction;
}

#define DECODE(target, opcode, ...) decode(WJ_##target, WJ_##opcode, (uint32_t[4]){__VA_ARGS__})

static bool is_part(wj_operand operand, unsigned reg, wj_select select) {
    return operand.kind == WJ_OPERAND_VGPR && operand.reg == reg && operand.select == select;
}

static void scalar_registers_have_gfx9s_numbers(void **state) {
    (void)state;
    // s_mov_b32 m0, null
    wj_instruction i = DECODE(GFX1100, S_MOV_B32, 0xbefd007c);
    assert_true(i.dst[0].reg == WJ_REG_M0 && i.src[0].reg == WJ_REG_NULL);

    // v_cmpx_eq_u32 v1, v2
    i = DECODE(GFX1100, V_CMPX_EQ_U32, 0x7d940501);
    assert_true(i.dst[0].reg == WJ_REG_EXEC && i.dst[0].dwords == 1);
}

static void halves_and_bytes_are_selections(void **state) {
    (void)state;
    // v_add_f16 v1.h, v2.l, v3.h
    wj_instruction i = DECODE(GFX1100, V_ADD_F16, 0x65030702);
    assert_true(is_part(i.dst[0], 1, WJ_SELECT_WORD1) && i.dst[0].unused == WJ_UNUSED_PRESERVE);
    assert_true(is_part(i.src[0], 2, WJ_SELECT_DWORD) && is_part(i.src[1], 3, WJ_SELECT_WORD1));

    // v_fmac_f16_e64 v1.h, v2.h, v3.l
    i = DECODE(GFX1100, V_FMAC_F16, 0xd5364801, 0x00020702);
    assert_true(is_part(i.src[2], 1, WJ_SELECT_WORD1));

    // v_add_f16 v1, v2, v3
    i = DECODE(GFX1030, V_ADD_F16, 0x64020702);
    assert_true(is_part(i.dst[0], 1, WJ_SELECT_WORD0) && i.dst[0].unused == WJ_UNUSED_PRESERVE);

    // v_add_nc_u16 v1, v2, v3 op_sel:[1,0,1]
    i = DECODE(GFX1030, V_ADD_U16, 0xd7034801, 0x00020702);
    assert_true(is_part(i.dst[0], 1, WJ_SELECT_WORD1) && is_part(i.src[0], 2, WJ_SELECT_WORD1));
    assert_true(is_part(i.src[1], 3, WJ_SELECT_DWORD));

    // v_mad_u16 v1, v2, v3, v4 op_sel:[0,1,0,1]
    i = DECODE(GFX950, V_MAD_U16, 0xd2045001, 0x04120702);
    assert_true(is_part(i.src[0], 2, WJ_SELECT_DWORD) && is_part(i.src[1], 3, WJ_SELECT_WORD1));

    // v_cvt_f32_fp8_e64 v1, v2 byte_sel:1
    i = DECODE(GFX1201, V_CVT_F32_FP8, 0xd5ec1001, 0x00000102);
    assert_true(is_part(i.src[0], 2, WJ_SELECT_BYTE1));

    // What LLVM generates for byte 1 to the high half: op_sel:[1,0,1]
    i = DECODE(GFX950, V_CVT_SCALEF32_F16_FP8, 0xd24a4800, 0x00020501);
    assert_true(is_part(i.src[0], 1, WJ_SELECT_BYTE1) && is_part(i.dst[0], 0, WJ_SELECT_WORD1));

    // And for a result in byte 1: op_sel:[0,0,1,0]
    i = DECODE(GFX950, V_CVT_SR_FP8_F32, 0xd2a42000, 0x00020501);
    assert_true(is_part(i.dst[0], 0, WJ_SELECT_BYTE1) && i.dst[0].unused == WJ_UNUSED_PRESERVE);
}

static void a_pair_is_two_instructions(void **state) {
    (void)state;
    // v_dual_cndmask_b32 v1, v2, v3 :: v_dual_fmaak_f32 v4, v5, v6, 0x1234
    wj_instruction x = DECODE(GFX1100, V_CNDMASK_B32, 0xca420702, 0x01040d05, 0x00001234), y;
    wj_decode_second(&x, &y);
    assert_true(x.dual && x.word_count == 3 && x.src[2].reg == WJ_REG_VCC);
    assert_true(y.opcode == WJ_V_FMAAK_F32 && y.dst[0].reg == 4 && y.src[2].value == 0x1234);
    assert_false(wj_decode(WJ_GFX1100, 64, x.words, 3, &y));
    assert_false(wj_decode(WJ_GFX1100, 32, x.words, 2, &y));
}

static void borrowed_bits_get_their_own_meaning(void **state) {
    (void)state;
    // v_permlane16_b32 v1, v2, s3, s4 op_sel:[1,0]
    wj_instruction i = DECODE(GFX1100, V_PERMLANE16_B32, 0xd65b0801, 0x00100702);
    assert_true(i.dpp.fetch_inactive && !i.dpp.bound_ctrl && is_part(i.src[0], 2, WJ_SELECT_DWORD));

    // v_dot4_i32_iu8 v1, v2, v3, v4 neg_lo:[0,1,0]
    i = DECODE(GFX1100, V_DOT4_I32_IU8, 0xcc164001, 0x5c120702);
    assert_true(!i.src[0].sext && i.src[1].sext && !i.src[1].neg);
}

static void matrix_operands_keep_their_places(void **state) {
    (void)state;
    // v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20 index_key:1
    wj_instruction i = DECODE(GFX1201, V_SWMMAC_F32_16X16X32_F16, 0xcc504800, 0x1c521908);
    assert_true(i.src[2].reg == 0 && i.src[2].dwords == 8 && i.src[3].reg == 20);

    // v[0:3], v[4:9], v[12:15], v[0:3], v20, v21 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:2 blgp:4
    i = DECODE(GFX950, V_MFMA_SCALE_F32_16X16X128_F8F6F4, 0xd3ac0800, 0x10022b14, 0xd3ad0a00,
               0x84021904);
    assert_true(i.src[0].dwords == 6 && i.src[1].dwords == 4);
    assert_true(is_part(i.src[3], 20, WJ_SELECT_BYTE1) && is_part(i.src[4], 21, WJ_SELECT_BYTE2));
}

static void memory_instructions_look_alike(void **state) {
    (void)state;
    // ds_cmpstore_b32 v1, v2, v3, which stores v2
    wj_instruction i = DECODE(GFX1100, DS_CMPST_B32, 0xd8400000, 0x00030201);
    assert_true(i.data.reg == 3 && i.data2.reg == 2);

    // global_atomic_add_u32 v1, v[2:3], v4, off th:TH_ATOMIC_RETURN
    i = DECODE(GFX1201, GLOBAL_ATOMIC_ADD, 0xee0d407c, 0x02100001, 0x00000002);
    assert_true(i.glc && i.dst[0].kind == WJ_OPERAND_VGPR);

    // global_atomic_add_u32 v[2:3], v4, off scope:SCOPE_SYS
    i = DECODE(GFX1201, GLOBAL_ATOMIC_ADD, 0xee0d407c, 0x020c0000, 0x00000002);
    assert_true(!i.glc && i.dst[0].kind == WJ_OPERAND_NONE);

    // global_load_b32 v1, v[2:3], off scope:SCOPE_DEV, and global_load_dword with sc1
    assert_true(DECODE(GFX1201, GLOBAL_LOAD_DWORD, 0xee05007c, 0x00080001, 0x00000002).glc);
    assert_true(DECODE(GFX950, GLOBAL_LOAD_DWORD, 0xde508000, 0x017f0002).glc);

    // global_load_lds_dwordx4 v[2:3], off
    i = DECODE(GFX950, GLOBAL_LOAD_DWORDX4, 0xddf48000, 0x007f0002);
    assert_true(i.lds && i.dst[0].kind == WJ_OPERAND_NONE);
}

static void waits_name_only_their_counters(void **state) {
    (void)state;
    // s_waitcnt_vscnt null, 3
    wj_instruction i = DECODE(GFX1100, S_WAITCNT_VSCNT, 0xbc7c0003);
    assert_true(i.wait.store == 3 && i.wait.vm == WJ_NO_WAIT);

    i = DECODE(GFX1201, S_WAIT_LOADCNT_DSCNT, 0xbfc80203);
    assert_true(i.wait.vm == 2 && i.wait.ds == 3 && i.wait.store == WJ_NO_WAIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_registers_have_gfx9s_numbers),
        cmocka_unit_test(halves_and_bytes_are_selections),
        cmocka_unit_test(a_pair_is_two_instructions),
        cmocka_unit_test(borrowed_bits_get_their_own_meaning),
        cmocka_unit_test(matrix_operands_keep_their_places),
        cmocka_unit_test(memory_instructions_look_alike),
        cmocka_unit_test(waits_name_only_their_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
