#include "backend/cpu/interp/zip.h"

#include "ir/lane_use.h"
#include "ir/prune.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// In nodes. It bounds the search, and the temporaries that are held at once.
enum { LONGEST_BYPASS = 96 };

bool wj_can_zip(const wj_node *node) {
    return node->op >= WJ_OP_FADD && node->op <= WJ_OP_FMA && node->dwords == 2 &&
           node->imm == WJ_ROUND_NEAREST;
}

static bool touches(const wj_block *block, const wj_node *node, uint64_t pair) {
    if (node->op != WJ_OP_GET_VECTOR && node->op != WJ_OP_SET_VECTOR)
        return node->op == WJ_OP_GET_VECTOR_AT || node->op == WJ_OP_SET_VECTOR_AT;
    unsigned dwords =
        node->op == WJ_OP_GET_VECTOR ? node->dwords : block->nodes[node->arg[0]].dwords;
    return node->imm < pair + 2 && pair < node->imm + dwords;
}

// The node that overwrites what `write` wrote, if only the `zipping` reads come before it.
static unsigned find_end(const wj_block *block, unsigned write, const bool *zipping) {
    const wj_node *first = &block->nodes[write];
    for (unsigned i = write + 1; i < WJ_MIN(block->node_count, write + LONGEST_BYPASS); i++) {
        const wj_node *node = &block->nodes[i];
        if (!touches(block, node, first->imm))
            continue;
        if (node->imm != first->imm)
            break;
        if (node->op == WJ_OP_SET_VECTOR && node->arg[1] == first->arg[1] &&
            block->nodes[node->arg[0]].dwords == 2)
            return i;
        if (!zipping[i])
            break;
    }
    return 0;
}

// The reads of a pair that go only to operations that can zip, and matter only in active lanes.
static bool *find_zipping_reads(const wj_block *block, const uint8_t *uses) {
    bool *zipping = wj_allocate(block->node_count, sizeof *zipping);
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        zipping[i] =
            node->op == WJ_OP_GET_VECTOR && node->dwords == 2 && !(uses[i] & WJ_EVERY_LANE);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            zipping[node->arg[a]] &= wj_can_zip(node);
    }
    return zipping;
}

wj_block wj_bypass_registers(const wj_block *block) {
    wj_block copy = *block;
    copy.nodes = wj_allocate(block->node_count, sizeof *copy.nodes);
    memcpy(copy.nodes, block->nodes, block->node_count * sizeof *copy.nodes);
    uint8_t *uses = wj_lane_uses(block);
    bool *zipping = find_zipping_reads(block, uses);
    wj_value *instead = wj_allocate(block->node_count, sizeof *instead);
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_node *node = &copy.nodes[i];
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            node->arg[a] = instead[node->arg[a]] ? instead[node->arg[a]] : node->arg[a];
        bool candidate = node->op == WJ_OP_SET_VECTOR && uses[node->arg[1]] & WJ_IS_ACTIVE &&
                         wj_can_zip(&block->nodes[node->arg[0]]);
        unsigned end = candidate ? find_end(block, i, zipping) : 0;
        for (unsigned read = i + 1; read < end; read++)
            if (zipping[read] && block->nodes[read].imm == node->imm)
                instead[read] = node->arg[0];
        if (end) // Pruning drops it.
            *node = (wj_node){.op = WJ_OP_CONSTANT};
    }
    wj_prune(&copy, NULL);
    free(instead);
    free(zipping);
    free(uses);
    return copy;
}
