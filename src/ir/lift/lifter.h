// What the instruction families share. A family is a table of meanings, each of which supplies only
// arithmetic: operand fetch, modifiers, DPP, SDWA and lane masking happen around it.
#pragma once

#include "ir/builder.h"
#include "ir/lift/modifiers.h"

// Fields of the MODE register.
enum {
    WJ_MODE_ROUND_F32 = 0, // These four are the positions of two-bit fields.
    WJ_MODE_ROUND_F64_F16 = 2,
    WJ_MODE_DENORMALS_F32 = 4, // The low bit keeps subnormal inputs, the high one results.
    WJ_MODE_DENORMALS_F64_F16 = 6,
    WJ_MODE_DX10_CLAMP = 1 << 8, // These two end with gfx11.
    WJ_MODE_IEEE = 1 << 9,
    WJ_MODE_EXCEPTIONS = 0x7f << 12, // Those that arithmetic raises, up to gfx11.
    WJ_MODE_FP16_OVERFLOW = 1 << 23,
    WJ_MODE_INDEXED = 1 << 27, // These two end with gfx9.
    WJ_MODE_SKIP_VECTORS = 1 << 28,
};

typedef struct {
    wj_builder *ir;
    wj_target target;
    const wj_target_facts *facts;
    unsigned lanes;
    uint32_t mode;
    const wj_instruction *in;
    uint32_t untaken; // Its modifiers that nothing has accounted for: see modifiers.h.
    uint32_t next;    // Bytes from the start of the block to the next instruction.
    // The lanes that a vector instruction writes: EXEC, less those that DPP drops. A scalar float
    // is computed in all lanes, so that it can share the meaning of a vector one.
    wj_value mask;
    bool wrote_exec;
    uint8_t indexable; // Bits 12 to 15 of M0 that may be set. A write to M0 makes that all four.
    bool ended;
    wj_exit exit;
} wj_lifter;

// Gives the value for dst[0], or WJ_NONE if it has done its own writing. `s` holds the sources:
// 16-bit integers extended to a dword by their type, and floats as their bits, after abs and neg.
// A packed destination makes two calls, one for each half, and takes 16 bits of each result unless
// its elements are dwords. Other packed sources arrive whole, after op_sel and neg.
typedef wj_value wj_arithmetic(wj_lifter *l, const wj_value *s, uint32_t argument);

typedef struct {
    wj_opcode opcode;
    wj_arithmetic *lift; // NULL ends a table.
    uint32_t argument;
    bool own_operands; // No sources are fetched, as for every memory and matrix instruction.
    // For a packed destination: does both halves at once from raw sources, or gives WJ_NONE if it
    // cannot.
    wj_arithmetic *lift_both;
} wj_meaning;

wj_arithmetic wj_lift_nothing; // For hints, and for what has no effect here.

// Each family's table is wj_FAMILY_meanings, in families/FAMILY.c. The build lists them.
#include "ir/families.h"

// Whether the target has one of MODE's single bits, and it is set. gfx12 always clamps as DX10
// does.
bool wj_mode_has(const wj_lifter *l, uint32_t bit);

static inline void wj_take(wj_lifter *l, uint32_t modifiers) {
    l->untaken &= ~modifiers;
}

// Takes the clamp, and says whether it is set.
static inline bool wj_clamps(wj_lifter *l) {
    wj_take(l, WJ_CLAMP);
    return l->in->clamp;
}

// For an integer result that cannot overflow. A clamp has nothing to do, and omod scales only
// floats.
static inline wj_value wj_always_in_range(wj_lifter *l, wj_value result) {
    wj_take(l, WJ_CLAMP | WJ_OMOD);
    return result;
}

// Ends the block after this instruction. `target` counts from the next one.
void wj_end_block(wj_lifter *l, wj_exit_kind kind, wj_value value, int32_t target);
// Ends the block with a fault that names the instruction. Gives WJ_NONE.
wj_value wj_unsupported(wj_lifter *l);
// Sets the MODE register. Unless the value is a constant, the block ends.
void wj_set_mode(wj_lifter *l, wj_value mode);

// An operand's registers or constant as they are, or WJ_NONE if it is absent.
wj_value wj_read_raw(wj_lifter *l, const wj_operand *operand);
// Writes an operand, with its selection. Vector registers change only in `l->mask`.
void wj_write(wj_lifter *l, const wj_operand *operand, wj_value value);
// Every write of a scalar register goes through here, since some of them affect the lifter.
void wj_write_scalar(wj_lifter *l, unsigned first, wj_value value);
// Writes whole registers of a vector operand, from one of its dwords on. M0 may move them.
void wj_write_vector(wj_lifter *l, const wj_operand *operand, unsigned dword, wj_value value,
                     wj_value mask);
// Writes a condition as a lane mask, with zeros outside `l->mask`. Gives the bits.
wj_value wj_write_mask(wj_lifter *l, const wj_operand *operand, wj_value condition);

// M0 holds an index for each of the two operands of s_movrelsd_2 and its kin.
wj_value wj_paired_index(wj_lifter *l, bool of_destination);
wj_value wj_exec_bits(wj_lifter *l);
wj_value wj_read_scc(wj_lifter *l); // As a condition.
void wj_write_scc(wj_lifter *l, wj_value condition);

// The type of one element of a packed operand; other types are their own.
wj_data_type wj_element_type(wj_data_type type);

// Shorthand. A name that ends in _k takes a constant of the other argument's width.
static inline wj_value wj_op1(wj_lifter *l, wj_op op, wj_value a) {
    return wj_ir_unary(l->ir, op, a);
}

static inline wj_value wj_op2(wj_lifter *l, wj_op op, wj_value a, wj_value b) {
    return wj_ir_binary(l->ir, op, a, b);
}

static inline wj_value wj_like(wj_lifter *l, wj_value value, uint64_t bits) {
    return wj_ir_like(l->ir, value, bits);
}

static inline wj_value wj_op_k(wj_lifter *l, wj_op op, wj_value a, uint64_t bits) {
    return wj_ir_with_k(l->ir, op, a, bits);
}

static inline wj_value wj_compare_k(wj_lifter *l, wj_value a, unsigned relations, uint64_t bits) {
    return wj_ir_compare(l->ir, a, relations, wj_like(l, a, bits));
}

static inline wj_value wj_is_nonzero(wj_lifter *l, wj_value a) {
    return wj_compare_k(l, a, WJ_LESS | WJ_GREATER, 0);
}

static inline wj_value wj_dword(wj_lifter *l, wj_value a, unsigned index) {
    return wj_ir_part(l->ir, a, index, 1);
}

// `count` bits of a dword from bit `first`, extended to a dword.
static inline wj_value wj_bits(wj_lifter *l, wj_value a, unsigned first, unsigned count,
                               bool is_signed) {
    if (is_signed)
        return wj_op_k(l, WJ_OP_SHR_S, wj_op_k(l, WJ_OP_SHL, a, 32 - first - count), 32 - count);
    wj_value shifted = wj_op_k(l, WJ_OP_SHR_U, a, first);
    return first + count == 32 ? shifted : wj_op_k(l, WJ_OP_AND, shifted, (1U << count) - 1);
}

// A signed dword, limited to a range.
static inline wj_value wj_limit(wj_lifter *l, wj_value a, int32_t low, int32_t high) {
    return wj_op_k(l, WJ_OP_MIN_S, wj_op_k(l, WJ_OP_MAX_S, a, (uint32_t)low), (uint32_t)high);
}
