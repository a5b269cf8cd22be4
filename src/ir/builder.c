#include "ir/builder.h"

#include "ir/prune.h"
#include "ir/simplify.h"
#include "ir/validate.h"
#include "util/assert.h"
#include "util/log.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 256, MAX_NODES = UINT16_MAX };

// Where a scalar register's content came from.
typedef struct {
    wj_value value;
    uint8_t dword;
} known_scalar;

struct wj_builder {
    wj_block block;
    unsigned capacity;
    wj_value rare;    // The open bracket, whose values later nodes must not reuse.
    wj_value *shared; // A hash table. Passes compare values by number, so it forgets none.
    unsigned shared_count, slot_count;
    known_scalar scalars[WJ_SCALAR_REGISTERS];
};

static void require(bool holds, const wj_node *node) {
    if (!holds)
        wj_fatal("internal error: malformed IR operation %s", wj_op_name(node->op));
}

static wj_value append(wj_builder *ir, wj_node node) {
    wj_block *block = &ir->block;
    require(block->node_count < MAX_NODES, &node);
    require(!ir->rare || wj_op_kind_of(node.op) != WJ_KIND_EFFECT, &node);
    if (block->node_count == ir->capacity) {
        ir->capacity = WJ_MAX(64, 2 * ir->capacity);
        block->nodes = wj_reallocate(block->nodes, ir->capacity, sizeof node);
    }
    block->nodes[block->node_count] = node;
    return (wj_value)block->node_count++;
}

static bool same_node(const wj_node *a, const wj_node *b) {
    return a->op == b->op && a->dwords == b->dwords && a->imm == b->imm &&
           memcmp(a->arg, b->arg, sizeof a->arg) == 0;
}

