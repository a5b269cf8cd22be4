#include "ir/passes/unindex.h"

#include "ir/copy.h"

enum { MOST_NODES = 60000, NODES_PER_CHOICE = 6 };

static bool is_indexed(const wj_node *node) {
    return node->op == WJ_OP_GET_SCALAR_AT || node->op == WJ_OP_SET_SCALAR_AT ||
           node->op == WJ_OP_GET_VECTOR_AT || node->op == WJ_OP_SET_VECTOR_AT;
}

static wj_value reaches(wj_builder *ir, const wj_node *node, wj_value index, unsigned reg) {
    return wj_ir_compare(ir, index, WJ_EQUAL, wj_ir_constant(ir, 1, (uint32_t)(reg - node->imm)));
}

static wj_value choose(wj_builder *ir, const wj_node *node, unsigned registers) {
    wj_value whole = WJ_NONE;
    for (unsigned dword = 0; dword < node->dwords; dword++) {
        wj_value part = WJ_NONE;
        for (unsigned reg = 0; reg + node->dwords <= registers; reg++) {
            wj_value each =
                (node->uniform ? wj_ir_get_scalar : wj_ir_get_vector)(ir, reg + dword, 1);
            part = part ? wj_ir_select(ir, reaches(ir, node, node->arg[0], reg), each, part) : each;
        }
        whole = wj_ir_join(ir, whole, part);
    }
    return whole;
}

static void offer(wj_builder *ir, const wj_node *node, unsigned registers) {
    unsigned dwords = wj_ir_dwords(ir, node->arg[0]);
    for (unsigned reg = 0; reg + dwords <= registers; reg++) {
        wj_value when = reaches(ir, node, node->arg[2], reg);
        for (unsigned dword = 0; dword < dwords; dword++) {
            wj_value part = wj_ir_part(ir, node->arg[0], dword, 1);
            if (node->op == WJ_OP_SET_VECTOR_AT)
                wj_ir_set_vector(ir, reg + dword, part,
                                 wj_ir_binary(ir, WJ_OP_AND, node->arg[1], when));
            else
                wj_ir_set_scalar(
                    ir, reg + dword,
                    wj_ir_select(ir, when, part, wj_ir_get_scalar(ir, reg + dword, 1)));
        }
    }
}

static unsigned registers_for(const wj_node *node, unsigned vector_registers) {
    bool is_scalar = node->op == WJ_OP_GET_SCALAR_AT || node->op == WJ_OP_SET_SCALAR_AT;
    return is_scalar ? WJ_INDEXED_SCALARS : vector_registers;
}

static wj_block rewrite(const wj_block *block, unsigned vector_registers) {
    wj_copier copier = wj_copier_begin(block);
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_node node = wj_renamed(&copier, i);
        if (!is_indexed(&node))
            wj_copy_node(&copier, i);
        else if (wj_op_kind_of(node.op) == WJ_KIND_READ)
            copier.copies[i] = choose(copier.ir, &node, registers_for(&node, vector_registers));
        else
            offer(copier.ir, &node, registers_for(&node, vector_registers));
    }
    return wj_copier_finish(&copier);
}

bool wj_unindex(wj_kernel_ir *kernel, unsigned vector_registers) {
    for (wj_kernel_block *block = kernel->blocks + 1; block < kernel->blocks + kernel->block_count;
         block++) {
        const wj_block *ir = &block->ir;
        unsigned choices = 0;
        for (const wj_node *node = ir->nodes; node < ir->nodes + ir->node_count; node++)
            if (is_indexed(node))
                choices += registers_for(node, vector_registers) *
                           (node->dwords ? node->dwords : ir->nodes[node->arg[0]].dwords);
        if (ir->node_count + NODES_PER_CHOICE * choices > MOST_NODES)
            return false;
        if (choices)
            wj_replace_ir(block, rewrite(ir, vector_registers));
    }
    return true;
}
