#include "ir/prune.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

// Steps backwards over an effect, and says whether it has to stay.
static bool effect_matters(const wj_block *block, const wj_node *node, bool *live) {
    if (node->op != WJ_OP_SET_SCALAR)
        return true;
    unsigned dwords = block->nodes[node->arg[0]].dwords;
    bool read = memchr(live + node->imm, true, dwords) != NULL;
    memset(live + node->imm, false, dwords);
    return read;
}

static void mark_needed(const wj_block *block, bool *live, wj_value *needed) {
    needed[block->exit.value] = true;
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        if (wj_op_kind_of(node->op) == WJ_KIND_EFFECT)
            needed[i] = effect_matters(block, node, live);
        if (!needed[i])
            continue;
        if (node->op == WJ_OP_GET_SCALAR)
            memset(live + node->imm, true, node->dwords);
        if (node->op == WJ_OP_GET_SCALAR_AT)
            memset(live, true, WJ_SCALAR_REGISTERS);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            needed[node->arg[a]] = true;
    }
}

void wj_prune(wj_block *block, const bool live_scalars[WJ_SCALAR_REGISTERS]) {
    bool live[WJ_SCALAR_REGISTERS];
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++)
        live[i] = !live_scalars || live_scalars[i];
    wj_value *renamed = wj_allocate(block->node_count, sizeof *renamed);
    mark_needed(block, live, renamed);

    renamed[WJ_NONE] = WJ_NONE;
    unsigned kept = 1;
    for (unsigned i = 1; i < block->node_count; i++) {
        if (!renamed[i])
            continue;
        wj_node node = block->nodes[i];
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            node.arg[a] = renamed[node.arg[a]];
        renamed[i] = (wj_value)kept;
        block->nodes[kept++] = node;
    }
    block->exit.value = renamed[block->exit.value];
    block->node_count = kept;
    block->nodes = wj_reallocate(block->nodes, kept, sizeof *block->nodes);
    free(renamed);
}
