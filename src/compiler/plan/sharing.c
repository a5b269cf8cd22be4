#include "compiler/plan/sharing.h"

// Adds each write that overlaps the set to it, until none is left that only partly does.
static void add_overlapping_writes(const wj_block *block, wj_registers *set) {
    for (bool grew = true; grew;) {
        grew = false;
        for (const wj_node *node = block->nodes + 1; node < block->nodes + block->node_count;
             node++) {
            unsigned first = (unsigned)node->imm, dwords = block->nodes[node->arg[0]].dwords;
            if (node->op != WJ_OP_SET_SCALAR || !wj_registers_any(set, first, dwords))
                continue;
            for (unsigned i = first; i < first + dwords; i++)
                grew |= !wj_registers_any(set, i, 1);
            wj_registers_put(set, first, dwords, true);
        }
    }
}

wj_sharing wj_sharing_of(const wj_block *block) {
    wj_sharing sharing = {0};
    wj_registers own = {0};
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i], *value = &block->nodes[node->arg[0]];
        unsigned first = (unsigned)node->imm;
        if (node->op == WJ_OP_GET_SCALAR && !wj_is_loop_state(first))
            wj_registers_put(node->shared ? &sharing.shared_reads : &own, first, node->dwords,
                             true);
        else if (node->op == WJ_OP_SET_SCALAR)
            wj_registers_put(value->shared ? &sharing.leaders : &sharing.own_writes, first,
                             value->dwords, true);
        else if (node->op == WJ_OP_SET_SCALAR_AT || node->op == WJ_OP_GET_SCALAR_AT)
            wj_registers_put(&sharing.own_writes, 0, WJ_SREG_REPEAT, true);
    }
    add_overlapping_writes(block, &sharing.own_writes);
    wj_registers_add(&own, &sharing.own_writes);
    add_overlapping_writes(block, &own);
    wj_registers_put(&own, WJ_SREG_REPEAT, WJ_SREG_LDS_SHADOW - WJ_SREG_REPEAT, true);
    wj_registers_remove(&sharing.leaders, &own);
    return sharing;
}