static wj_value *slot_for(const wj_builder *ir, const wj_node *node) {
    uint64_t hash = node->imm * 31 + node->op + ((uint64_t)node->dwords << 8);
    for (unsigned i = 0; i < 3; i++)
        hash = (hash ^ node->arg[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (hash >>= 40;; hash++) {
        wj_value *slot = &ir->shared[hash & (ir->slot_count - 1)];
        if (!*slot || same_node(&ir->block.nodes[*slot], node))
            return slot;
    }
}

static void grow_table(wj_builder *ir) {
    wj_value *old = ir->shared;
    unsigned old_count = ir->slot_count;
    ir->slot_count = WJ_MAX(FIRST_SLOTS, 4 * old_count);
    ir->shared = wj_allocate(ir->slot_count, sizeof *ir->shared);
    for (unsigned i = 0; i < old_count; i++)
        if (old[i])
            *slot_for(ir, &ir->block.nodes[old[i]]) = old[i];
    free(old);
}

// Reuses an equal node. Per-lane values are left alone: holding one costs more than making it
// again.
static wj_value share(wj_builder *ir, wj_node node) {
    if (!node.uniform && node.dwords != 0)
        return append(ir, node);
    if (2 * ir->shared_count >= ir->slot_count)
        grow_table(ir);
    wj_value *slot = slot_for(ir, &node);
    if (*slot || ir->rare)
        return *slot ? *slot : append(ir, node);
    ir->shared_count++;
    return *slot = append(ir, node);
}

// Mutual recursion with ir/simplify.c: an identity builds the simpler value, to which others may
// apply in turn.
static wj_value make(wj_builder *ir, wj_node node) {
    wj_value simpler = wj_simplify(ir, &node);
    return simpler ? simpler : share(ir, node);
}

wj_builder *wj_ir_begin(unsigned lanes) {
    wj_builder *ir = wj_allocate(1, sizeof *ir);
    ir->block.lanes = lanes;
    append(ir, (wj_node){.op = WJ_OP_CONSTANT, .uniform = true});
    return ir;
}

wj_block wj_ir_finish(wj_builder *ir, wj_exit exit, uint32_t bytes) {
    uint64_t taken;
    if (exit.kind == WJ_EXIT_BRANCH && wj_ir_is_constant(ir, exit.value, &taken))
        exit = (wj_exit){WJ_EXIT_JUMP, WJ_NONE, taken ? exit.target : (int32_t)bytes, exit.mode};
    require(wj_ir_is_uniform(ir, exit.value), wj_ir_node(ir, exit.value));
    wj_block block = ir->block;
    free(ir->shared);
    free(ir);
    block.exit = exit;
    block.bytes = bytes;
    if (WJ_ASSERTS)
        wj_block_validate(&block, "building");
    wj_prune(&block, NULL);
    return block;
}

unsigned wj_ir_lanes(const wj_builder *ir) {
    return ir->block.lanes;
}

unsigned wj_ir_node_count(const wj_builder *ir) {
    return ir->block.node_count;
}

const wj_node *wj_ir_node(const wj_builder *ir, wj_value value) {
    return &ir->block.nodes[value];
}

wj_node *wj_ir_edit(wj_builder *ir, wj_value value) {
    return &ir->block.nodes[value];
}

wj_value wj_ir_append(wj_builder *ir, wj_node node) {
    return append(ir, node);
}

unsigned wj_ir_dwords(const wj_builder *ir, wj_value value) {
    return wj_ir_node(ir, value)->dwords;
}

bool wj_ir_is_uniform(const wj_builder *ir, wj_value value) {
    return wj_ir_node(ir, value)->uniform;
}

bool wj_ir_is_constant(const wj_builder *ir, wj_value value, uint64_t *constant) {
    const wj_node *node = wj_ir_node(ir, value);
    if (value == WJ_NONE || node->op != WJ_OP_CONSTANT)
        return false;
    if (constant)
        *constant = node->imm;
    return true;
}

wj_value wj_ir_constant(wj_builder *ir, unsigned dwords, uint64_t bits) {
    wj_node node = {.op = WJ_OP_CONSTANT, .dwords = dwords, .uniform = true};
    require(dwords <= 2, &node);
    node.imm = dwords == 1 ? (uint32_t)bits : dwords == 0 && bits ? UINT64_MAX : bits;
    return share(ir, node);
}

wj_value wj_ir_pc(wj_builder *ir, int64_t offset) {
    return share(ir,
                 (wj_node){.op = WJ_OP_PC, .imm = (uint64_t)offset, .dwords = 2, .uniform = true});
}

wj_value wj_ir_lane_constant(wj_builder *ir, const wj_lane_table *table) {
    wj_block *block = &ir->block;
    unsigned index = 0;
    while (index < block->table_count && memcmp(&block->tables[index], table, sizeof *table) != 0)
        index++;
    if (index == block->table_count) {
        block->tables = wj_reallocate(block->tables, ++block->table_count, sizeof *table);
        block->tables[index] = *table;
    }
    return append(ir, (wj_node){.op = WJ_OP_LANE_CONSTANT, .imm = index, .dwords = 1});
}

const wj_lane_table *wj_ir_table_of(const wj_builder *ir, wj_value value) {
    const wj_node *node = wj_ir_node(ir, value);
    return node->op == WJ_OP_LANE_CONSTANT ? &ir->block.tables[node->imm] : NULL;
}

wj_value wj_ir_lane_id(wj_builder *ir) {
    wj_lane_table table;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        table.lane[lane] = (uint8_t)lane;
    return wj_ir_lane_constant(ir, &table);
}

static unsigned result_dwords(const wj_builder *ir, const wj_node *node) {
    unsigned a = wj_ir_dwords(ir, node->arg[0]), b = wj_ir_dwords(ir, node->arg[1]);
    switch (node->op) {
    case WJ_OP_PACK: return a + b;
    case WJ_OP_SELECT: return b;
    case WJ_OP_BALLOT: return ir->block.lanes / 32;
    case WJ_OP_COMPARE:
    case WJ_OP_FCOMPARE:
    case WJ_OP_OUTSIDE:
    case WJ_OP_CARRY_OUT:
    case WJ_OP_BORROW_OUT:
    case WJ_OP_LANE_BIT: return 0;
    case WJ_OP_F32_FROM_F64:
    case WJ_OP_I32_FROM_FLOAT:
    case WJ_OP_U32_FROM_FLOAT: return 1;
    case WJ_OP_MUL_WIDE_U:
    case WJ_OP_F64_FROM_F32:
    case WJ_OP_F64_FROM_I32:
    case WJ_OP_F64_FROM_U32: return 2;
    default: return a;
    }
}

static bool result_is_uniform(const wj_builder *ir, const wj_node *node) {
    if (wj_op_kind_of(node->op) != WJ_KIND_INTEGER)
        return node->op == WJ_OP_BALLOT || node->op == WJ_OP_READ_LANE;
    return wj_ir_is_uniform(ir, node->arg[0]) && wj_ir_is_uniform(ir, node->arg[1]) &&
           wj_ir_is_uniform(ir, node->arg[2]);
}

static bool arguments_fit(const wj_builder *ir, const wj_node *node) {
    unsigned a = wj_ir_dwords(ir, node->arg[0]), b = wj_ir_dwords(ir, node->arg[1]);
    unsigned c = wj_ir_dwords(ir, node->arg[2]);
    switch (node->op) {
    case WJ_OP_PACK: return a && b;
    case WJ_OP_SELECT: return a == 0 && b == c && b <= 2;
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S: return (a == 1 || a == 2) && b == 1;
    case WJ_OP_FMA: return a == b && a == c;
    case WJ_OP_OUTSIDE: return a == 1;
    case WJ_OP_BALLOT: return a == 0;
    case WJ_OP_LANE_BIT: return a == ir->block.lanes / 32 && wj_ir_is_uniform(ir, node->arg[0]);
    case WJ_OP_READ_LANE: return a == 1 && b == 1 && wj_ir_is_uniform(ir, node->arg[1]);
    case WJ_OP_GATHER_LANES:
    case WJ_OP_SCATTER_LANES: return a == 1 && b == 1;
    default: break;
    }
    bool narrow_only = node->op >= WJ_OP_MUL_HIGH_U && node->op <= WJ_OP_SELECT_BYTES;
    return (narrow_only ? a == 1 : a <= 2) && (!node->arg[1] || a == b);
}

static bool commutes(wj_op op) {
    return op == WJ_OP_ADD || op == WJ_OP_MUL || op == WJ_OP_MUL_WIDE_U || op == WJ_OP_AND ||
           op == WJ_OP_OR || op == WJ_OP_XOR || op == WJ_OP_ADD_CARRY || op == WJ_OP_CARRY_OUT;
}

wj_value wj_ir_op(wj_builder *ir, wj_op op, wj_value a, wj_value b, wj_value c, uint64_t imm) {
    bool swap = commutes(op) && wj_ir_is_constant(ir, a, NULL);
    wj_node node = {.op = op, .arg = {swap ? b : a, swap ? a : b, c}, .imm = imm};
    require(a && arguments_fit(ir, &node), &node);
    node.dwords = result_dwords(ir, &node);
    node.uniform = result_is_uniform(ir, &node);
    return make(ir, node);
}

wj_value wj_ir_part(wj_builder *ir, wj_value whole, unsigned first, unsigned dwords) {
    wj_node node = {.op = WJ_OP_PART, .arg = {whole}, .imm = first, .dwords = dwords};
    require(dwords && first + dwords <= wj_ir_dwords(ir, whole), &node);
    node.uniform = wj_ir_is_uniform(ir, whole);
    return make(ir, node);
}

wj_value wj_ir_matrix(wj_builder *ir, wj_matrix matrix, const wj_value *inputs) {
    unsigned sums = (unsigned)matrix.size * matrix.size * matrix.blocks / ir->block.lanes;
    return append(ir, (wj_node){.op = WJ_OP_MATRIX,
                                .arg = {inputs[0], inputs[1], inputs[2],
                                        matrix.sparse || matrix.scaled ? inputs[3] : WJ_NONE,
                                        matrix.scaled ? inputs[4] : WJ_NONE},
                                .matrix = matrix,
                                .dwords = matrix.element == WJ_ELEMENT_F64 ? 2 * sums : sums});
}

void wj_ir_rare_begin(wj_builder *ir, wj_value condition) {
    wj_node node = {.op = WJ_OP_RARE_BEGIN, .arg = {condition}};
    require(!ir->rare && wj_ir_dwords(ir, condition) == 0, &node);
    ir->rare = append(ir, node);
}

wj_value wj_ir_rare_end(wj_builder *ir, wj_value rare, wj_value usual) {
    wj_node node = {
        .op = WJ_OP_RARE_END, .arg = {ir->rare, rare, usual}, .dwords = wj_ir_dwords(ir, usual)};
    require(usual < ir->rare && node.dwords == wj_ir_dwords(ir, rare), &node);
    ir->rare = WJ_NONE;
    return append(ir, node);
}

void wj_ir_assume_scalar(wj_builder *ir, unsigned first, wj_value value) {
    for (unsigned i = 0; i < wj_ir_dwords(ir, value); i++)
        ir->scalars[first + i] = (known_scalar){value, (uint8_t)i};
}

// How many of the registers from `first` came from one place, or are all unknown.
static unsigned scalar_run(const wj_builder *ir, unsigned first, unsigned limit) {
    const known_scalar *known = &ir->scalars[first];
    unsigned run = 1;
    while (run < limit && known[run].value == known->value &&
           (!known->value || known[run].dword == known->dword + run))
        run++;
    return run;
}

wj_value wj_ir_get_scalar(wj_builder *ir, unsigned first, unsigned dwords) {
    wj_node node = {.op = WJ_OP_GET_SCALAR, .uniform = true};
    require(dwords && first + dwords <= WJ_SCALAR_REGISTERS, &node);
    wj_value whole = WJ_NONE;
    for (unsigned at = first; at < first + dwords; at += node.dwords) {
        node.imm = at;
        node.dwords = scalar_run(ir, at, first + dwords - at);
        known_scalar known = ir->scalars[at];
        wj_value piece =
            known.value ? wj_ir_part(ir, known.value, known.dword, node.dwords) : append(ir, node);
        if (!ir->rare && !known.value)
            wj_ir_assume_scalar(ir, at, piece);
        whole = wj_ir_join(ir, whole, piece);
    }
    return whole;
}

void wj_ir_set_scalar(wj_builder *ir, unsigned first, wj_value value) {
    wj_node node = {.op = WJ_OP_SET_SCALAR, .arg = {value}, .imm = first};
    unsigned dwords = wj_ir_dwords(ir, value);
    require(dwords && first + dwords <= WJ_SCALAR_REGISTERS && wj_ir_is_uniform(ir, value), &node);
    append(ir, node);
    wj_ir_assume_scalar(ir, first, value);
}

wj_value wj_ir_get_vector(wj_builder *ir, unsigned first, unsigned dwords) {
    wj_node node = {.op = WJ_OP_GET_VECTOR, .imm = first, .dwords = dwords};
    require(dwords && first + dwords <= WJ_VECTOR_REGISTERS, &node);
    return append(ir, node);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the value has dwords.
void wj_ir_set_vector(wj_builder *ir, unsigned first, wj_value value, wj_value mask) {
    wj_node data = *wj_ir_node(ir, value);
    if (data.op == WJ_OP_PACK) { // The pieces can go straight to their registers.
        wj_ir_set_vector(ir, first, data.arg[0], mask);
        wj_ir_set_vector(ir, first + wj_ir_dwords(ir, data.arg[0]), data.arg[1], mask);
        return;
    }
    wj_node node = {
        .op = WJ_OP_SET_VECTOR, .arg = {value, mask ? mask : wj_ir_bool(ir, true)}, .imm = first};
    require(data.dwords && first + data.dwords <= WJ_VECTOR_REGISTERS, &node);
    require(wj_ir_dwords(ir, mask) == 0, &node);
    append(ir, node);
}

wj_value wj_ir_get_scalar_at(wj_builder *ir, unsigned first, unsigned dwords, wj_value index) {
    return append(ir, (wj_node){.op = WJ_OP_GET_SCALAR_AT,
                                .arg = {index},
                                .imm = first,
                                .dwords = dwords,
                                .uniform = true});
}

wj_value wj_ir_get_vector_at(wj_builder *ir, unsigned first, unsigned dwords, wj_value index) {
    return append(
        ir, (wj_node){.op = WJ_OP_GET_VECTOR_AT, .arg = {index}, .imm = first, .dwords = dwords});
}

void wj_ir_set_scalar_at(wj_builder *ir, unsigned first, wj_value value, wj_value index) {
    append(ir, (wj_node){.op = WJ_OP_SET_SCALAR_AT, .arg = {value, WJ_NONE, index}, .imm = first});
    memset(ir->scalars + (first & WJ_SREG_SHADOWS), 0, sizeof *ir->scalars * WJ_INDEXED_SCALARS);
}

void wj_ir_set_vector_at(wj_builder *ir, unsigned first, wj_value value, wj_value mask,
                         wj_value index) {
    append(ir, (wj_node){.op = WJ_OP_SET_VECTOR_AT,
                         .arg = {value, mask ? mask : wj_ir_bool(ir, true), index},
                         .imm = first});
}

wj_value wj_ir_memory(wj_builder *ir, wj_op op, wj_access access,
                      const wj_value arguments[WJ_MAX_ARGUMENTS]) {
    wj_node node = {.op = op, .access = access};
    memcpy(node.arg, arguments, sizeof node.arg);
    node.dwords = op == WJ_OP_STORE ? 0 : (access.bytes + 3U) / 4;
    node.uniform = op == WJ_OP_LOAD && access.space == WJ_SPACE_GLOBAL && !arguments[WJ_ARG_MASK] &&
                   !arguments[WJ_ARG_ADDRESS];
    if (!node.uniform && !node.arg[WJ_ARG_MASK])
        node.arg[WJ_ARG_MASK] = wj_ir_bool(ir, true);
    return append(ir, node);
}

wj_value wj_ir_effect(wj_builder *ir, wj_op op, wj_value a, uint64_t imm) {
    return append(ir, (wj_node){.op = op,
                                .arg = {a},
                                .imm = imm,
                                .dwords = op == WJ_OP_CLOCK || op == WJ_OP_ARRIVALS ? 2 : 0,
                                .uniform = true});
}

wj_value wj_ir_probe(wj_builder *ir, wj_probe probe, wj_value value, wj_value detail) {
    uint64_t constant;
    if (wj_ir_is_constant(ir, value, &constant) && !constant)
        return value;
    wj_node node = {.op = WJ_OP_PROBE, .arg = {value, detail}, .dwords = 1, .uniform = true};
    _Static_assert(sizeof probe == sizeof node.imm, "requests are hashed with any padding");
    node.probe = probe;
    return append(ir, node);
}

wj_value wj_ir_join_all(wj_builder *ir, const wj_value *parts, unsigned count) {
    wj_value whole = WJ_NONE;
    for (unsigned i = 0; i < count; i++)
        whole = wj_ir_join(ir, whole, parts[i]);
    return whole;
}

wj_value wj_ir_popcount(wj_builder *ir, wj_value a) {
    wj_value low = wj_ir_unary(ir, WJ_OP_POPCOUNT, wj_ir_part(ir, a, 0, 1));
    if (wj_ir_dwords(ir, a) == 1)
        return low;
    return wj_ir_binary(ir, WJ_OP_ADD, low,
                        wj_ir_unary(ir, WJ_OP_POPCOUNT, wj_ir_part(ir, a, 1, 1)));
}

wj_value wj_ir_first_lane(wj_builder *ir, wj_value bits) {
    wj_value less_one = wj_ir_with_k(ir, WJ_OP_SUB, bits, 1);
    return wj_ir_popcount(ir, wj_ir_binary(ir, WJ_OP_AND, less_one, wj_ir_not(ir, bits)));
}

wj_value wj_ir_zeros(wj_builder *ir, unsigned dwords) {
    unsigned made = dwords <= 2 ? dwords : 2 - dwords % 2;
    wj_value zeros = wj_ir_constant(ir, made, 0);
    for (; made < dwords; made += 2)
        zeros = wj_ir_binary(ir, WJ_OP_PACK, wj_ir_u64(ir, 0), zeros);
    return zeros;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the value has dwords.
bool wj_ir_is_zeros(const wj_builder *ir, wj_value value) {
    const wj_node *node = wj_ir_node(ir, value);
    if (node->op == WJ_OP_PACK || node->op == WJ_OP_PART)
        return wj_ir_is_zeros(ir, node->arg[0]) &&
               (node->op == WJ_OP_PART || wj_ir_is_zeros(ir, node->arg[1]));
    return value && node->op == WJ_OP_CONSTANT && !node->imm;
}
