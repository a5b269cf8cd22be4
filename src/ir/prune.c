#include "ir/prune.h"

#include "ir/lane_use.h"
#include "ir/validate.h"
#include "util/assert.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wj_registers scalars, vectors;
    const uint8_t *uses; // NULL keeps every write of a vector register.
    bool full;
    wj_value *covers; // By register: the mask of the next write, if nothing reads it before that.
} live_registers;

static bool vector_write_matters(const wj_block *block, const wj_node *node, live_registers *live) {
    const wj_node *mask = &block->nodes[node->arg[1]];
    unsigned first = (unsigned)node->imm, dwords = block->nodes[node->arg[0]].dwords;
    unsigned mask_use = live->uses[node->arg[1]];
    bool read = wj_registers_any(&live->vectors, first, dwords), covered = true;
    for (unsigned i = first; i < first + dwords; i++)
        covered &= live->covers[i] == node->arg[1];
    if (covered)
        return false;
    for (unsigned i = first; i < first + dwords; i++)
        live->covers[i] = node->arg[1];
    if (mask_use & WJ_IS_ACTIVE || wj_always_holds(mask))
        wj_registers_put(&live->vectors, first, dwords, false);
    return read || !(live->full || mask_use & WJ_WITHIN_ACTIVE);
}

// Steps backwards over an effect, and says whether it has to stay.
static bool effect_matters(const wj_block *block, const wj_node *node, live_registers *live) {
    if (node->op == WJ_OP_LOAD) // A direct one has been checked, so it cannot fault.
        return !(node->access.flags & WJ_ACCESS_DIRECT);
    if (node->op == WJ_OP_SET_VECTOR && live->uses)
        return vector_write_matters(block, node, live);
    if (node->op != WJ_OP_SET_SCALAR)
        return true;
    unsigned dwords = block->nodes[node->arg[0]].dwords;
    bool read = wj_registers_any(&live->scalars, (unsigned)node->imm, dwords);
    wj_registers_put(&live->scalars, (unsigned)node->imm, dwords, false);
    return read;
}

static void note_read(const wj_node *node, live_registers *live) {
    unsigned first = (unsigned)node->imm;
    switch (node->op) {
    case WJ_OP_GET_SCALAR: wj_registers_put(&live->scalars, first, node->dwords, true); break;
    case WJ_OP_GET_VECTOR: wj_registers_put(&live->vectors, first, node->dwords, true); break;
    case WJ_OP_GET_SCALAR_AT: memset(&live->scalars, 0xff, sizeof live->scalars); break;
    case WJ_OP_GET_VECTOR_AT: memset(&live->vectors, 0xff, sizeof live->vectors); break;
    }
    if (live->covers && node->op == WJ_OP_GET_VECTOR)
        memset(live->covers + first, 0, node->dwords * sizeof *live->covers);
    if (live->covers && node->op == WJ_OP_GET_VECTOR_AT)
        memset(live->covers, 0, WJ_VECTOR_REGISTERS * sizeof *live->covers);
}

static void mark_needed(const wj_block *block, live_registers *live, wj_value *needed) {
    needed[block->exit.value] = true;
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        if (wj_op_kind_of(node->op) == WJ_KIND_EFFECT)
            needed[i] |= effect_matters(block, node, live);
        if (!needed[i])
            continue;
        note_read(node, live);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            needed[node->arg[a]] = true;
    }
}

void wj_keep_nodes(wj_block *block, wj_value *renamed) {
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
}

static void prune(wj_block *block, live_registers live) {
    wj_value *needed = wj_allocate(block->node_count, sizeof *needed);
    mark_needed(block, &live, needed);
    wj_keep_nodes(block, needed);
    free(needed);
    if (WJ_ASSERTS)
        wj_block_validate(block, "pruning");
}

void wj_prune(wj_block *block, const wj_registers *live_scalars) {
    live_registers live = {0};
    memset(&live.scalars, 0xff, sizeof live.scalars);
    if (live_scalars)
        live.scalars = *live_scalars;
    prune(block, live);
}

void wj_prune_vectors(wj_block *block, const wj_registers *live_scalars,
                      const wj_registers *live_vectors, bool full) {
    uint8_t *uses = wj_lane_uses(block);
    wj_value covers[WJ_VECTOR_REGISTERS] = {0};
    prune(block, (live_registers){*live_scalars, *live_vectors, uses, full, covers});
    free(uses);
}
