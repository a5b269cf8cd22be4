// Within a region, values and registers pass in host registers. This finds what must also reach
// memory, because it is read elsewhere.
// It needs the stages and their regions.
//
//     region 1    %1 = FMUL ...;  SET_VECTOR %1 #4     not stored, unless v4 is live afterwards
//     region 1    %2 = FADD (GET_VECTOR #4) ...        kept in a temporary row
//     region 2    STORE %2
#include "compiler/plan/plan.h"
#include "exec/signature.h"
#include "exec/temporaries.h"
#include "ir/lane_use.h"
#include "util/util.h"

enum { ROWS_FOR_ONE_CALL = 48, ROWS_FOR_CONDITIONS = 16 };

static void read_written(wj_plan *plan, wj_value writer, unsigned row, unsigned region) {
    if (writer && (!region || wj_region_of_node(plan, writer) != region))
        plan->nodes[writer].stored |= 1U << (row - plan->block->nodes[writer].imm);
}

static void read_registers(wj_plan *plan, wj_piece first, unsigned count, unsigned region) {
    for (unsigned i = first.dword; i < first.dword + count; i++)
        read_written(plan, plan->writers[plan->nodes[first.value].slot + i],
                     (unsigned)plan->block->nodes[first.value].imm + i, region);
}

static void read_value(wj_plan *plan, wj_value value, wj_value reader) {
    wj_piece piece = wj_past_parts(plan->block, (wj_piece){value, 0});
    wj_planned *source = &plan->nodes[piece.value];
    unsigned region = wj_region_of_node(plan, reader);
    if (source->role == WJ_ROLE_VIEW && plan->block->nodes[piece.value].op == WJ_OP_GET_VECTOR)
        read_registers(plan, piece, plan->block->nodes[value].dwords, region);
    if (source->role == WJ_ROLE_CALL ||
        (source->role == WJ_ROLE_LANES && wj_region_of_node(plan, piece.value) != region))
        source->kept = true;
    source->needs_bits |= plan->nodes[reader].role != WJ_ROLE_LANES;
    source->last_position = WJ_MAX(source->last_position, plan->nodes[reader].position);
}

// A write that leaves some lanes alone passes on what earlier ones left there.
static void read_under_write(wj_plan *plan, wj_value write) {
    const wj_node *node = &plan->block->nodes[write], *mask = &plan->block->nodes[node->arg[1]];
    if (wj_always_holds(mask))
        return;
    bool covers_active = plan->nodes[node->arg[1]].use & WJ_IS_ACTIVE;
    for (unsigned i = 0; i < wj_dwords_of(plan->block, node); i++) {
        wj_value earlier = plan->writers[plan->nodes[write].slot + i];
        // What went to inactive lanes is always stored, since this write may never be.
        if (covers_active && plan->nodes[earlier].use & WJ_EVERY_LANE)
            read_written(plan, earlier, (unsigned)node->imm + i, 0);
        else if (!covers_active ||
                 (plan->nodes[write].role == WJ_ROLE_LANES && wj_write_merges(plan, write)))
            read_written(plan, earlier, (unsigned)node->imm + i, wj_region_of_node(plan, write));
    }
}

static void read_all(wj_plan *plan, const wj_value *writers, const wj_registers *rows) {
    for (unsigned row = 0; row < WJ_VECTOR_REGISTERS; row++)
        if (!rows || wj_registers_any(rows, row, 1))
            read_written(plan, writers[row], row, 0);
}

static void find_reads(wj_plan *plan, const wj_registers *live) {
    wj_value writers[WJ_VECTOR_REGISTERS] = {0};
    for (unsigned i = 1; i < plan->block->node_count; i++) {
        const wj_node *node = &plan->block->nodes[i];
        const wj_planned *planned = &plan->nodes[i];
        for (unsigned a = 0; planned->role != WJ_ROLE_VIEW && a < WJ_MAX_ARGUMENTS; a++)
            read_value(plan, node->arg[a], (wj_value)i);
        if (planned->direct)
            read_value(plan, plan->block->nodes[planned->direct].arg[1], (wj_value)i);
        if (node->op == WJ_OP_GET_VECTOR && planned->role == WJ_ROLE_LANES)
            read_registers(plan, (wj_piece){(wj_value)i, 0}, node->dwords,
                           wj_region_of_node(plan, (wj_value)i));
        if (node->op == WJ_OP_GET_VECTOR_AT || node->op == WJ_OP_SET_VECTOR_AT)
            read_all(plan, writers, NULL);
        if (node->op != WJ_OP_SET_VECTOR)
            continue;
        read_under_write(plan, (wj_value)i);
        for (unsigned d = 0; d < wj_dwords_of(plan->block, node); d++)
            writers[node->imm + d] = (wj_value)i;
    }
    read_all(plan, writers, live);
}

// Without mask registers, bits cost several operations each way. But only they are false in the
// lanes that a stage skips.
static void choose_rows_for_conditions(wj_plan *plan, wj_host host) {
    for (unsigned i = 0, rows = 0; i < plan->order_count; i++) {
        wj_planned *planned = &plan->nodes[plan->order[i]];
        if (planned->role != WJ_ROLE_LANES || !planned->kept ||
            plan->block->nodes[plan->order[i]].dwords)
            continue;
        const wj_stage *stage = wj_stage_of(plan, plan->order[i]);
        planned->needs_bits |=
            host.has_masks || stage->skips || stage->range || rows == ROWS_FOR_CONDITIONS;
        rows += !planned->needs_bits;
    }
}

static unsigned rows_in(const wj_plan *plan, wj_value value) {
    return WJ_MAX((unsigned)plan->block->nodes[value].dwords, 1U);
}

static bool needs_home(const wj_plan *plan, wj_value value) {
    const wj_planned *planned = &plan->nodes[value];
    const wj_node *node = &plan->block->nodes[value];
    if (!node->dwords)
        return planned->role == WJ_ROLE_LANES && planned->kept && !planned->needs_bits;
    return wj_in_rows(node) && (planned->role == WJ_ROLE_CALL ? !planned->direct : planned->kept);
}

static void assign_homes(wj_plan *plan) {
    wj_temporaries pool = {0};
    wj_value held[WJ_VECTOR_TEMPORARIES];
    unsigned held_count = 0;
    plan->spare_rows = wj_temporary_take(&pool, true, ROWS_FOR_ONE_CALL);
    for (unsigned i = 0; i < plan->order_count; i++) {
        wj_value value = plan->order[i];
        if (!needs_home(plan, value))
            continue;
        for (unsigned h = held_count; h-- > 0;) {
            const wj_planned *old = &plan->nodes[held[h]];
            if (old->last_position >= plan->nodes[value].position)
                continue;
            wj_temporary_return(&pool, old->home, rows_in(plan, held[h]));
            held[h] = held[--held_count];
        }
        plan->nodes[value].home = wj_temporary_take(&pool, true, rows_in(plan, value));
        if (pool.ran_out)
            break;
        held[held_count++] = value;
    }
    plan->fits = !pool.ran_out;
}

void wj_plan_storage(wj_plan *plan, const wj_registers *live, wj_host host) {
    find_reads(plan, live);
    choose_rows_for_conditions(plan, host);
    assign_homes(plan);
}
