#include "ir/lane_use.h"

#include "util/util.h"

enum { MASK_FACTS = WJ_IS_ACTIVE | WJ_WITHIN_ACTIVE };

static unsigned facts_of(const wj_block *block, const wj_node *node, const uint8_t *uses) {
    unsigned a = uses[node->arg[0]], b = uses[node->arg[1]];
    switch (node->op) {
    case WJ_OP_GET_SCALAR: // Once EXEC is written, the builder passes the new value on.
        return node->imm == WJ_SREG_EXEC && node->dwords == block->lanes / 32 ? MASK_FACTS : 0;
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT: return a;
    case WJ_OP_AND: return (a | b) & WJ_WITHIN_ACTIVE;
    case WJ_OP_OR:
    case WJ_OP_XOR: return a & b & WJ_WITHIN_ACTIVE;
    default: return 0;
    }
}

static bool needs_every_lane(const wj_node *node, const uint8_t *uses, unsigned own) {
    switch (node->op) {
    case WJ_OP_SET_VECTOR:
    case WJ_OP_SET_VECTOR_AT: return !(uses[node->arg[1]] & WJ_WITHIN_ACTIVE);
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return !(uses[node->arg[WJ_ARG_MASK]] & WJ_WITHIN_ACTIVE);
    case WJ_OP_SET_SCALAR:
    case WJ_OP_GATHER_LANES:
    case WJ_OP_SCATTER_LANES:
    case WJ_OP_MATRIX: return true;
    case WJ_OP_IS_LINEAR: return false;
    case WJ_OP_BALLOT: return own & WJ_EVERY_LANE && !(own & WJ_WITHIN_ACTIVE);
    default:
        // Whatever the other argument of such an AND holds in inactive lanes, it gives 0 there.
        return !(own & WJ_WITHIN_ACTIVE) && (node->uniform || own & WJ_EVERY_LANE);
    }
}

// Of a node that needs every lane, and whose own value has the use `own`.
static bool passes_on_need(const wj_node *node, unsigned argument, const uint8_t *uses,
                           unsigned own) {
    if (node->op == WJ_OP_GATHER_LANES && argument == 1)
        return own & WJ_EVERY_LANE;
    return node->op != WJ_OP_SELECT || argument != 1 || node->uniform ||
           !(uses[node->arg[0]] & WJ_WITHIN_ACTIVE);
}

uint8_t *wj_lane_uses(const wj_block *block) {
    uint8_t *uses = wj_allocate(block->node_count, 1);
    for (unsigned i = 1; i < block->node_count; i++)
        uses[i] = (uint8_t)facts_of(block, &block->nodes[i], uses);
    uses[block->exit.value] |= WJ_EVERY_LANE;
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        unsigned own = uses[i];
        bool every = needs_every_lane(node, uses, own);
        uses[i] = (uint8_t)((own & MASK_FACTS) | (every ? WJ_EVERY_LANE : 0));
        for (unsigned a = 0; every && a < WJ_MAX_ARGUMENTS; a++)
            uses[node->arg[a]] |= passes_on_need(node, a, uses, own) ? WJ_EVERY_LANE : 0;
    }
    uses[WJ_NONE] = 0;
    return uses;
}
