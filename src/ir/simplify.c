#include "ir/simplify.h"

#include "ir/evaluate.h"

static uint64_t all_ones(unsigned dwords) {
    return dwords == 1 ? UINT32_MAX : UINT64_MAX;
}

static bool is(const wj_builder *ir, wj_value value, uint64_t expected) {
    uint64_t constant;
    return wj_ir_is_constant(ir, value, &constant) && constant == expected;
}

static wj_value fold(wj_builder *ir, const wj_node *node) {
    uint64_t constants[3] = {0};
    for (unsigned i = 0; i < 3; i++)
        if (node->arg[i] && !wj_ir_is_constant(ir, node->arg[i], &constants[i]))
            return WJ_NONE;
    bool wide = wj_ir_dwords(ir, node->arg[0]) != 1;
    return wj_ir_constant(
        ir, node->dwords,
        wj_evaluate(node->op, wide, constants[0], constants[1], constants[2], node->imm));
}

static bool leaf_in_lane(const wj_builder *ir, wj_value value, unsigned lane, uint64_t *result) {
    const wj_lane_table *table = wj_ir_table_of(ir, value);
    if (table)
        *result = table->lane[lane];
    return table || (wj_ir_dwords(ir, value) <= 1 && wj_ir_is_constant(ir, value, result));
}

// A table cannot hold a condition, so a comparison is worked out where it is used.
static bool argument_in_lane(const wj_builder *ir, wj_value value, unsigned lane,
                             uint64_t *result) {
    const wj_node *node = wj_ir_node(ir, value);
    uint64_t a, b;
    if (node->op != WJ_OP_COMPARE)
        return leaf_in_lane(ir, value, lane, result);
    if (!leaf_in_lane(ir, node->arg[0], lane, &a) || !leaf_in_lane(ir, node->arg[1], lane, &b))
        return false;
    *result = wj_evaluate(WJ_OP_COMPARE, false, a, b, 0, node->imm);
    return true;
}

// A lane finds its number by arithmetic on tables, and from that the lane to take from in a
// shuffle.
static wj_value fold_tables(wj_builder *ir, const wj_node *node) {
    wj_lane_table table;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++) {
        uint64_t s[3] = {0};
        for (unsigned i = 0; i < 3; i++)
            if (node->arg[i] && !argument_in_lane(ir, node->arg[i], lane, &s[i]))
                return WJ_NONE;
        uint32_t result = (uint32_t)wj_evaluate(node->op, false, s[0], s[1], s[2], node->imm);
        if (result > UINT8_MAX && lane < wj_ir_lanes(ir))
            return WJ_NONE;
        table.lane[lane] = (uint8_t)result;
    }
    return wj_ir_lane_constant(ir, &table);
}

static wj_value simplify_part(wj_builder *ir, const wj_node *node) {
    wj_node whole = *wj_ir_node(ir, node->arg[0]);
    unsigned first = (unsigned)node->imm;
    if (node->dwords == whole.dwords)
        return node->arg[0];
    if (whole.op == WJ_OP_CONSTANT)
        return wj_ir_u32(ir, (uint32_t)(whole.imm >> 32 * first));
    if (whole.op == WJ_OP_PART)
        return wj_ir_part(ir, whole.arg[0], (unsigned)whole.imm + first, node->dwords);
    if (whole.op != WJ_OP_PACK)
        return WJ_NONE;
    unsigned split = wj_ir_dwords(ir, whole.arg[0]);
    if (first >= split)
        return wj_ir_part(ir, whole.arg[1], first - split, node->dwords);
    if (first + node->dwords <= split)
        return wj_ir_part(ir, whole.arg[0], first, node->dwords);
    return WJ_NONE;
}

static wj_value simplify_pack(wj_builder *ir, const wj_node *node) {
    wj_node low = *wj_ir_node(ir, node->arg[0]);
    wj_node high = *wj_ir_node(ir, node->arg[1]);
    if (low.op == WJ_OP_CONSTANT && high.op == WJ_OP_CONSTANT && node->dwords == 2)
        return wj_ir_u64(ir, high.imm << 32 | low.imm);
    if (low.op == WJ_OP_PART && high.op == WJ_OP_PART && low.arg[0] == high.arg[0] &&
        low.imm + low.dwords == high.imm)
        return wj_ir_part(ir, low.arg[0], (unsigned)low.imm, node->dwords);
    return WJ_NONE;
}

// A flag that was made from a condition, as SCC is, and is then tested.
static wj_value simplify_compare(wj_builder *ir, const wj_node *node) {
    unsigned relations = node->imm & (WJ_LESS | WJ_EQUAL | WJ_GREATER);
    if (relations == 0 || relations == (WJ_LESS | WJ_EQUAL | WJ_GREATER))
        return wj_ir_bool(ir, relations != 0);
    wj_node flag = *wj_ir_node(ir, node->arg[0]);
    if (flag.op != WJ_OP_SELECT || !wj_ir_is_constant(ir, node->arg[1], NULL) ||
        !wj_ir_is_constant(ir, flag.arg[1], NULL) || !wj_ir_is_constant(ir, flag.arg[2], NULL))
        return WJ_NONE;
    wj_value when_set = wj_ir_compare(ir, flag.arg[1], (unsigned)node->imm, node->arg[1]);
    wj_value when_clear = wj_ir_compare(ir, flag.arg[2], (unsigned)node->imm, node->arg[1]);
    return wj_ir_select(ir, flag.arg[0], when_set, when_clear);
}

