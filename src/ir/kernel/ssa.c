#include "ir/kernel/ssa.h"

#include "util/util.h"

#include <stdlib.h>

typedef wj_def register_file[WJ_KERNEL_REGISTERS];

typedef struct {
    wj_kernel_ir *kernel;
    register_file *at_end; // By block, what it has written itself.
    uint32_t definition_capacity, operand_capacity;
} linker;

static wj_def define(linker *l, wj_def_kind kind, unsigned reg, uint32_t block) {
    wj_kernel_ir *kernel = l->kernel;
    if (kernel->definition_count == l->definition_capacity) {
        l->definition_capacity = 2 * l->definition_capacity + 1024;
        kernel->definitions =
            wj_reallocate(kernel->definitions, l->definition_capacity, sizeof(wj_definition));
    }
    kernel->definitions[kernel->definition_count] =
        (wj_definition){.kind = (uint8_t)kind, .reg = (uint16_t)reg, .block = block};
    return kernel->definition_count++;
}

// The registers that a node reads or writes by name.
typedef struct {
    unsigned first, count;
    bool writes;
} register_use;

static register_use use_of(const wj_block *ir, const wj_node *node) {
    bool writes = node->op == WJ_OP_SET_SCALAR || node->op == WJ_OP_SET_VECTOR;
    bool is_vector = node->op == WJ_OP_GET_VECTOR || node->op == WJ_OP_SET_VECTOR;
    if (!writes && !is_vector && node->op != WJ_OP_GET_SCALAR)
        return (register_use){0};
    return (register_use){(unsigned)node->imm + is_vector * WJ_FIRST_VECTOR,
                          (writes ? &ir->nodes[node->arg[0]] : node)->dwords, writes};
}

static void note_indexed_write(const wj_node *node, wj_def *file) {
    unsigned first = node->op == WJ_OP_SET_VECTOR_AT ? WJ_FIRST_VECTOR : 0;
    unsigned end = node->op == WJ_OP_SET_VECTOR_AT   ? WJ_KERNEL_REGISTERS
                   : node->op == WJ_OP_SET_SCALAR_AT ? WJ_FIRST_VECTOR
                                                     : 0;
    for (unsigned reg = first; reg < end; reg++)
        file[reg] = WJ_ANY_VALUE;
}

// Links what the block has written itself. What it takes from earlier blocks is left as 0.
static void link_within(linker *l, uint32_t index) {
    wj_kernel_block *block = &l->kernel->blocks[index];
    const wj_block *ir = &block->ir;
    wj_def *file = l->at_end[index];
    block->at_start = wj_allocate(WJ_KERNEL_REGISTERS, sizeof(wj_def));
    block->first_dword = wj_allocate(ir->node_count + 1, sizeof *block->first_dword);
    for (unsigned i = 0; i < ir->node_count; i++) {
        const wj_node *node = &ir->nodes[i];
        block->first_dword[i + 1] =
            block->first_dword[i] +
            WJ_MAX(use_of(ir, node).count, WJ_MAX((unsigned)node->dwords, 1U));
    }
    block->defs = wj_allocate(block->first_dword[ir->node_count] + 1, sizeof(wj_def));
    for (unsigned i = 1; i < ir->node_count; i++) {
        register_use use = use_of(ir, &ir->nodes[i]);
        note_indexed_write(&ir->nodes[i], file);
        for (unsigned dword = 0, reg = use.first; dword < use.count; dword++, reg++) {
            if (use.writes) {
                wj_def made = define(l, WJ_DEF_WRITE, reg, index);
                l->kernel->definitions[made].earlier = file[reg];
                file[reg] = made;
            }
            block->defs[block->first_dword[i] + dword] = file[reg];
        }
    }
}

// A phi gets its operands later, so this looks only along blocks that have one predecessor.
// NOLINTNEXTLINE(misc-no-recursion): at most once for each block.
static wj_def def_at_start(linker *l, uint32_t index, unsigned reg) {
    wj_kernel_block *block = &l->kernel->blocks[index];
    const wj_edges *before = &block->predecessors;
    if (block->at_start[reg])
        return block->at_start[reg];
    if (before->count != 1)
        return block->at_start[reg] =
                   define(l, before->count ? WJ_DEF_PHI : WJ_DEF_START, reg, index);
    wj_def written = l->at_end[before->blocks[0]][reg];
    return block->at_start[reg] = written ? written : def_at_start(l, before->blocks[0], reg);
}

