#include "compiler/ptx/demand.h"

#include "util/util.h"

#include <stdlib.h>

typedef struct {
    const wj_kernel_ir *kernel;
    wj_demand found;
    bool changed;
    // Of the block at hand.
    const wj_kernel_block *block;
    const wj_traits *traits;
    uint8_t *needs;
} finder;

bool wj_tests_mask(const wj_kernel_block *block, const wj_traits *traits, const wj_node *node) {
    if (node->op != WJ_OP_COMPARE || !node->uniform ||
        (node->imm != WJ_EQUAL && node->imm != (WJ_LESS | WJ_GREATER)))
        return false;
    const wj_node *other = &block->ir.nodes[node->arg[1]];
    return other->op == WJ_OP_CONSTANT && !other->imm &&
           traits[block->first_dword[node->arg[0]]].flags & WJ_IS_MASK;
}

static void need_definition(finder *f, wj_def def, unsigned forms) {
    f->changed |= (forms & ~f->found.by_definition[def]) != 0;
    f->found.by_definition[def] |= forms;
}

static void need_dword(finder *f, wj_value value, unsigned dword, unsigned forms) {
    f->needs[f->block->first_dword[value] + dword] |= forms;
}

static void need_value(finder *f, wj_value value, unsigned forms) {
    for (unsigned dword = 0; value && dword < WJ_MAX(f->block->ir.nodes[value].dwords, 1U); dword++)
        need_dword(f, value, dword, forms);
}

static void need_arguments(finder *f, const wj_node *node) {
    for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++)
        need_value(f, node->arg[i], WJ_NEEDS_BITS);
}

static void visit_write(finder *f, const wj_node *node, unsigned dword, wj_def def) {
    unsigned forms = f->found.by_definition[def];
    const wj_traits *mask = &f->traits[f->block->first_dword[node->arg[1]]];
    need_dword(f, node->arg[0], dword, forms);
    if (node->op == WJ_OP_SET_SCALAR || !forms || (mask->flags & WJ_IS_CONSTANT && mask->most))
        return;
    need_value(f, node->arg[1], WJ_NEEDS_BITS);
    need_definition(f, f->kernel->definitions[def].earlier, forms);
}

static void visit_dword(finder *f, const wj_node *node, unsigned dword, unsigned at) {
    unsigned forms = f->traits[at].flags & WJ_IS_CONSTANT ? 0 : f->needs[at];
    unsigned first = f->block->ir.nodes[node->arg[0]].dwords;
    if (node->op == WJ_OP_SET_SCALAR || node->op == WJ_OP_SET_VECTOR) {
        visit_write(f, node, dword, f->block->defs[at]);
    } else if (node->op == WJ_OP_GET_SCALAR) {
        need_definition(f, f->block->defs[at], forms);
    } else if (node->op == WJ_OP_PART) {
        need_dword(f, node->arg[0], (unsigned)node->imm + dword, forms);
    } else if (node->op == WJ_OP_PACK) {
        need_dword(f, node->arg[dword >= first], dword - (dword < first ? 0 : first), forms);
    } else if (wj_is_logic(node)) {
        need_dword(f, node->arg[0], dword, forms);
        need_dword(f, node->arg[1], dword, forms);
    } else if (node->op == WJ_OP_GET_VECTOR) {
        need_definition(f, f->block->defs[at], forms ? WJ_NEEDS_BITS : 0);
    } else if (forms && (node->op == WJ_OP_LANE_BIT || wj_tests_mask(f->block, f->traits, node))) {
        need_value(f, node->arg[0], WJ_NEEDS_OWN_BIT);
    } else if (node->op == WJ_OP_LOAD && f->traits[at].parameter) {
        return;
    } else if (forms || wj_op_kind_of(node->op) == WJ_KIND_EFFECT) {
        need_arguments(f, node);
    }
}

static void visit_block(finder *f, uint32_t index) {
    const wj_kernel_block *block = f->block = &f->kernel->blocks[index];
    f->needs = f->found.by_block[index];
    need_value(f, block->ir.exit.value, WJ_NEEDS_BITS);
    for (unsigned i = block->ir.node_count - 1; i > 0; i--)
        for (unsigned at = block->first_dword[i]; at < block->first_dword[i + 1]; at++)
            visit_dword(f, &block->ir.nodes[i], at - block->first_dword[i], at);
    for (unsigned reg = 0; reg < WJ_KERNEL_REGISTERS && block->predecessors.count > 1; reg++) {
        const wj_definition *phi = &f->kernel->definitions[block->at_start[reg]];
        for (unsigned i = 0;
             phi->kind == WJ_DEF_PHI && phi->block == index && i < block->predecessors.count; i++)
            need_definition(f, f->kernel->operands[phi->earlier + i],
                            f->found.by_definition[block->at_start[reg]]);
    }
}

wj_demand wj_find_demand(const wj_kernel_ir *kernel, const wj_kernel_traits *traits) {
    finder f = {.kernel = kernel,
                .found = {wj_allocate(kernel->definition_count, 1),
                          (uint8_t **)wj_allocate(kernel->block_count, sizeof(uint8_t *))},
                .changed = true};
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        const wj_kernel_block *block = &kernel->blocks[i];
        f.found.by_block[i] = wj_allocate(block->first_dword[block->ir.node_count] + 1, 1);
    }
    while (f.changed) {
        f.changed = false;
        for (uint32_t i = kernel->block_count - 1; i > 0; i--) {
            f.traits = traits->by_block[i];
            if (kernel->blocks[i].predecessors.count)
                visit_block(&f, i);
        }
    }
    return f.found;
}

void wj_demand_free(wj_demand *demand, const wj_kernel_ir *kernel) {
    for (uint32_t i = 0; i < kernel->block_count; i++)
        free(demand->by_block[i]);
    free((void *)demand->by_block);
    free(demand->by_definition);
}
