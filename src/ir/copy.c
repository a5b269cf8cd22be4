#include "ir/copy.h"

#include "util/util.h"

#include <stdlib.h>

wj_copier wj_copier_begin(const wj_block *block) {
    wj_builder *ir = wj_ir_begin(block->lanes);
    return (wj_copier){.block = block,
                       .ir = ir,
                       .copies = wj_allocate(block->node_count, sizeof(wj_value)),
                       .exec = wj_ir_get_scalar(ir, WJ_SREG_EXEC, block->lanes / 32)};
}

wj_block wj_copier_finish(wj_copier *copier) {
    wj_exit exit = copier->block->exit;
    exit.value = copier->copies[exit.value];
    free(copier->copies);
    return wj_ir_finish(copier->ir, exit, copier->block->bytes);
}

wj_node wj_renamed(const wj_copier *copier, wj_value original) {
    wj_node node = copier->block->nodes[original];
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        node.arg[a] = copier->copies[node.arg[a]];
    return node;
}

// Arithmetic is not simplified again, which could give another NaN.
static wj_value copy(wj_copier *copier, wj_node node) {
    wj_builder *ir = copier->ir;
    unsigned first = (unsigned)node.imm;
    switch (node.op) {
    case WJ_OP_CONSTANT: return wj_ir_constant(ir, node.dwords, node.imm);
    case WJ_OP_LANE_CONSTANT: return wj_ir_lane_constant(ir, &copier->block->tables[node.imm]);
    case WJ_OP_GET_SCALAR: return wj_ir_get_scalar(ir, first, node.dwords);
    case WJ_OP_SET_SCALAR: wj_ir_set_scalar(ir, first, node.arg[0]); return WJ_NONE;
    case WJ_OP_SET_SCALAR_AT:
        wj_ir_set_scalar_at(ir, first, node.arg[0], node.arg[2]);
        return WJ_NONE;
    case WJ_OP_RARE_BEGIN:
        copier->in_bracket = true;
        wj_ir_rare_begin(ir, node.arg[0]);
        return WJ_NONE;
    case WJ_OP_RARE_END:
        copier->in_bracket = false;
        return wj_ir_rare_end(ir, node.arg[1], node.arg[2]);
    default: return wj_ir_append(ir, node);
    }
}

void wj_copy_node(wj_copier *copier, wj_value original) {
    copier->copies[original] = copy(copier, wj_renamed(copier, original));
}
