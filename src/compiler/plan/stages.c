// Chooses how many lanes each stage takes at once. More of them hide the latency of dependent
// operations, but need more host registers and take longer to compile.
// It needs the nodes in the order of their positions, and their phases.
//
//     3 operations, 2 values live        all 64 lanes, as 8 vectors or 4
//     200 operations, 14 values live     one vector at a time
//     under a short ITEM_RANGE           one vector at a time, and only within the range
#include "compiler/plan/plan.h"
#include "ir/lane_use.h"
#include "util/util.h"

#include <stdlib.h>

enum {
    MAX_OPERATIONS = 480, // In one loop, over all its host vectors, unless it has only one.
    WORTH_SKIPPING = 6,   // Operations for which it pays to test whether a strip is active.
    SKIPPED_WIDTH = 16,
    ROOM_FOR_CONSTANTS = 4,
};

typedef struct {
    unsigned operations;
    unsigned pressure; // The most rows that are live at once.
    unsigned reach;
    bool every_lane;
} workload;

// The first and the last node that need a value, as indexes into the plan's order.
typedef struct {
    unsigned begin, end;
    bool waits; // It is loaded only when some operation needs it.
} lifetime;

static void note_need(lifetime *life, unsigned index, bool is_operation) {
    life->end = index;
    life->begin = life->waits ? index : life->begin;
    life->waits &= !is_operation;
}

static void note_use(const wj_plan *plan, wj_value value, unsigned index, lifetime *lives) {
    wj_piece piece = wj_past_parts(plan->block, (wj_piece){value, 0});
    bool is_operation = plan->block->nodes[plan->order[index]].op != WJ_OP_SET_VECTOR;
    note_need(&lives[piece.value], index, is_operation);
    if (plan->block->nodes[piece.value].op != WJ_OP_GET_VECTOR)
        return;
    for (unsigned i = 0; i < plan->block->nodes[value].dwords; i++)
        note_need(&lives[plan->writers[plan->nodes[piece.value].slot + piece.dword + i]], index,
                  is_operation);
}

static unsigned pressure_of(const wj_plan *plan, unsigned first, unsigned end, lifetime *lives) {
    const wj_block *block = plan->block;
    for (unsigned i = first; i < end; i++) {
        const wj_node *node = &block->nodes[plan->order[i]];
        bool waits = node->op == WJ_OP_SET_VECTOR
                         ? lives[node->arg[0]].waits && wj_always_holds(&block->nodes[node->arg[1]])
                         : node->op == WJ_OP_LOAD;
        lives[plan->order[i]] = (lifetime){i, i, waits};
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            note_use(plan, node->arg[a], i, lives);
    }
    int *changes = wj_allocate(end - first, sizeof *changes), live = 0, most = 0;
    for (unsigned i = first; i < end; i++) {
        int dwords = (int)wj_dwords_of(block, &block->nodes[plan->order[i]]);
        changes[lives[plan->order[i]].begin - first] += dwords;
        changes[lives[plan->order[i]].end - first] -= dwords;
    }
    for (unsigned i = first; i < end; i++) {
        live += changes[i - first];
        most = WJ_MAX(most, live);
    }
    free(changes);
    return (unsigned)most;
}

static workload measure(const wj_plan *plan, unsigned first, unsigned end) {
    const wj_block *block = plan->block;
    workload work = {0};
    for (unsigned i = first; i < end; i++) {
        const wj_node *node = &block->nodes[plan->order[i]];
        work.operations += node->op != WJ_OP_SET_VECTOR && node->op != WJ_OP_PACK;
        work.every_lane |= plan->nodes[plan->order[i]].use & WJ_EVERY_LANE;
        if (node->op == WJ_OP_GATHER_LANES)
            work.reach = WJ_MAX(work.reach, wj_reach_of(block, node));
    }
    return work;
}

static unsigned width_for(workload work, bool skips, wj_host host, unsigned lanes) {
    if (skips)
        return work.operations < WORTH_SKIPPING ? lanes : SKIPPED_WIDTH;
    unsigned vectors = lanes / host.lanes;
    while (vectors > 1 && (vectors * work.operations > MAX_OPERATIONS ||
                           vectors * work.pressure + ROOM_FOR_CONSTANTS > host.registers))
        vectors /= 2;
    return WJ_MAX(vectors * host.lanes, work.reach);
}

void wj_plan_stages(wj_plan *plan, bool full, wj_host host) {
    unsigned lanes = plan->block->lanes, regions = 0;
    if (plan->order_count)
        plan->stage_count = (plan->nodes[plan->order[plan->order_count - 1]].position + 1) / 2;
    plan->stages = wj_allocate(plan->stage_count + 1, sizeof *plan->stages);
    lifetime *lives = wj_allocate(plan->block->node_count, sizeof *lives);
    wj_stage *joinable = NULL;
    for (unsigned first = 0, end; first < plan->order_count; first = end) {
        const wj_planned *planned = &plan->nodes[plan->order[first]];
        end = wj_end_of_piece(plan, first);
        if (planned->role == WJ_ROLE_CALL ||
            (first && planned->phase != plan->nodes[plan->order[first - 1]].phase))
            joinable = NULL;
        if (planned->role != WJ_ROLE_LANES)
            continue;
        workload work = measure(plan, first, end);
        work.pressure = pressure_of(plan, first, end, lives);
        wj_stage *stage = wj_stage_of(plan, plan->order[first]);
        stage->skips = !full && plan->exec && !work.every_lane;
        stage->range = planned->range;
        bool cuts_waves = stage->range && !wj_has_whole_waves(plan->block, stage->range);
        stage->width = cuts_waves || host.has_one_vector
                           ? WJ_MAX(host.lanes, work.reach)
                           : width_for(work, stage->skips, host, lanes);
        bool is_whole = stage->width == lanes && !stage->range;
        bool joins = joinable && is_whole && stage->skips == joinable->skips;
        if (joins)
            joinable->continues = true;
        stage->region = joins ? regions : ++regions;
        joinable = is_whole ? stage : NULL;
    }
    free(lives);
}
