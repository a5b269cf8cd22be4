#include "ir/passes/alike.h"

#include "util/util.h"

enum { PRODUCTS_A_CYCLE = 32, GATHER_CYCLES = 60 };

static bool is_zero(const wj_block *block, wj_value value, unsigned dword) {
    for (;;) {
        const wj_node *node = &block->nodes[value];
        if (node->op != WJ_OP_PACK)
            return node->op == WJ_OP_CONSTANT && !(uint32_t)(node->imm >> 32 * dword % 64);
        unsigned split = block->nodes[node->arg[0]].dwords;
        value = node->arg[dword >= split];
        dword -= dword >= split ? split : 0;
    }
}

static bool steps_between_waves(const wj_block *block, wj_value form) {
    bool steps = false;
    for (unsigned i = 1 + (unsigned)__builtin_ctz(block->lanes); i < block->nodes[form].dwords; i++)
        steps |= !is_zero(block, form, i);
    return steps;
}

// In the other spaces, one address may mean each wave's own scratch.
static bool loads_alike(const wj_block *block, const wj_node *load) {
    wj_access access = load->access;
    if ((access.space != WJ_SPACE_GLOBAL && access.space != WJ_SPACE_LDS) ||
        access.flags & WJ_ACCESS_COHERENT ||
        !wj_always_holds(&block->nodes[load->arg[WJ_ARG_MASK]]))
        return false;
    return !(access.flags & WJ_ACCESS_DIRECT) ||
           !steps_between_waves(block, load->arg[WJ_ARG_INDEX]);
}

// Whether equal arguments give equal results.
static bool is_blind_to_wave(const wj_block *block, const wj_node *node) {
    switch (node->op) {
    case WJ_OP_LOAD: return loads_alike(block, node);
    case WJ_OP_LINEAR: return !steps_between_waves(block, node->arg[0]);
    case WJ_OP_SET_VECTOR: return wj_always_holds(&block->nodes[node->arg[1]]);
    case WJ_OP_GET_VECTOR_AT:
    case WJ_OP_ITEM_RANGE: return false;
    default: return node->dwords && wj_op_kind_of(node->op) != WJ_KIND_EFFECT;
    }
}

bool *wj_find_alike(const wj_block *block, wj_registers rows) {
    bool *alike = wj_allocate(block->node_count, sizeof *alike);
    alike[WJ_NONE] = true;
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        if (node->uniform && node->op != WJ_OP_ITEM_RANGE) {
            alike[i] = node->shared;
            continue;
        }
        alike[i] = is_blind_to_wave(block, node);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            alike[i] &= alike[node->arg[a]];
        for (unsigned d = 0; node->op == WJ_OP_GET_VECTOR && d < node->dwords; d++)
            alike[i] &= wj_registers_any(&rows, (unsigned)node->imm + d, 1);
        if (node->op == WJ_OP_SET_VECTOR)
            wj_registers_put(&rows, (unsigned)node->imm, block->nodes[node->arg[0]].dwords,
                             alike[i]);
        if (node->op == WJ_OP_SET_VECTOR_AT)
            rows = (wj_registers){0};
    }
    return alike;
}

unsigned wj_saving_of(const wj_node *node) {
    wj_matrix shape = node->matrix;
    if (node->op == WJ_OP_MATRIX)
        return (unsigned)shape.size * shape.size * shape.depth * shape.blocks / PRODUCTS_A_CYCLE;
    bool gathers = node->op == WJ_OP_LOAD && !(node->access.flags & WJ_ACCESS_DIRECT);
    return gathers && !node->uniform ? GATHER_CYCLES : 0;
}
