// Instructions that read and write the local data share.
#include "ir/lift/memory.h"

// Of an instruction with two addresses, whose offsets count `stride` elements.
static wj_location locate_one(wj_lifter *l, unsigned which, unsigned dwords, uint32_t stride) {
    wj_location at = wj_location_of(l, 4 * dwords);
    at.access.offset = (which ? l->in->offset1 : l->in->offset) * (int32_t)(4 * dwords * stride);
    return at;
}

static wj_value read_two(wj_lifter *l, const wj_value *s, uint32_t stride) {
    unsigned dwords = l->in->dst[0].dwords / 2U;
    // A load that is followed by its write can go straight into the register.
    wj_location from[2] = {locate_one(l, 0, dwords, stride), locate_one(l, 1, dwords, stride)};
    for (unsigned i = 0; i < 2; i++)
        wj_write_vector(l, &l->in->dst[0], i * dwords, wj_load_from(l, from[i]), l->mask);
    return WJ_NONE;
}

static wj_value write_two(wj_lifter *l, const wj_value *s, uint32_t stride) {
    for (unsigned i = 0; i < 2; i++) {
        wj_location to = locate_one(l, i, l->in->data.dwords, stride);
        wj_store_to(l, to, wj_read_raw(l, i ? &l->in->data2 : &l->in->data));
    }
    return WJ_NONE;
}

static wj_value exchange_two(wj_lifter *l, const wj_value *s, uint32_t stride) {
    wj_value old[2];
    for (unsigned i = 0; i < 2; i++) {
        wj_location at = locate_one(l, i, l->in->data.dwords, stride);
        wj_value data = wj_read_raw(l, i ? &l->in->data2 : &l->in->data);
        old[i] = wj_update(l, at, WJ_ATOMIC_SWAP, data, WJ_NONE);
    }
    return wj_op2(l, WJ_OP_PACK, old[0], old[1]);
}

// Unlike the other families, this one has the comparand first.
static wj_value compare_store(wj_lifter *l, const wj_value *s, uint32_t atomic) {
    wj_location at = wj_location_of(l, 4U * l->in->data.dwords);
    wj_value comparand = wj_read_raw(l, &l->in->data);
    return wj_update(l, at, atomic, wj_read_raw(l, &l->in->data2), comparand);
}

// Each dword's top bit says whether the rest of it is stored.
static wj_value exchange_flagged(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_location at = wj_location_of(l, 4);
    wj_value data = wj_read_raw(l, &l->in->data), old[2];
    for (unsigned i = 0; i < 2; i++, at.access.offset += 4) {
        wj_value dword = wj_dword(l, data, i), chosen = wj_op_k(l, WJ_OP_SHR_S, dword, 31);
        wj_value stored = wj_op2(l, WJ_OP_AND, chosen, wj_bits(l, dword, 0, 31, false));
        old[i] = wj_update(l, at, WJ_ATOMIC_MASK_OR, chosen, stored);
    }
    return wj_op2(l, WJ_OP_PACK, old[0], old[1]);
}

static wj_value read_by_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_load_from(l, wj_location_by_lane(l));
}

static wj_value write_by_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_location to = wj_location_by_lane(l);
    wj_store_to(l, to, wj_read_raw(l, &l->in->data));
    return WJ_NONE;
}

// Changes the counter at M0 by the number of active lanes, all of which get its old value.
static wj_value count_lanes(wj_lifter *l, const wj_value *s, uint32_t atomic) {
    wj_value exec = wj_exec_bits(l), zero = wj_ir_u32(l->ir, 0),
             count = wj_ir_popcount(l->ir, exec);
    wj_location at = wj_location_by_lane(l);
    at.arg[WJ_ARG_MASK] = wj_op1(l, WJ_OP_LANE_BIT, wj_like(l, exec, 1));
    return wj_op2(l, WJ_OP_READ_LANE, wj_update(l, at, atomic, count, WJ_NONE), zero);
}

