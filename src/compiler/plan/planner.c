// Gives each node its role, and then runs the planner's passes. It needs a validated block.
//
//     %1 = GET_VECTOR #4          a view, since nothing overwrites v4 before its last use
//     %2 = LOAD global ... %1     a call, which writes v5 itself
//     SET_VECTOR %2 #5            a view, therefore
#include "compiler/plan/plan.h"
#include "compiler/plan/sharing.h"
#include "ir/lane_use.h"
#include "util/util.h"

#include <stdlib.h>

static wj_role role_of(const wj_block *block, const wj_node *node, wj_host host) {
    switch (node->op) {
    case WJ_OP_CONSTANT:
    case WJ_OP_PART:
    case WJ_OP_LANE_BIT:
    case WJ_OP_GET_VECTOR:
    case WJ_OP_ITEM_RANGE:
    case WJ_OP_INSTRUCTION: return WJ_ROLE_VIEW;
    case WJ_OP_SET_SCALAR:
    case WJ_OP_FENCE: return WJ_ROLE_UNIFORM;
    case WJ_OP_GATHER_LANES:
        if (block->nodes[node->arg[1]].op != WJ_OP_LANE_CONSTANT ||
            (host.has_one_vector && wj_reach_of(block, node) > host.lanes))
            return WJ_ROLE_CALL;
        break;
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
        if (!wj_is_direct(node))
            return WJ_ROLE_CALL;
        break;
    case WJ_OP_ATOMIC:
    case WJ_OP_MATRIX:
    case WJ_OP_SCATTER_LANES:
    case WJ_OP_GET_SCALAR_AT:
    case WJ_OP_GET_VECTOR_AT:
    case WJ_OP_SET_SCALAR_AT:
    case WJ_OP_SET_VECTOR_AT:
    case WJ_OP_CLOCK:
    case WJ_OP_INTERRUPT:
    case WJ_OP_ARRIVALS:
    case WJ_OP_PROBE:
    case WJ_OP_WAVE_SYNC: return WJ_ROLE_CALL;
    }
    return node->uniform ? WJ_ROLE_UNIFORM : WJ_ROLE_LANES;
}

static bool overwrites(const wj_block *block, const wj_node *write, const wj_node *read) {
    return write->op == WJ_OP_SET_VECTOR_AT ||
           (write->op == WJ_OP_SET_VECTOR && write->imm < read->imm + read->dwords &&
            read->imm < write->imm + wj_dwords_of(block, write));
}

// A read whose register changes before its last use has to take a copy.
static void find_copies(wj_plan *plan, const wj_value *last_use) {
    const wj_block *block = plan->block;
    for (unsigned i = 1; i < block->node_count; i++)
        for (unsigned j = i + 1; block->nodes[i].op == WJ_OP_GET_VECTOR && j < last_use[i]; j++)
            if (overwrites(block, &block->nodes[j], &block->nodes[i]))
                plan->nodes[i].role = WJ_ROLE_LANES;
}

static bool takes_result(const wj_block *block, const wj_node *call, const wj_node *write) {
    if (call->op == WJ_OP_LOAD || call->op == WJ_OP_ATOMIC)
        return call->arg[WJ_ARG_MASK] == write->arg[1];
    const wj_node *mask = &block->nodes[write->arg[1]];
    return call->op != WJ_OP_MATRIX || wj_always_holds(mask);
}

static void find_direct_results(wj_plan *plan, const wj_value *last_use) {
    const wj_block *block = plan->block;
    for (unsigned i = 1; i + 1 < block->node_count; i++) {
        const wj_node *call = &block->nodes[i];
        unsigned next = i + 1;
        while (next < last_use[i] && block->nodes[next].op == WJ_OP_CONSTANT)
            next++;
        const wj_node *write = &block->nodes[next];
        if (plan->nodes[i].role == WJ_ROLE_CALL && !call->uniform && last_use[i] == next &&
            write->op == WJ_OP_SET_VECTOR && write->arg[0] == i &&
            takes_result(block, call, write)) {
            plan->nodes[i].direct = (wj_value)next;
            plan->nodes[next].role = WJ_ROLE_VIEW;
        }
    }
}

