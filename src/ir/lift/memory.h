// Loads, stores and atomics, for every family that reaches memory.
#pragma once

#include "ir/lift/lifter.h"

// The argument of a load or a store. With no size, it moves the whole operand.
enum {
    WJ_MOVE_BYTE = 1,
    WJ_MOVE_SHORT = 2,
    WJ_MOVE_SIZE = WJ_MOVE_BYTE | WJ_MOVE_SHORT,
    WJ_MOVE_SIGNED = 4,
    WJ_MOVE_LOW_HALF = 8, // Of the register.
    WJ_MOVE_HIGH_HALF = 16,
};

typedef struct {
    wj_access access;
    wj_value arg[WJ_MAX_ARGUMENTS];
} wj_location;

// What the address operands of a vector memory instruction name.
wj_location wj_location_of(wj_lifter *l, unsigned bytes);
// Four times the lane's number.
wj_value wj_lane_offsets(wj_lifter *l);
// In LDS, one dword for each lane from M0 plus the instruction's offset.
wj_location wj_location_by_lane(wj_lifter *l);

wj_value wj_load_from(wj_lifter *l, wj_location from);
void wj_store_to(wj_lifter *l, wj_location to, wj_value data);
// Gives the old value. The data of a compare-and-swap may hold the comparand above the new value.
wj_value wj_update(wj_lifter *l, wj_location at, wj_atomic atomic, wj_value data, wj_value data2);
// The size of what the instruction's atomic changes.
unsigned wj_atomic_bytes(const wj_lifter *l, wj_atomic atomic);

// A dword of the destination, with 16 loaded bits in one half. SRAM ECC, which the CDNA targets
// have, clears the other half.
wj_value wj_fill_half(wj_lifter *l, unsigned dword, wj_value bits, bool high);
// Between a dword for each 16-bit component, and two to a register. One left over may go high.
wj_value wj_pair_halves(wj_lifter *l, wj_value components, bool high);
wj_value wj_split_halves(wj_lifter *l, wj_value pairs, unsigned first, unsigned count);
// Puts a load's value in the register, or in LDS if the instruction says so.
wj_value wj_deliver(wj_lifter *l, wj_value value, uint32_t move);

wj_arithmetic wj_lift_load, wj_lift_store;
wj_arithmetic wj_lift_atomic; // Takes a wj_atomic.

