// Makes IR blocks. It infers widths and uniformity, folds constants, applies identities such as
// x & ~0, shares equal uniform values, forwards scalar registers, and drops what is never used. So
// callers can state the general case and leave the simple one to fall out.
#pragma once

#include "ir/ir.h"

typedef struct wj_builder wj_builder;

// Past this many nodes a block should end, which leaves room for those that passes add.
enum { WJ_BLOCK_NODE_BUDGET = 8000 };

wj_builder *wj_ir_begin(unsigned lanes);
// Frees the builder.
wj_block wj_ir_finish(wj_builder *ir, wj_exit exit, uint32_t bytes);

unsigned wj_ir_node_count(const wj_builder *ir);
unsigned wj_ir_lanes(const wj_builder *ir);
// The pointer is good until the next node is made.
const wj_node *wj_ir_node(const wj_builder *ir, wj_value value);
unsigned wj_ir_dwords(const wj_builder *ir, wj_value value);
bool wj_ir_is_uniform(const wj_builder *ir, wj_value value);
// A true condition has all 64 bits set.
bool wj_ir_is_constant(const wj_builder *ir, wj_value value, uint64_t *constant);

wj_value wj_ir_constant(wj_builder *ir, unsigned dwords, uint64_t bits);
wj_value wj_ir_pc(wj_builder *ir, int64_t offset);
wj_value wj_ir_lane_constant(wj_builder *ir, const wj_lane_table *table);
// NULL unless the value is such a constant. The pointer is good until the next one is made.
const wj_lane_table *wj_ir_table_of(const wj_builder *ir, wj_value value);
wj_value wj_ir_lane_id(wj_builder *ir);

// Any operation of the integer, float or lanes kind, other than those with a function below.
// Absent arguments are WJ_NONE.
wj_value wj_ir_op(wj_builder *ir, wj_op op, wj_value a, wj_value b, wj_value c, uint64_t imm);
wj_value wj_ir_part(wj_builder *ir, wj_value whole, unsigned first, unsigned dwords);
// `inputs` holds A, B, C, and any more that `matrix` calls for.
wj_value wj_ir_matrix(wj_builder *ir, wj_matrix matrix, const wj_value *inputs);

// Brackets work that is skipped when `condition` holds in no lane, such as the handling of NaNs.
// The end gives condition ? rare : usual, as SELECT does, and `usual` must be older than the
// beginning. Only pure operations within a lane may stand between the two, their values must not
// be used afterwards, and brackets do not nest.
void wj_ir_rare_begin(wj_builder *ir, wj_value condition);
wj_value wj_ir_rare_end(wj_builder *ir, wj_value rare, wj_value usual);

wj_value wj_ir_get_scalar(wj_builder *ir, unsigned first, unsigned dwords);
wj_value wj_ir_get_vector(wj_builder *ir, unsigned first, unsigned dwords);
void wj_ir_set_scalar(wj_builder *ir, unsigned first, wj_value value);
// A uniform of one dword that is written to several vector registers must be packed first.
void wj_ir_set_vector(wj_builder *ir, unsigned first, wj_value value, wj_value mask);

// Tells the builder what scalar registers hold at this point, without writing them.
void wj_ir_assume_scalar(wj_builder *ir, unsigned first, wj_value value);

wj_value wj_ir_get_scalar_at(wj_builder *ir, unsigned first, unsigned dwords, wj_value index);
wj_value wj_ir_get_vector_at(wj_builder *ir, unsigned first, unsigned dwords, wj_value index);
void wj_ir_set_scalar_at(wj_builder *ir, unsigned first, wj_value value, wj_value index);
void wj_ir_set_vector_at(wj_builder *ir, unsigned first, wj_value value, wj_value mask,
                         wj_value index);

// LOAD, STORE or ATOMIC, with arguments indexed by wj_memory_argument.
wj_value wj_ir_memory(wj_builder *ir, wj_op op, wj_access access,
                      const wj_value arguments[WJ_MAX_ARGUMENTS]);

