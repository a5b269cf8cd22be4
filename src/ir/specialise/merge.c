#include "ir/specialise/merge.h"

#include "base/util.h"

static uint32_t id_of(const wj_sample *sample, unsigned row, unsigned item) {
    unsigned lanes = sample->lanes;
    return sample->ids[(item / lanes * sample->id_rows + row) * lanes + item % lanes];
}

bool wj_merge_has_forms(const wj_sample *sample) {
    for (unsigned row = 0; row < sample->id_rows; row++)
        for (unsigned item = 1; item < wj_items_of(sample); item++)
            if (id_of(sample, row, item) !=
                id_of(sample, row, item & (item - 1)) + id_of(sample, row, item & -item))
                return false;
    return true;
}

void wj_merge_begin(wj_rewriter *r) {
    wj_guesser *g = &r->g;
    for (unsigned row = 0; row < g->sample->id_rows; row++) {
        wj_form form = {.base = wj_ir_u32(g->ir, 0)};
        for (unsigned bit = 0; 1U << bit < wj_items_of(g->sample); bit++)
            wj_form_set_step(g, &form, bit, wj_ir_u32(g->ir, id_of(g->sample, row, 1U << bit)));
        wj_rewrite_assume_row(r, row, form, true);
    }
}

static bool differs_by_wave(const wj_node *read) {
    static const unsigned registers[] = {WJ_SREG_TTMP + 8, WJ_SREG_TTMP + 11, WJ_SREG_HW_ID,
                                         WJ_SREG_WAVE_INDEX};
    for (unsigned i = 0; i < WJ_COUNT(registers); i++)
        if (registers[i] - read->imm < read->dwords)
            return true;
    return false;
}

static bool suits(const wj_node *node) {
    switch (node->op) {
    case WJ_OP_GET_SCALAR: return !differs_by_wave(node);
    case WJ_OP_SET_SCALAR:
    case WJ_OP_SET_SCALAR_AT:
    case WJ_OP_GET_SCALAR_AT:
    case WJ_OP_WAVE_SYNC: return false;
    default: return true;
    }
}

bool wj_merge_suits(const wj_unit *unit) {
    for (unsigned i = 1; i < unit->body.node_count; i++)
        if (!suits(&unit->body.nodes[i]))
            return false;
    return unit->exit_kind == WJ_EXIT_END;
}