// Rows for the instructions that several families have, where P starts their opcodes' names.
// clang-format off
#define WJ_TRANSFER_MEANINGS(P)                                                                    \
    {P##_LOAD_UBYTE, wj_lift_load, WJ_MOVE_BYTE},                                                  \
    {P##_LOAD_SBYTE, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED},                                 \
    {P##_LOAD_USHORT, wj_lift_load, WJ_MOVE_SHORT},                                                \
    {P##_LOAD_SSHORT, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_SIGNED},                               \
    {P##_LOAD_DWORD, wj_lift_load},                                                                \
    {P##_LOAD_DWORDX2, wj_lift_load},                                                              \
    {P##_LOAD_DWORDX3, wj_lift_load},                                                              \
    {P##_LOAD_DWORDX4, wj_lift_load},                                                              \
    {P##_LOAD_UBYTE_D16, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_LOW_HALF},                           \
    {P##_LOAD_UBYTE_D16_HI, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_HIGH_HALF},                       \
    {P##_LOAD_SBYTE_D16, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED | WJ_MOVE_LOW_HALF},          \
    {P##_LOAD_SBYTE_D16_HI, wj_lift_load, WJ_MOVE_BYTE | WJ_MOVE_SIGNED | WJ_MOVE_HIGH_HALF},      \
    {P##_LOAD_SHORT_D16, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_LOW_HALF},                          \
    {P##_LOAD_SHORT_D16_HI, wj_lift_load, WJ_MOVE_SHORT | WJ_MOVE_HIGH_HALF},                      \
    {P##_STORE_BYTE, wj_lift_store, WJ_MOVE_BYTE},                                                 \
    {P##_STORE_BYTE_D16_HI, wj_lift_store, WJ_MOVE_BYTE | WJ_MOVE_HIGH_HALF},                      \
    {P##_STORE_SHORT, wj_lift_store, WJ_MOVE_SHORT},                                               \
    {P##_STORE_SHORT_D16_HI, wj_lift_store, WJ_MOVE_SHORT | WJ_MOVE_HIGH_HALF},                    \
    {P##_STORE_DWORD, wj_lift_store},                                                              \
    {P##_STORE_DWORDX2, wj_lift_store},                                                            \
    {P##_STORE_DWORDX3, wj_lift_store},                                                            \
    {P##_STORE_DWORDX4, wj_lift_store}

#define WJ_BOTH_WIDTHS(opcode, lift, atomic)                                                       \
    {opcode, lift, atomic}, {opcode##_X2, lift, atomic}

#define WJ_INTEGER_ATOMIC_MEANINGS(P, lift)                                                        \
    WJ_BOTH_WIDTHS(P##_ATOMIC_SWAP, lift, WJ_ATOMIC_SWAP),                                         \
    WJ_BOTH_WIDTHS(P##_ATOMIC_CMPSWAP, lift, WJ_ATOMIC_COMPARE_SWAP),                              \
    WJ_BOTH_WIDTHS(P##_ATOMIC_ADD, lift, WJ_ATOMIC_ADD),                                           \
    WJ_BOTH_WIDTHS(P##_ATOMIC_SUB, lift, WJ_ATOMIC_SUB),                                           \
    WJ_BOTH_WIDTHS(P##_ATOMIC_SMIN, lift, WJ_ATOMIC_MIN_S),                                        \
    WJ_BOTH_WIDTHS(P##_ATOMIC_UMIN, lift, WJ_ATOMIC_MIN_U),                                        \
    WJ_BOTH_WIDTHS(P##_ATOMIC_SMAX, lift, WJ_ATOMIC_MAX_S),                                        \
    WJ_BOTH_WIDTHS(P##_ATOMIC_UMAX, lift, WJ_ATOMIC_MAX_U),                                        \
    WJ_BOTH_WIDTHS(P##_ATOMIC_AND, lift, WJ_ATOMIC_AND),                                           \
    WJ_BOTH_WIDTHS(P##_ATOMIC_OR, lift, WJ_ATOMIC_OR),                                             \
    WJ_BOTH_WIDTHS(P##_ATOMIC_XOR, lift, WJ_ATOMIC_XOR),                                           \
    WJ_BOTH_WIDTHS(P##_ATOMIC_INC, lift, WJ_ATOMIC_INCREMENT),                                     \
    WJ_BOTH_WIDTHS(P##_ATOMIC_DEC, lift, WJ_ATOMIC_DECREMENT)

#define WJ_VECTOR_ATOMIC_MEANINGS(P)                                                               \
    WJ_INTEGER_ATOMIC_MEANINGS(P, wj_lift_atomic),                                                 \
    {P##_ATOMIC_CSUB, wj_lift_atomic, WJ_ATOMIC_SUB_CLAMP},                                        \
    {P##_ATOMIC_COND_SUB_U32, wj_lift_atomic, WJ_ATOMIC_WRAP},                                     \
    WJ_BOTH_WIDTHS(P##_ATOMIC_FCMPSWAP, wj_lift_atomic, WJ_ATOMIC_FCOMPARE_SWAP),                  \
    {P##_ATOMIC_PK_ADD_F16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_F16},                             \
    {P##_ATOMIC_PK_ADD_BF16, wj_lift_atomic, WJ_ATOMIC_ADD_PACKED_BF16},                           \
    {P##_ATOMIC_ADD_F32, wj_lift_atomic, WJ_ATOMIC_FADD},                                          \
    {P##_ATOMIC_FMIN, wj_lift_atomic, WJ_ATOMIC_FMIN},                                             \
    {P##_ATOMIC_FMAX, wj_lift_atomic, WJ_ATOMIC_FMAX},                                             \
    {P##_ATOMIC_ADD_F64, wj_lift_atomic, WJ_ATOMIC_FADD},                                          \
    {P##_ATOMIC_MIN_F64, wj_lift_atomic, WJ_ATOMIC_FMIN},                                          \
    {P##_ATOMIC_MAX_F64, wj_lift_atomic, WJ_ATOMIC_FMAX}
// clang-format on
