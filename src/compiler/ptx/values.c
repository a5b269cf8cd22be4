#include "compiler/ptx/values.h"

#include "compiler/ptx/arithmetic.h"
#include "compiler/ptx/lanes.h"
#include "compiler/ptx/matrix.h"
#include "compiler/ptx/start.h"
#include "util/util.h"

static wj_ptx_slot uniform(wj_ptx value) {
    return (wj_ptx_slot){{value, value}, NULL};
}

// It goes in a register, since a float instruction would take an immediate as a number.
static wj_ptx_slot constant(wj_ptx_text *t, bool is_condition, uint32_t bits, unsigned forms) {
    wj_ptx every = bits == UINT32_MAX ? wj_ptx_yes : bits ? NULL : wj_ptx_no;
    if (is_condition)
        return uniform(every);
    wj_ptx_slot slot =
        uniform(forms & WJ_NEEDS_BITS || !every ? WJ_B32(t, "mov.b32", wj_ptx_k(t, bits)) : NULL);
    slot.own_bit = every;
    return slot;
}

static wj_ptx logic(wj_ptx_text *t, wj_op op, bool of_predicates, wj_ptx a, wj_ptx b) {
    if (!of_predicates)
        return WJ_B32(t, op == WJ_OP_AND ? "and.b32" : op == WJ_OP_OR ? "or.b32" : "xor.b32", a, b);
    if (op == WJ_OP_XOR)
        return b == wj_ptx_yes ? wj_ptx_not(t, a) : WJ_TEST(t, "xor.pred", a, b);
    return op == WJ_OP_AND ? wj_ptx_and(t, a, b) : wj_ptx_or(t, a, b);
}

static wj_ptx_slot combine(wj_ptx_emitter *e, const wj_node *node, unsigned dword, unsigned forms) {
    const wj_ptx_slot *a = wj_ptx_slots(e, node->arg[0]) + dword;
    const wj_ptx_slot *b = wj_ptx_slots(e, node->arg[1]) + dword;
    wj_ptx_slot slot = {0};
    for (unsigned half = 0; half < e->halves && forms & WJ_NEEDS_BITS; half++)
        slot.half[half] = logic(e->t, node->op, !node->dwords, a->half[half], b->half[half]);
    if (forms & WJ_NEEDS_OWN_BIT)
        slot.own_bit = logic(e->t, node->op, true, a->own_bit, b->own_bit);
    return slot;
}

static wj_ptx_slot read_register(wj_ptx_emitter *e, const wj_node *node, unsigned dword,
                                 unsigned forms) {
    wj_ptx_text *t = e->t;
    unsigned reg = (unsigned)node->imm + dword;
    wj_ptx_slot slot = {0};
    for (unsigned half = 0; half < e->halves && node->op == WJ_OP_GET_VECTOR; half++)
        slot.half[half] = wj_ptx_copy(t, WJ_PTX_B32, wj_ptx_format(t, "%%v%u", 2 * reg + half));
    if (node->op == WJ_OP_GET_SCALAR && forms & WJ_NEEDS_BITS)
        slot = uniform(wj_ptx_copy(t, WJ_PTX_B32, wj_ptx_format(t, "%%s%u", reg)));
    if (node->op == WJ_OP_GET_SCALAR && forms & WJ_NEEDS_OWN_BIT)
        slot.own_bit = wj_ptx_copy(t, WJ_PTX_PREDICATE, wj_ptx_format(t, "%%m%u", reg));
    return slot;
}

static void write_register(wj_ptx_emitter *e, const wj_node *node, unsigned dword, unsigned forms) {
    wj_ptx_text *t = e->t;
    unsigned reg = (unsigned)node->imm + dword;
    const wj_ptx_slot *value = wj_ptx_slots(e, node->arg[0]) + dword;
    if (node->op == WJ_OP_SET_SCALAR && forms & WJ_NEEDS_BITS)
        wj_ptx_line(t, "mov.b32 %%s%u, %s", reg, value->half[0]);
    if (node->op == WJ_OP_SET_SCALAR && forms & WJ_NEEDS_OWN_BIT)
        wj_ptx_line(t, "mov.pred %%m%u, %s", reg, value->own_bit);
    const wj_traits *mask = wj_ptx_traits(e, node->arg[1]);
    for (unsigned half = 0; half < e->halves && node->op == WJ_OP_SET_VECTOR && forms; half++)
        wj_ptx_line(t, "%smov.b32 %%v%u, %s",
                    mask->flags & WJ_IS_CONSTANT && mask->most
                        ? ""
                        : wj_ptx_if(t, wj_ptx_whole(e, node->arg[1], half)),
                    2 * reg + half, value->half[half]);
}