static wj_value simplify_select(wj_builder *ir, const wj_node *node) {
    wj_value when = node->arg[0], a = node->arg[1], b = node->arg[2];
    if (a == b || is(ir, when, UINT64_MAX))
        return a;
    if (is(ir, when, 0))
        return b;
    if (node->dwords != 0)
        return WJ_NONE;
    if (is(ir, b, 0))
        return wj_ir_binary(ir, WJ_OP_AND, when, a);
    if (is(ir, a, 0))
        return wj_ir_binary(ir, WJ_OP_AND, wj_ir_not(ir, when), b);
    return WJ_NONE;
}

// The builder has put a constant second.
static wj_value simplify_arithmetic(wj_builder *ir, const wj_node *node) {
    wj_value a = node->arg[0], b = node->arg[1];
    uint64_t constant;
    if (a == b && (node->op == WJ_OP_AND || node->op == WJ_OP_OR))
        return a;
    if (is(ir, a, 0) && (wj_op_shifts(node->op) || (node->op == WJ_OP_FUNNEL && a == b)))
        return a;
    if (!wj_ir_is_constant(ir, b, &constant))
        return WJ_NONE;
    if (node->op == WJ_OP_AND && constant == UINT16_MAX &&
        wj_ir_node(ir, a)->op == WJ_OP_F16_FROM_F32)
        return a;
    bool ones = constant == all_ones(node->dwords);
    switch (node->op) {
    case WJ_OP_ADD:
    case WJ_OP_SUB:
    case WJ_OP_XOR: return constant == 0 ? a : WJ_NONE;
    case WJ_OP_OR: return constant == 0 ? a : ones ? b : WJ_NONE;
    case WJ_OP_AND: return constant == 0 ? b : ones ? a : WJ_NONE;
    case WJ_OP_MUL: return constant == 0 ? b : constant == 1 ? a : WJ_NONE;
    case WJ_OP_MUL_WIDE_U: return constant == 0 ? wj_ir_u64(ir, 0) : WJ_NONE;
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S: return constant % (node->dwords == 1 ? 32 : 64) == 0 ? a : WJ_NONE;
    default: return WJ_NONE;
    }
}

static wj_value simplify_integer(wj_builder *ir, const wj_node *node) {
    if (node->op == WJ_OP_PART)
        return simplify_part(ir, node);
    if (node->op == WJ_OP_PACK)
        return simplify_pack(ir, node);
    wj_value folded = fold(ir, node);
    if (!folded && node->dwords == 1 && !node->uniform)
        folded = fold_tables(ir, node);
    if (folded)
        return folded;
    switch (node->op) {
    case WJ_OP_COMPARE: return simplify_compare(ir, node);
    case WJ_OP_SELECT: return simplify_select(ir, node);
    case WJ_OP_ADD_CARRY:
    case WJ_OP_SUB_BORROW:
        if (!is(ir, node->arg[2], 0))
            return WJ_NONE;
        return wj_ir_binary(ir, node->op == WJ_OP_ADD_CARRY ? WJ_OP_ADD : WJ_OP_SUB, node->arg[0],
                            node->arg[1]);
    default: return simplify_arithmetic(ir, node);
    }
}

static wj_value simplify_lanes(wj_builder *ir, const wj_node *node) {
    wj_node a = *wj_ir_node(ir, node->arg[0]);
    switch (node->op) {
    case WJ_OP_BALLOT:
        if (a.op == WJ_OP_LANE_BIT)
            return a.arg[0];
        return a.op == WJ_OP_CONSTANT ? wj_ir_constant(ir, node->dwords, a.imm) : WJ_NONE;
    case WJ_OP_LANE_BIT:
        if (a.op == WJ_OP_BALLOT)
            return a.arg[0];
        if (a.op == WJ_OP_CONSTANT && (a.imm == 0 || a.imm == all_ones(a.dwords)))
            return wj_ir_bool(ir, a.imm != 0);
        return WJ_NONE;
    case WJ_OP_READ_LANE:
    case WJ_OP_GATHER_LANES: return a.uniform ? node->arg[0] : WJ_NONE;
    default: return WJ_NONE;
    }
}

// What a per-lane float is the negative of, if anything.
static wj_value negative_of(const wj_builder *ir, wj_value value) {
    const wj_node *node = wj_ir_node(ir, value);
    bool flips = node->op == WJ_OP_XOR && !node->uniform &&
                 is(ir, node->arg[1], all_ones(node->dwords) / 2 + 1);
    return flips ? node->arg[0] : WJ_NONE;
}

// Packed and f64 subtractions are sums with a negated source. Only a NaN's sign and payload, which
// are left open, can tell the two apart.
static wj_value simplify_sum(wj_builder *ir, const wj_node *node) {
    for (unsigned i = 0; i < 2; i++) {
        wj_value subtracted = negative_of(ir, node->arg[!i]);
        if (subtracted)
            return wj_ir_op(ir, WJ_OP_FSUB, node->arg[i], subtracted, WJ_NONE, node->imm);
    }
    return WJ_NONE;
}

static wj_value simplify_float(wj_builder *ir, const wj_node *node) {
    if (node->op == WJ_OP_FADD)
        return simplify_sum(ir, node);
    wj_node a = *wj_ir_node(ir, node->arg[0]);
    if (node->op == WJ_OP_F32_FROM_F16 && a.op == WJ_OP_AND && is(ir, a.arg[1], UINT16_MAX))
        return wj_ir_op(ir, node->op, a.arg[0], WJ_NONE, WJ_NONE, node->imm);
    return WJ_NONE;
}

wj_value wj_simplify(wj_builder *ir, const wj_node *node) {
    switch (wj_op_kind_of(node->op)) {
    case WJ_KIND_INTEGER: return simplify_integer(ir, node);
    case WJ_KIND_FLOAT: return simplify_float(ir, node);
    case WJ_KIND_LANES: return simplify_lanes(ir, node);
    default: return WJ_NONE;
    }
}
