// The pieces of 2/pi by which libraries reduce a huge angle.
#include "ir/lift/floats.h"
#include "util/util.h"

#include <float.h>

enum {
    PIECE_BITS = DBL_MANT_DIG,
    LAST_SMALL_EXPONENT = 1077, // Above it, the first bits of 2/pi only add whole turns.
    FIRST_HUGE_EXPONENT = 1968, // From there, pieces are scaled up to keep them normal.
    HUGE_SCALE = 128,
};

// The first 1201 bits after the point.
static const uint64_t two_over_pi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
};

// The 64 bits that follow the first `skipped`.
static wj_value bits_after(wj_lifter *l, wj_value skipped) {
    wj_value index = wj_op_k(l, WJ_OP_SHR_U, skipped, 6);
    wj_value high = wj_ir_u64(l->ir, 0), low = high;
    for (unsigned i = 0; i < WJ_COUNT(two_over_pi); i++) {
        wj_value word = wj_ir_u64(l->ir, two_over_pi[i]);
        high = wj_ir_select(l->ir, wj_compare_k(l, index, WJ_EQUAL, i), word, high);
        if (i > 0)
            low = wj_ir_select(l->ir, wj_compare_k(l, index, WJ_EQUAL, i - 1), word, low);
    }
    low = wj_op2(l, WJ_OP_SHR_U, wj_op_k(l, WJ_OP_SHR_U, low, 1), wj_ir_not(l->ir, skipped));
    return wj_op2(l, WJ_OP_OR, wj_op2(l, WJ_OP_SHL, high, skipped), low);
}

static wj_value piece(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value exponent = wj_float_exponent(l, s[0]);
    wj_value excess = wj_op_k(l, WJ_OP_SUB, exponent, LAST_SMALL_EXPONENT);
    wj_value earlier = wj_op_k(l, WJ_OP_MUL, wj_bits(l, s[1], 0, 5, false), PIECE_BITS);
    wj_value skipped = wj_op2(l, WJ_OP_ADD, earlier, wj_op_k(l, WJ_OP_MAX_S, excess, 0));

    wj_value bits = wj_op_k(l, WJ_OP_SHR_U, bits_after(l, skipped), 64 - PIECE_BITS);
    wj_value low = wj_op1(l, WJ_OP_F64_FROM_U32, wj_dword(l, bits, 0));
    wj_value high = wj_op1(l, WJ_OP_F64_FROM_U32, wj_dword(l, bits, 1));
    wj_value whole = wj_fma(l, high, wj_float_like(l, high, 0x1p32), low, WJ_ROUND_NEAREST);

    wj_value huge = wj_compare_k(l, exponent, WJ_GREATER | WJ_EQUAL, FIRST_HUGE_EXPONENT);
    wj_value scale = wj_ir_select(l->ir, huge, wj_ir_u32(l->ir, HUGE_SCALE - PIECE_BITS),
                                  wj_ir_u32(l->ir, (uint32_t)-PIECE_BITS));
    wj_value power = wj_op2(l, WJ_OP_SUB, scale, skipped);
    return wj_float_result(l, wj_float_scale(l, whole, power, WJ_ROUND_ZERO));
}

const wj_meaning wj_angle_reduction_meanings[] = {
    {WJ_V_TRIG_PREOP_F64, piece},
    {0},
};