// FENCE, CLOCK, INTERRUPT, WAVE_SYNC or INSTRUCTION.
wj_value wj_ir_effect(wj_builder *ir, wj_op op, wj_value a, uint64_t imm);

// `detail` is another uniform, or WJ_NONE.
wj_value wj_ir_probe(wj_builder *ir, wj_probe probe, wj_value value, wj_value detail);

// For passes: adds a node as it is, and changes one.
wj_value wj_ir_append(wj_builder *ir, wj_node node);
wj_node *wj_ir_edit(wj_builder *ir, wj_value value);

static inline wj_value wj_ir_u32(wj_builder *ir, uint32_t bits) {
    return wj_ir_constant(ir, 1, bits);
}

static inline wj_value wj_ir_u64(wj_builder *ir, uint64_t bits) {
    return wj_ir_constant(ir, 2, bits);
}

static inline wj_value wj_ir_bool(wj_builder *ir, bool holds) {
    return wj_ir_constant(ir, 0, holds ? UINT64_MAX : 0);
}

static inline wj_value wj_ir_unary(wj_builder *ir, wj_op op, wj_value a) {
    return wj_ir_op(ir, op, a, WJ_NONE, WJ_NONE, 0);
}

static inline wj_value wj_ir_binary(wj_builder *ir, wj_op op, wj_value a, wj_value b) {
    return wj_ir_op(ir, op, a, b, WJ_NONE, 0);
}

static inline wj_value wj_ir_select(wj_builder *ir, wj_value when, wj_value a, wj_value b) {
    return wj_ir_op(ir, WJ_OP_SELECT, when, a, b, 0);
}

static inline wj_value wj_ir_compare(wj_builder *ir, wj_value a, unsigned relations, wj_value b) {
    return wj_ir_op(ir, WJ_OP_COMPARE, a, b, WJ_NONE, relations);
}

static inline wj_value wj_ir_not(wj_builder *ir, wj_value a) {
    return wj_ir_binary(ir, WJ_OP_XOR, a, wj_ir_constant(ir, wj_ir_dwords(ir, a), UINT64_MAX));
}

// A constant of the value's width.
static inline wj_value wj_ir_like(wj_builder *ir, wj_value value, uint64_t bits) {
    return wj_ir_constant(ir, wj_ir_dwords(ir, value), bits);
}

// An operation whose second argument is a constant of the width that it needs.
static inline wj_value wj_ir_with_k(wj_builder *ir, wj_op op, wj_value a, uint64_t bits) {
    return wj_ir_binary(ir, op, a,
                        wj_ir_constant(ir, wj_op_shifts(op) ? 1 : wj_ir_dwords(ir, a), bits));
}

// A dword extended to two.
static inline wj_value wj_ir_widen(wj_builder *ir, wj_value a, bool is_signed) {
    wj_value high = is_signed ? wj_ir_with_k(ir, WJ_OP_SHR_S, a, 31) : wj_ir_u32(ir, 0);
    return wj_ir_binary(ir, WJ_OP_PACK, a, high);
}

// Packs `more` above `whole`, which may be absent.
static inline wj_value wj_ir_join(wj_builder *ir, wj_value whole, wj_value more) {
    return whole ? wj_ir_binary(ir, WJ_OP_PACK, whole, more) : more;
}

// A dword from a uniform condition, as a probe's first argument is.
static inline wj_value wj_one_if(wj_builder *ir, wj_value condition) {
    return wj_ir_select(ir, condition, wj_ir_u32(ir, 1), wj_ir_u32(ir, 0));
}

// One value made of several, the first lowest.
wj_value wj_ir_join_all(wj_builder *ir, const wj_value *parts, unsigned count);

// Of one or two dwords.
wj_value wj_ir_popcount(wj_builder *ir, wj_value a);
// The first lane of a mask. An empty one gives the size of the wave, which wraps to lane 0.
wj_value wj_ir_first_lane(wj_builder *ir, wj_value bits);

// Of any width.
wj_value wj_ir_zeros(wj_builder *ir, unsigned dwords);
bool wj_ir_is_zeros(const wj_builder *ir, wj_value value);