// clang-format off
#define ATOMIC(name, type, lift, atomic)                                                           \
    {WJ_DS_##name##_##type##32, lift, atomic},                                                     \
    {WJ_DS_##name##_##type##64, lift, atomic},                                                     \
    {WJ_DS_##name##_RTN_##type##32, lift, atomic},                                                 \
    {WJ_DS_##name##_RTN_##type##64, lift, atomic}

#define TWO_ADDRESSES(name, type, lift)                                                            \
    {WJ_DS_##name##2_##type##32, lift, 1},                                                         \
    {WJ_DS_##name##2_##type##64, lift, 1},                                                         \
    {WJ_DS_##name##2ST64_##type##32, lift, 64},                                                    \
    {WJ_DS_##name##2ST64_##type##64, lift, 64}
// clang-format on

const wj_meaning wj_lds_meanings[] = {
    {WJ_DS_READ_U8, wj_lift_load, WJ_MOVE_BYTE},
    {WJ_DS_READ_I8, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED},
    {WJ_DS_READ_U16, wj_lift_load, WJ_MOVE_SHORT},
    {WJ_DS_READ_I16, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_SIGNED},
    {WJ_DS_READ_B32, wj_lift_load},
    {WJ_DS_READ_B64, wj_lift_load},
    {WJ_DS_READ_B96, wj_lift_load},
    {WJ_DS_READ_B128, wj_lift_load},
    {WJ_DS_READ_U8_D16, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_LOW_HALF},
    {WJ_DS_READ_U8_D16_HI, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_HIGH_HALF},
    {WJ_DS_READ_I8_D16, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED | WJ_MOVE_LOW_HALF},
    {WJ_DS_READ_I8_D16_HI, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED | WJ_MOVE_HIGH_HALF},
    {WJ_DS_READ_U16_D16, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_LOW_HALF},
    {WJ_DS_READ_U16_D16_HI, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_HIGH_HALF},
    {WJ_DS_WRITE_B8, wj_lift_store, WJ_MOVE_BYTE},
    {WJ_DS_WRITE_B16, wj_lift_store, WJ_MOVE_SHORT},
    {WJ_DS_WRITE_B32, wj_lift_store},
    {WJ_DS_WRITE_B64, wj_lift_store},
    {WJ_DS_WRITE_B96, wj_lift_store},
    {WJ_DS_WRITE_B128, wj_lift_store},
    {WJ_DS_WRITE_B8_D16_HI, wj_lift_store, WJ_MOVE_BYTE | WJ_MOVE_HIGH_HALF},
    {WJ_DS_WRITE_B16_D16_HI, wj_lift_store, WJ_MOVE_SHORT | WJ_MOVE_HIGH_HALF},
    TWO_ADDRESSES(READ, B, read_two),
    TWO_ADDRESSES(WRITE, B, write_two),
    TWO_ADDRESSES(WRXCHG, RTN_B, exchange_two),
    ATOMIC(ADD, U, wj_lift_atomic, WJ_ATOMIC_ADD),
    ATOMIC(SUB, U, wj_lift_atomic, WJ_ATOMIC_SUB),
    ATOMIC(RSUB, U, wj_lift_atomic, WJ_ATOMIC_REVERSE_SUB),
    ATOMIC(INC, U, wj_lift_atomic, WJ_ATOMIC_INCREMENT),
    ATOMIC(DEC, U, wj_lift_atomic, WJ_ATOMIC_DECREMENT),
    ATOMIC(MIN, I, wj_lift_atomic, WJ_ATOMIC_MIN_S),
    ATOMIC(MAX, I, wj_lift_atomic, WJ_ATOMIC_MAX_S),
    ATOMIC(MIN, U, wj_lift_atomic, WJ_ATOMIC_MIN_U),
    ATOMIC(MAX, U, wj_lift_atomic, WJ_ATOMIC_MAX_U),
    ATOMIC(AND, B, wj_lift_atomic, WJ_ATOMIC_AND),
    ATOMIC(OR, B, wj_lift_atomic, WJ_ATOMIC_OR),
    ATOMIC(XOR, B, wj_lift_atomic, WJ_ATOMIC_XOR),
    ATOMIC(MSKOR, B, wj_lift_atomic, WJ_ATOMIC_MASK_OR),
    ATOMIC(ADD, F, wj_lift_atomic, WJ_ATOMIC_FADD),
    ATOMIC(MIN, F, wj_lift_atomic, WJ_ATOMIC_FMIN),
    ATOMIC(MAX, F, wj_lift_atomic, WJ_ATOMIC_FMAX),
    ATOMIC(CMPST, B, compare_store, WJ_ATOMIC_COMPARE_SWAP),
    ATOMIC(CMPST, F, compare_store, WJ_ATOMIC_FCOMPARE_SWAP),
    {WJ_DS_WRXCHG_RTN_B32, wj_lift_atomic, WJ_ATOMIC_SWAP},
    {WJ_DS_WRXCHG_RTN_B64, wj_lift_atomic, WJ_ATOMIC_SWAP},
    {WJ_DS_WRAP_RTN_B32, wj_lift_atomic, WJ_ATOMIC_WRAP},
    {WJ_DS_COND_SUB_U32, wj_lift_atomic, WJ_ATOMIC_WRAP},
    {WJ_DS_COND_SUB_RTN_U32, wj_lift_atomic, WJ_ATOMIC_WRAP},
    {WJ_DS_SUB_CLAMP_U32, wj_lift_atomic, WJ_ATOMIC_SUB_CLAMP},
    {WJ_DS_SUB_CLAMP_RTN_U32, wj_lift_atomic, WJ_ATOMIC_SUB_CLAMP},
    {WJ_DS_PK_ADD_F16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_F16},
    {WJ_DS_PK_ADD_RTN_F16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_F16},
    {WJ_DS_PK_ADD_BF16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_BF16},
    {WJ_DS_PK_ADD_RTN_BF16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_BF16},
    {WJ_DS_CONDXCHG32_RTN_B64, exchange_flagged},
    {WJ_DS_READ_ADDTID_B32, read_by_lane},
    {WJ_DS_WRITE_ADDTID_B32, write_by_lane},
    {WJ_DS_APPEND, count_lanes, WJ_ATOMIC_ADD},
    {WJ_DS_CONSUME, count_lanes, WJ_ATOMIC_SUB},
    {WJ_DS_NOP, wj_lift_nothing},
    {0},
};
