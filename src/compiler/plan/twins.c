// Finds the stretches that the waves of a workgroup are likely to run alike, and the rows that pass
// into and out of one. Nothing in a stretch but those rows depends on the wave, so comparing them
// as it starts is enough.
//
//     %1 = LOAD lds (GET_VECTOR #7)           compared: v7 and v8 to v23
//     %2 = MATRIX %1 %1 (GET_VECTOR #8)
//     SET_VECTOR %2 #8                        copied: v8 to v23
#include "compiler/plan/plan.h"
#include "ir/passes/alike.h"

#include <stdlib.h>

static bool may_be_shared(const wj_plan *plan, const bool *alike, wj_value value) {
    const wj_planned *planned = &plan->nodes[value];
    return wj_is_shared_write(plan, value) ||
           (alike[value] && planned->position && !planned->range &&
            !plan->block->nodes[value].uniform && alike[planned->direct]);
}

void wj_plan_twins(wj_plan *plan, const wj_registers *alike_rows) {
    bool *alike = wj_find_alike(plan->block, *alike_rows);
    for (unsigned first = 0, end, start = 0, saving = 0; first < plan->order_count; first = end) {
        end = wj_end_of_piece(plan, first);
        for (unsigned i = first; i < end; i++) {
            saving += wj_saving_of(&plan->block->nodes[plan->order[i]]);
            start = may_be_shared(plan, alike, plan->order[i]) ? start : end;
        }
        saving = start == end ? 0 : saving;
        for (; saving >= WJ_WORTH_SHARING && start < end - 1; start++)
            plan->nodes[plan->order[start]].is_twin = true;
        plan->nodes[plan->order[end - 1]].is_twin = saving >= WJ_WORTH_SHARING;
    }
    free(alike);
}

static bool has_row(const wj_row_set *set, uint32_t offset) {
    unsigned row = (offset - wj_vector_offset(0)) / WJ_ROW_BYTES;
    return set->word[row / 64] >> row % 64 & 1;
}

static void add_row(wj_row_set *set, uint32_t offset) {
    unsigned row = (offset - wj_vector_offset(0)) / WJ_ROW_BYTES;
    set->word[row / 64] |= UINT64_C(1) << row % 64;
}

static void note_reads(const wj_plan *plan, wj_value reader, const wj_row_set *written,
                       wj_row_set *inputs) {
    const wj_node *nodes = plan->block->nodes, *node = &nodes[reader];
    for (unsigned d = 0; node->op == WJ_OP_GET_VECTOR && d < node->dwords; d++)
        if (!has_row(written, wj_vector_offset((unsigned)node->imm + d)))
            add_row(inputs, wj_vector_offset((unsigned)node->imm + d));
    for (const wj_value *arg = node->arg; arg < node->arg + WJ_MAX_ARGUMENTS; arg++) {
        const wj_planned *source =
            &plan->nodes[wj_past_parts(plan->block, (wj_piece){*arg, 0}).value];
        bool is_register = source->role == WJ_ROLE_VIEW;
        if (!*arg || nodes[*arg].uniform ||
            (!is_register && source->phase == plan->nodes[reader].phase))
            continue;
        for (unsigned d = 0; d < nodes[*arg].dwords; d++) {
            uint32_t offset = wj_row_of(plan, (wj_piece){*arg, d});
            if (!has_row(written, offset))
                add_row(inputs, offset);
        }
    }
}

wj_twin_rows wj_rows_of_twins(const wj_plan *plan, wj_phase_work work) {
    wj_twin_rows rows = {0};
    wj_row_set written = {0};
    for (const wj_value *value = plan->order + work.first; value < plan->order + work.end;
         value++) {
        const wj_planned *planned = &plan->nodes[*value];
        const wj_node *node = &plan->block->nodes[planned->direct ? planned->direct : *value];
        note_reads(plan, *value, &written, &rows.compared);
        for (unsigned d = 0; d < wj_dwords_of(plan->block, node); d++) {
            if (node->op != WJ_OP_SET_VECTOR) {
                if (planned->last_phase > planned->phase)
                    add_row(&rows.copied, planned->home + d * WJ_ROW_BYTES);
                continue;
            }
            add_row(&written, wj_vector_offset((unsigned)node->imm + d));
            if (planned->direct || planned->stored >> d & 1)
                add_row(&rows.copied, wj_vector_offset((unsigned)node->imm + d));
        }
    }
    return rows;
}