static void assign_roles(wj_plan *plan, wj_host host) {
    const wj_block *block = plan->block;
    uint8_t *uses = wj_lane_uses(block);
    wj_value *last_use = wj_allocate(block->node_count, sizeof *last_use);
    int32_t instruction = 0;
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        if (node->op == WJ_OP_INSTRUCTION)
            instruction = (int32_t)node->imm;
        if (node->op == WJ_OP_GET_SCALAR && uses[i] & WJ_IS_ACTIVE)
            plan->exec = (wj_value)i;
        plan->nodes[i] = (wj_planned){.role = (uint8_t)role_of(block, node, host),
                                      .use = uses[i],
                                      .slot = plan->slot_count,
                                      .instruction = instruction};
        plan->slot_count += WJ_MAX(wj_dwords_of(block, node), 1);
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            last_use[wj_past_parts(block, (wj_piece){node->arg[a], 0}).value] = (wj_value)i;
    }
    find_copies(plan, last_use);
    find_direct_results(plan, last_use);
    free(last_use);
    free(uses);
}

static void find_writes(wj_plan *plan) {
    const wj_block *block = plan->block;
    for (const wj_node *node = block->nodes + 1; node < block->nodes + block->node_count; node++) {
        plan->memory_writes |= wj_footprint_of(node).writes;
        if (node->op == WJ_OP_SET_SCALAR)
            wj_registers_put(&plan->scalar_writes, (unsigned)node->imm,
                             block->nodes[node->arg[0]].dwords, true);
        if (node->op == WJ_OP_SET_SCALAR && block->nodes[node->arg[0]].dwords == 1)
            wj_registers_put(&plan->lone_writes, (unsigned)node->imm, 1, true);
        if (node->op == WJ_OP_SET_SCALAR_AT)
            wj_registers_put(&plan->scalar_writes, node->imm & WJ_SREG_SHADOWS, WJ_INDEXED_SCALARS,
                             true);
    }
    plan->own_scalars = wj_sharing_of(block).own_writes;
}

static int by_position(const void *a, const void *b, void *nodes) {
    wj_value x = *(const wj_value *)a, y = *(const wj_value *)b;
    const wj_planned *planned = nodes;
    if (planned[x].position != planned[y].position)
        return planned[x].position < planned[y].position ? -1 : 1;
    return x - y;
}

static void sort_nodes(wj_plan *plan) {
    plan->order = wj_allocate(plan->block->node_count, sizeof *plan->order);
    for (unsigned i = 1; i < plan->block->node_count; i++)
        if (plan->nodes[i].role != WJ_ROLE_VIEW)
            plan->order[plan->order_count++] = (wj_value)i;
    qsort_r(plan->order, plan->order_count, sizeof *plan->order, by_position, plan->nodes);
}

wj_plan wj_plan_block(const wj_block *block, const wj_registers *live, const wj_unit *unit,
                      wj_host host) {
    wj_plan plan = {.block = block, .nodes = wj_allocate(block->node_count, sizeof(wj_planned))};
    plan.scope = unit->scope;
    find_writes(&plan);
    assign_roles(&plan, host);
    plan.writers = wj_allocate(plan.slot_count + 1, sizeof *plan.writers);
    wj_plan_ranges(&plan);
    wj_plan_positions(&plan);
    sort_nodes(&plan);
    if (unit->has_twins && block == &unit->body)
        wj_plan_twins(&plan, &unit->alike_rows);
    wj_plan_phases(&plan);
    wj_plan_stages(&plan, unit->full, host);
    wj_plan_storage(&plan, live, host);
    return plan;
}
