#include "ir/analysis/propagate.h"

#include "util/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const wj_kernel_ir *kernel;
    const wj_launch_facts *launch;
    wj_fact *defined;
    bool changed;
} propagator;

static wj_fact fact_of_items(const uint32_t *items, unsigned count) {
    wj_fact fact = {.level = WJ_CONSTANT, .value = wj_pattern_in(items, count)};
    return wj_pattern_fits(&fact.value, items, count, UINT64_MAX) ? fact : wj_fact_at(WJ_VARYING);
}

static wj_fact fact_of_ids(const wj_launch_facts *launch, unsigned row) {
    uint32_t items[WJ_MAX_ITEMS] = {0};
    unsigned lanes = launch->lanes;
    for (unsigned item = 0; item < launch->items; item++)
        items[item] = launch->ids[(item / lanes * launch->id_rows + row) * lanes + item % lanes];
    return fact_of_items(items, launch->items);
}

static wj_fact fact_at_start(const wj_launch_facts *launch, unsigned reg) {
    if (reg >= WJ_FIRST_VECTOR)
        return reg - WJ_FIRST_VECTOR < launch->id_rows ? fact_of_ids(launch, reg - WJ_FIRST_VECTOR)
                                                       : wj_fact_at(WJ_VARYING);
    if (reg - WJ_SREG_EXEC < launch->lanes / 32)
        return wj_constant_fact(UINT32_MAX);
    wj_fact fact = wj_fact_at(wj_registers_any(&launch->launch_scalars, reg, 1)      ? WJ_LAUNCH
                              : wj_registers_any(&launch->workgroup_scalars, reg, 1) ? WJ_WORKGROUP
                                                                                     : WJ_WAVE);
    fact.points_to_arguments = reg - launch->arguments < 2;
    return fact;
}

static void define(propagator *p, wj_def def, wj_fact fact) {
    unsigned reg = p->kernel->definitions[def].reg;
    // The scheduler and the checkers write the last scalar registers too.
    if (reg < WJ_FIRST_VECTOR && (reg >= WJ_SREG_BARRIER || fact.level == WJ_VARYING))
        fact = wj_fact_at(WJ_WAVE);
    p->changed |= memcmp(&p->defined[def], &fact, sizeof fact) != 0;
    p->defined[def] = fact;
}

// Its last fact counts too if that has sunk already, so that the rounds come to an end.
static void visit_phi(propagator *p, wj_def phi) {
    const wj_definition *definition = &p->kernel->definitions[phi];
    const wj_def *operands = p->kernel->operands + definition->earlier;
    wj_fact fact = p->defined[phi].level >= WJ_WAVE ? p->defined[phi] : wj_fact_at(WJ_UNREACHED);
    for (unsigned i = 0; i < p->kernel->blocks[definition->block].predecessors.count; i++)
        fact = wj_fact_of_either(&fact, &p->defined[operands[i]], p->launch->lanes);
    define(p, phi, fact);
}

static wj_fact fact_of_table(const wj_block *ir, const wj_node *node) {
    uint32_t lanes[WJ_MAX_LANES];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        lanes[lane] = ir->tables[node->imm].lane[lane];
    return fact_of_items(lanes, ir->lanes);
}

// A kernel's arguments do not change while it runs. Any other memory may.
static bool loads_arguments(const wj_kernel_block *block, const wj_node *node,
                            const wj_fact *facts) {
    const wj_fact *base = facts + block->first_dword[node->arg[WJ_ARG_BASE]];
    return node->op == WJ_OP_LOAD && node->uniform && node->access.space == WJ_SPACE_GLOBAL &&
           node->arg[WJ_ARG_BASE] && base[0].points_to_arguments && base[1].points_to_arguments;
}

static wj_fact fact_of_dword(propagator *p, const wj_kernel_block *block, unsigned index,
                             unsigned dword, const wj_fact *facts) {
    const wj_node *node = &block->ir.nodes[index];
    wj_def def = block->defs[block->first_dword[index] + dword];
    const wj_fact *value = facts + block->first_dword[node->arg[0]] + dword;
    const wj_fact *mask = facts + block->first_dword[node->arg[1]];
    uint64_t number = node->imm;
    switch (node->op) {
    case WJ_OP_PC: number += p->launch->pc + (uint64_t)block->place.offset; // fall through
    case WJ_OP_CONSTANT: return wj_constant_fact((uint32_t)(number >> 32 * dword));
    case WJ_OP_LANE_CONSTANT: return fact_of_table(&block->ir, node);
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_VECTOR: return p->defined[def];
    case WJ_OP_SET_SCALAR: define(p, def, *value); return *value;
    case WJ_OP_SET_VECTOR:
        define(p, def, wj_fact_is(mask, UINT32_MAX) ? *value : wj_fact_at(WJ_VARYING));
        return *value;
    default:
        return wj_fact_at(loads_arguments(block, node, facts) ? WJ_LAUNCH
                          : node->uniform                     ? WJ_WAVE
                                                              : WJ_VARYING);
    }
}

static wj_fact *visit_block(propagator *p, const wj_kernel_block *block) {
    const wj_block *ir = &block->ir;
    const uint32_t *first = block->first_dword;
    wj_fact *facts = wj_allocate(first[ir->node_count] + 1, sizeof *facts);
    for (unsigned i = 1; i < ir->node_count; i++) {
        const wj_node *node = &ir->nodes[i];
        wj_op_kind kind = wj_op_kind_of(node->op);
        const wj_fact *arguments[3];
        for (unsigned a = 0; a < 3; a++)
            arguments[a] = facts + first[node->arg[a]];
        if (kind == WJ_KIND_INTEGER || kind == WJ_KIND_LANES)
            wj_fact_of_operation(ir, node, arguments, facts + first[i]);
        else
            for (unsigned dword = 0; first[i] + dword < first[i + 1]; dword++)
                facts[first[i] + dword] = fact_of_dword(p, block, i, dword, facts);
    }
    return facts;
}

static void visit_phis(propagator *p, uint32_t index) {
    const wj_kernel_block *block = &p->kernel->blocks[index];
    for (unsigned reg = 0; reg < WJ_KERNEL_REGISTERS && block->predecessors.count > 1; reg++) {
        const wj_definition *definition = &p->kernel->definitions[block->at_start[reg]];
        if (definition->kind == WJ_DEF_PHI && definition->block == index)
            visit_phi(p, block->at_start[reg]);
    }
}

wj_fact *wj_propagate(const wj_kernel_ir *kernel, const wj_launch_facts *launch) {
    propagator p = {kernel, launch, wj_allocate(kernel->definition_count, sizeof(wj_fact)), true};
    for (wj_def def = 0; def < kernel->definition_count; def++) {
        const wj_definition *definition = &kernel->definitions[def];
        if (definition->kind == WJ_DEF_ANY)
            p.defined[def] = wj_fact_at(WJ_VARYING);
        else if (definition->kind == WJ_DEF_START)
            p.defined[def] = fact_at_start(launch, definition->reg);
    }
    while (p.changed) {
        p.changed = false;
        for (uint32_t i = 1; i < kernel->block_count; i++) {
            visit_phis(&p, i);
            free(visit_block(&p, &kernel->blocks[i]));
        }
    }
    return p.defined;
}

wj_fact *wj_facts_in_block(const wj_kernel_ir *kernel, const wj_launch_facts *launch,
                           wj_fact *by_definition, const wj_kernel_block *block) {
    return visit_block(&(propagator){kernel, launch, by_definition, false}, block);
}
