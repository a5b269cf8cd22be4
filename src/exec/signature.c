#include "exec/signature.h"

static wj_operands operands_of(const wj_node *node) {
    switch (node->op) {
    case WJ_OP_SET_VECTOR:
    case WJ_OP_STORE:
    case WJ_OP_OUTSIDE:
    case WJ_OP_FCOMPARE: return WJ_ON_ROWS;
    case WJ_OP_COMPARE:
    case WJ_OP_CARRY_OUT:
    case WJ_OP_BORROW_OUT: return node->uniform ? WJ_ON_SCALARS : WJ_ON_ROWS;
    case WJ_OP_GET_VECTOR_AT: return WJ_ON_SCALARS;
    default: return wj_in_rows(node) ? WJ_ON_ROWS : WJ_ON_SCALARS;
    }
}

bool wj_takes_rows(const wj_block *block, const wj_node *node, unsigned index) {
    if (block->nodes[node->arg[index]].dwords == 0)
        return false;
    switch (node->op) {
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return index != WJ_ARG_BASE && index != WJ_ARG_SCALAR_OFFSET;
    case WJ_OP_READ_LANE:
    case WJ_OP_SET_VECTOR_AT: return index == 0;
    default: return operands_of(node) == WJ_ON_ROWS;
    }
}

bool wj_is_arithmetic(const wj_node *node) {
    wj_op_kind kind = wj_op_kind_of(node->op);
    return (kind == WJ_KIND_INTEGER || kind == WJ_KIND_FLOAT) && node->op != WJ_OP_PART &&
           node->op != WJ_OP_PACK && node->op != WJ_OP_RARE_BEGIN;
}

static wj_width width_of(const wj_block *block, const wj_node *node) {
    if (!wj_is_arithmetic(node))
        return WJ_NARROW;
    bool picks = node->op == WJ_OP_SELECT || node->op == WJ_OP_RARE_END;
    return block->nodes[node->arg[picks]].dwords == 1 ? WJ_NARROW : WJ_WIDE;
}

wj_step wj_plain_step(unsigned op, wj_operands operands, unsigned dwords) {
    wj_step step = {.result = WJ_ABSENT,
                    .mask = offsetof(wj_wave, all_lanes),
                    .id = (uint16_t)WJ_HANDLER(op, operands, WJ_NARROW),
                    .dwords = (uint8_t)dwords};
    for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++)
        step.arg[i] = WJ_ABSENT;
    return step;
}

wj_step wj_step_for(const wj_block *block, const wj_node *node) {
    bool writes_argument = node->op == WJ_OP_SET_SCALAR_AT || node->op == WJ_OP_SET_VECTOR_AT;
    wj_step step =
        wj_plain_step(node->op, operands_of(node),
                      writes_argument ? block->nodes[node->arg[0]].dwords : node->dwords);
    step.id += width_of(block, node);
    step.imm = node->imm;
    step.address_dwords = block->nodes[node->arg[WJ_ARG_ADDRESS]].dwords;
    return step;
}

unsigned wj_first_handler(const wj_step *step) {
    switch (wj_step_op(step)) {
    case WJ_OP_FADD:
    case WJ_OP_FSUB:
    case WJ_OP_FMUL:
    case WJ_OP_FMA:
    case WJ_OP_FDIV:
    case WJ_OP_FSQRT:
    case WJ_OP_F16_FROM_F32:
    case WJ_OP_F32_FROM_F64:
    case WJ_OP_F32_FROM_I32:
    case WJ_OP_F32_FROM_U32:
        if (step->imm != WJ_ROUND_NEAREST)
            return WJ_HANDLER(WJ_STEP_ROUNDED, WJ_ON_SCALARS, WJ_NARROW);
        return step->id;
    default: return step->id;
    }
}
