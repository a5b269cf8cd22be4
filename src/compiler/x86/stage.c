// The nodes of a loop.
#include "compiler/x86/emitter.h"

static void fetch_dwords(wj_quick *q, wj_value value, wj_dwords dwords) {
    dwords[0] = value ? wj_vector_of(q, (wj_piece){value, 0}) : 0;
    dwords[1] = wj_quick_node(q, value)->dwords == 2 ? wj_vector_of(q, (wj_piece){value, 1}) : 0;
}

static void arithmetic(wj_quick *q, const wj_node *node, wj_dwords result) {
    wj_dwords s[3];
    for (unsigned i = 0; i < 3; i++)
        fetch_dwords(q, node->arg[i], s[i]);
    (wj_op_kind_of(node->op) == WJ_KIND_FLOAT ? wj_quick_float : wj_quick_integer)(
        q, node, (const wj_dwords *)s, result);
}

// The result passes through the frame, where the usual one is put first.
static void begin_bracket(wj_quick *q, const wj_node *begin, wj_vector *when) {
    const wj_node *end = begin;
    while (end->op != WJ_OP_RARE_END)
        end++;
    wj_dwords usual;
    fetch_dwords(q, end->arg[2], usual);
    q->bracket_result = wj_frame_room(q, 2 * WJ_STRIP_BYTES);
    for (unsigned i = 0; i < 2 && usual[i]; i++)
        wj_v_store(q, usual[i], wj_past(q->bracket_result, i * WJ_STRIP_BYTES));
    *when = wj_vector_of(q, (wj_piece){begin->arg[0], 0});
    wj_v(q, VTESTPS, 0, q->stage->skips ? wj_v(q, VPAND, *when, wj_active_lanes(q)) : *when);
}

static void end_bracket(wj_quick *q, const wj_node *end, wj_dwords result) {
    wj_dwords rare;
    fetch_dwords(q, end->arg[1], rare);
    wj_vector when = wj_vector_of(q, (wj_piece){end->arg[0], 0});
    for (unsigned i = 0; i < 2 && rare[i]; i++) {
        wj_rm place = wj_past(q->bracket_result, i * WJ_STRIP_BYTES);
        wj_v_store(q, wj_v_select(q, when, rare[i], wj_v_load(q, VLOAD, place)), place);
        result[i] = wj_strip_home(&q->strip, VLOAD, place);
    }
    wj_v(q, ENDS_SKIP, 0, 0);
}

static void list_node(wj_quick *q, wj_value value) {
    const wj_node *node = wj_quick_node(q, value);
    wj_quick_slot *slots = wj_quick_slot_of(q, (wj_piece){value, 0});
    unsigned split = wj_quick_node(q, node->arg[0])->dwords;
    wj_vector result[4] = {0};
    switch (node->op) {
    case WJ_OP_GET_VECTOR:
    case WJ_OP_SET_VECTOR: wj_quick_registers(q, value); return;
    case WJ_OP_PACK:
        for (unsigned i = 0; i < node->dwords; i++)
            slots[i].lanes = wj_vector_of(q, i < split ? (wj_piece){node->arg[0], i}
                                                       : (wj_piece){node->arg[1], i - split});
        return;
    case WJ_OP_STORE: wj_quick_store(q, node); return;
    case WJ_OP_LOAD: wj_quick_load(q, node, result); break;
    case WJ_OP_RARE_BEGIN: begin_bracket(q, node, result); break;
    case WJ_OP_RARE_END: end_bracket(q, node, result); break;
    case WJ_OP_LANE_CONSTANT: result[0] = wj_table_lanes(q, node->imm); break;
    case WJ_OP_LINEAR: result[0] = wj_form_lanes(q, node->arg[0]); break;
    case WJ_OP_GATHER_LANES: // Lanes take only from their own strip.
        result[0] = wj_table_lanes(q, wj_quick_node(q, node->arg[1])->imm);
        result[0] = wj_v(q, VPERMD, result[0], wj_vector_of(q, (wj_piece){node->arg[0], 0}));
        break;
    default: arithmetic(q, node, result);
    }
    for (unsigned i = 0; i < WJ_MAX(node->dwords, 1U); i++)
        slots[i].lanes = result[i];
}

void wj_quick_stage(wj_quick *q, const wj_value *nodes, unsigned count) {
    const wj_stage *stage = q->stage = wj_stage_of(q->plan, nodes[0]);
    for (unsigned i = 0; i < count; i++) {
        list_node(q, nodes[i]);
        if (q->plan->nodes[nodes[i]].kept)
            wj_quick_keep(q, nodes[i]);
    }
    wj_value lanes = stage->range ? stage->range : stage->skips ? q->plan->exec : WJ_NONE;
    wj_rm mask = wj_home_of(q, lanes);
    wj_run_strips(q, lanes ? &mask : NULL);
}