static wj_ptx_slot ballot(wj_ptx_emitter *e, const wj_node *node, unsigned half, unsigned forms) {
    wj_ptx holds = wj_ptx_whole(e, node->arg[0], half);
    wj_ptx_slot slot =
        uniform(forms & WJ_NEEDS_BITS ? WJ_B32(e->t, "vote.sync.ballot.b32", holds, "-1") : NULL);
    slot.own_bit = holds;
    return slot;
}

static wj_ptx_slot test_mask(wj_ptx_emitter *e, const wj_node *node) {
    wj_ptx any = wj_ptx_no;
    for (unsigned dword = 0; dword < wj_ptx_node(e, node->arg[0])->dwords; dword++)
        any = wj_ptx_or(e->t, any, wj_ptx_slots(e, node->arg[0])[dword].own_bit);
    any = wj_ptx_any(e->t, any);
    return uniform(node->imm == WJ_EQUAL ? wj_ptx_not(e->t, any) : any);
}

static wj_ptx in_half(wj_ptx_emitter *e, const wj_node *node, unsigned half) {
    wj_ptx_text *t = e->t;
    switch (node->op) {
    case WJ_OP_PC:
        return WJ_B64(t, "add.u64", wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_PC),
                      wj_ptx_k(t, (uint64_t)e->block->place.offset + node->imm));
    case WJ_OP_LANE_CONSTANT:
        return wj_ptx_table(t, e->block->ir.tables[node->imm].lane + WJ_WARP * half);
    case WJ_OP_LANE_BIT: return wj_ptx_slots(e, node->arg[0])[half].own_bit;
    default:
        return (wj_op_kind_of(node->op) == WJ_KIND_FLOAT ? wj_ptx_float : wj_ptx_integer)(e, node,
                                                                                          half);
    }
}

// For a node whose dwords come all at once.
static void compute(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result) {
    if (wj_tests_mask(e->block, e->traits, node)) {
        *result = test_mask(e, node);
    } else if (node->op == WJ_OP_MATRIX) {
        wj_ptx_multiply(e, node, result);
    } else if (wj_op_kind_of(node->op) == WJ_KIND_LANES && node->op != WJ_OP_LANE_BIT) {
        wj_ptx_move_lanes(e, node, result);
    } else {
        for (unsigned half = 0; half < e->halves; half++) {
            wj_ptx whole = in_half(e, node, half);
            for (unsigned dword = 0; dword < WJ_MAX(node->dwords, 1U); dword++)
                result[dword].half[half] =
                    node->dwords == 2 ? wj_ptx_dword(e->t, whole, dword) : whole;
        }
    }
}

// Says false for a node whose dwords do not come one by one.
static bool make_dword(wj_ptx_emitter *e, const wj_node *node, unsigned dword, unsigned at) {
    unsigned forms = e->forms[at], first = wj_ptx_node(e, node->arg[0])->dwords;
    wj_ptx_slot *slot = &e->slots[at];
    switch (node->op) {
    case WJ_OP_PART: *slot = wj_ptx_slots(e, node->arg[0])[node->imm + dword]; return true;
    case WJ_OP_PACK:
        *slot = wj_ptx_slots(e, node->arg[dword >= first])[dword < first ? dword : dword - first];
        return true;
    case WJ_OP_AND:
    case WJ_OP_OR:
    case WJ_OP_XOR: *slot = combine(e, node, dword, forms); return true;
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_VECTOR: *slot = read_register(e, node, dword, forms); return true;
    case WJ_OP_BALLOT: *slot = ballot(e, node, dword, forms); return true;
    case WJ_OP_LOAD:
        *slot = uniform(wj_ptx_parameter(e->t, WJ_PTX_B32, 4U * e->traits[at].parameter));
        return true;
    default: return false;
    }
}

void wj_ptx_complete(wj_ptx_emitter *e, wj_value value) {
    for (unsigned at = e->block->first_dword[value]; at < e->block->first_dword[value + 1]; at++)
        if (e->forms[at] & WJ_NEEDS_OWN_BIT && !e->slots[at].own_bit)
            e->slots[at].own_bit = wj_ptx_own_bit(e->t, e->slots[at].half[0]);
}

void wj_ptx_value(wj_ptx_emitter *e, wj_value value) {
    const wj_node *node = wj_ptx_node(e, value);
    unsigned first = e->block->first_dword[value], end = e->block->first_dword[value + 1];
    bool is_computed = false;
    for (unsigned at = first; at < end; at++) {
        if (node->op == WJ_OP_SET_SCALAR || node->op == WJ_OP_SET_VECTOR)
            write_register(e, node, at - first, e->demand->by_definition[e->block->defs[at]]);
        else if (e->forms[at] && e->traits[at].flags & WJ_IS_CONSTANT)
            e->slots[at] = constant(e->t, !node->dwords, e->traits[at].most, e->forms[at]);
        else if (e->forms[at])
            is_computed |= !make_dword(e, node, at - first, at);
    }
    if (is_computed)
        compute(e, node, e->slots + first);
    wj_ptx_complete(e, value);
}