static void link_between(linker *l, uint32_t index) {
    const wj_kernel_block *block = &l->kernel->blocks[index];
    for (unsigned i = 1; i < block->ir.node_count; i++) {
        register_use use = use_of(&block->ir, &block->ir.nodes[i]);
        wj_def *defs = block->defs + block->first_dword[i];
        for (unsigned dword = 0, reg = use.first; dword < use.count; dword++, reg++) {
            if (!use.writes && !defs[dword]) {
                defs[dword] = def_at_start(l, index, reg);
            } else if (use.writes && reg >= WJ_FIRST_VECTOR &&
                       !l->kernel->definitions[defs[dword]].earlier &&
                       !wj_always_holds(&block->ir.nodes[block->ir.nodes[i].arg[1]])) {
                wj_def kept = def_at_start(l, index, reg);
                l->kernel->definitions[defs[dword]].earlier = kept;
            }
        }
    }
}

// That may make more phis, which come later in the list.
static void give_operands(linker *l, wj_def phi) {
    wj_kernel_ir *kernel = l->kernel;
    unsigned reg = kernel->definitions[phi].reg;
    const wj_edges *before = &kernel->blocks[kernel->definitions[phi].block].predecessors;
    if (kernel->operand_count + before->count > l->operand_capacity) {
        l->operand_capacity = 2 * (kernel->operand_count + before->count);
        kernel->operands = wj_reallocate(kernel->operands, l->operand_capacity, sizeof(wj_def));
    }
    kernel->definitions[phi].earlier = kernel->operand_count;
    for (unsigned i = 0; i < before->count; i++) {
        wj_def written = l->at_end[before->blocks[i]][reg];
        kernel->operands[kernel->operand_count++] =
            written ? written : def_at_start(l, before->blocks[i], reg);
    }
}

static wj_def resolved(const wj_kernel_ir *kernel, wj_def def) {
    while (kernel->definitions[def].same)
        def = kernel->definitions[def].same;
    return def;
}

static bool remove_if_trivial(wj_kernel_ir *kernel, wj_def phi) {
    wj_definition *definition = &kernel->definitions[phi];
    wj_def only = 0;
    for (unsigned i = 0; i < kernel->blocks[definition->block].predecessors.count; i++) {
        wj_def operand = resolved(kernel, kernel->operands[definition->earlier + i]);
        if (operand != phi && only && operand != only)
            return false;
        only = operand == phi ? only : operand;
    }
    definition->same = only;
    return only;
}

static void resolve_all(const wj_kernel_ir *kernel, wj_def *defs, size_t count) {
    for (size_t i = 0; i < count; i++)
        defs[i] = resolved(kernel, defs[i]);
}

static void remove_trivial_phis(wj_kernel_ir *kernel) {
    for (bool removed = true; removed;) {
        removed = false;
        for (wj_def def = kernel->definition_count; def-- > 0;)
            if (kernel->definitions[def].kind == WJ_DEF_PHI && !kernel->definitions[def].same)
                removed |= remove_if_trivial(kernel, def);
    }
    resolve_all(kernel, kernel->operands, kernel->operand_count);
    for (wj_def def = 0; def < kernel->definition_count; def++)
        if (kernel->definitions[def].kind == WJ_DEF_WRITE)
            resolve_all(kernel, &kernel->definitions[def].earlier, 1);
    for (const wj_kernel_block *block = kernel->blocks;
         block < kernel->blocks + kernel->block_count; block++) {
        resolve_all(kernel, block->defs, block->first_dword[block->ir.node_count]);
        resolve_all(kernel, block->at_start, WJ_KERNEL_REGISTERS);
    }
}

void wj_make_ssa(wj_kernel_ir *kernel) {
    linker l = {.kernel = kernel,
                .at_end = wj_allocate(kernel->block_count, sizeof(register_file))};
    while (define(&l, WJ_DEF_ANY, 0, 0) < WJ_ANY_VALUE) {
    }
    for (uint32_t i = 0; i < kernel->block_count; i++)
        link_within(&l, i);
    for (uint32_t i = 0; i < kernel->block_count; i++)
        link_between(&l, i);
    for (wj_def def = 0; def < kernel->definition_count; def++)
        if (kernel->definitions[def].kind == WJ_DEF_PHI)
            give_operands(&l, def);
    free(l.at_end);
    remove_trivial_phis(kernel);
}
