// The ds_*_src2 instructions of older chips, which take their data from a second place in LDS.
#include "ir/lift/memory.h"

enum { WIDE = 1 << 8, IN_REGISTER = 1 << 15, ADDRESS_BITS = 17 };

// The distance to the data counts dwords, and is in the offset or in the top of the address.
static wj_value combine(wj_lifter *l, const wj_value *s, uint32_t how) {
    wj_location to = wj_location_of(l, how & WIDE ? 8 : 4);
    wj_value *address = &to.arg[WJ_ARG_ADDRESS];
    wj_value distance = wj_bits(l, wj_ir_u32(l->ir, (uint32_t)to.access.offset), 0, 15, true);
    if (to.access.offset & IN_REGISTER) {
        distance = wj_op_k(l, WJ_OP_SHR_S, *address, ADDRESS_BITS);
        *address = wj_bits(l, *address, 0, ADDRESS_BITS, false);
    }
    to.access.offset = 0;
    wj_location from = to;
    from.arg[WJ_ARG_ADDRESS] = wj_op2(l, WJ_OP_ADD, *address, wj_op_k(l, WJ_OP_SHL, distance, 2));
    wj_update(l, to, how & ~WIDE, wj_load_from(l, from), WJ_NONE);
    return WJ_NONE;
}

// clang-format off
#define BOTH_WIDTHS(name, type, atomic)                                                            \
    {WJ_DS_##name##_SRC2_##type##32, combine, WJ_ATOMIC_##atomic},                                 \
    {WJ_DS_##name##_SRC2_##type##64, combine, WJ_ATOMIC_##atomic | WIDE}
// clang-format on

const wj_meaning wj_lds_pairs_meanings[] = {
    BOTH_WIDTHS(ADD, U, ADD),
    BOTH_WIDTHS(SUB, U, SUB),
    BOTH_WIDTHS(RSUB, U, REVERSE_SUB),
    BOTH_WIDTHS(INC, U, INCREMENT),
    BOTH_WIDTHS(DEC, U, DECREMENT),
    BOTH_WIDTHS(MIN, I, MIN_S),
    BOTH_WIDTHS(MIN, U, MIN_U),
    BOTH_WIDTHS(MIN, F, FMIN),
    BOTH_WIDTHS(MAX, I, MAX_S),
    BOTH_WIDTHS(MAX, U, MAX_U),
    BOTH_WIDTHS(MAX, F, FMAX),
    BOTH_WIDTHS(AND, B, AND),
    BOTH_WIDTHS(OR, B, OR),
    BOTH_WIDTHS(XOR, B, XOR),
    BOTH_WIDTHS(WRITE, B, SWAP),
    {WJ_DS_ADD_SRC2_F32, combine, WJ_ATOMIC_FADD},
    {0},
};
