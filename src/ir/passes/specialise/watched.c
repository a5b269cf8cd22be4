#include "ir/passes/specialise/watched.h"

#include "ir/lane_use.h"

static bool may_guess(const wj_rewriter *r) {
    return wj_uses(&r->g, WJ_PASS_AFFINE) && !r->g.indexed && !r->in_bracket;
}

static void guess_scalar_zero(wj_guesser *g, unsigned index) {
    if (wj_require(g, wj_test_k(g, wj_ir_get_scalar(g->ir, index, 1), WJ_EQUAL, 0)))
        wj_ir_assume_scalar(g->ir, index, wj_ir_u32(g->ir, 0));
}

static bool guess_row_zero(wj_guesser *g, unsigned row) {
    uint64_t exec = wj_sample_of(g, g->exec);
    for (unsigned lane = 0; lane < g->sample->lanes; lane++)
        if (exec >> lane & 1 && wj_item_in(g->sample, row, lane))
            return false;
    wj_value zero = wj_form_encode(g, wj_uniform_form(wj_ir_u32(g->ir, 0)));
    wj_value holds = wj_ir_append(g->ir, (wj_node){.op = WJ_OP_IS_LINEAR,
                                                   .arg = {wj_get_untouched(g, row), zero, g->exec},
                                                   .uniform = true});
    wj_observe(g, holds, &(uint64_t){UINT64_MAX});
    return wj_require(g, holds);
}

static bool row_is_zero(wj_rewriter *r, unsigned row) {
    if (!r->row_is_zero[row] && !r->rows[row].written && may_guess(r))
        r->row_is_zero[row] = guess_row_zero(&r->g, row);
    return r->row_is_zero[row] || (r->rows[row].written && wj_row_is_whole(r, row) &&
                                   wj_ir_is_zeros(r->g.ir, r->values[r->rows[row].id].value));
}

wj_value wj_guess_defined(wj_rewriter *r, const wj_lifted *in) {
    const wj_node *node = in->node;
    unsigned first = (unsigned)node->imm;
    bool zero = false;
    if (node->op == WJ_OP_GET_SCALAR && (first >= WJ_SREG_SHADOWS || first == WJ_SREG_PENDING)) {
        for (unsigned i = first; i < first + node->dwords && may_guess(r); i++)
            if (!r->scalars[i].written)
                guess_scalar_zero(&r->g, i);
    } else if (node->op == WJ_OP_GET_VECTOR && first >= WJ_VREG_SHADOWS) {
        zero = !r->g.indexed && (r->g.full || !(in->use & WJ_EVERY_LANE)) &&
               (r->g.mask == r->g.exec || !(in->use & WJ_EVERY_LANE));
        for (unsigned row = first; zero && row < first + node->dwords; row++)
            zero = row_is_zero(r, row);
    } else if (node->op == WJ_OP_MATRIX && !node->matrix.scaled) {
        zero = wj_ir_is_zeros(r->g.ir, in->values[0]) && wj_ir_is_zeros(r->g.ir, in->values[1]) &&
               wj_ir_is_zeros(r->g.ir, in->values[2]);
    }
    return zero ? wj_ir_zeros(r->g.ir, node->dwords) : WJ_NONE;
}

bool wj_note_shadow_write(wj_rewriter *r, const wj_lifted *in) {
    unsigned first = (unsigned)in->node->imm;
    if (first < WJ_VREG_SHADOWS)
        return false;
    bool zero = wj_ir_is_zeros(r->g.ir, in->values[0]);
    bool redundant = zero && in->values[1] == r->g.lanes && !r->g.indexed;
    for (unsigned row = first; row < first + wj_ir_dwords(r->g.ir, in->values[0]); row++) {
        redundant &= r->row_is_zero[row];
        r->row_is_zero[row] &= zero;
    }
    return redundant;
}

wj_value wj_rewrite_probe(wj_rewriter *r, const wj_lifted *in) {
    const wj_sample *sample = r->g.sample;
    wj_probe probe = in->node->probe;
    uint64_t given = 0;
    // One of waits that is not idle also counts the accesses in flight.
    if (probe.kind == WJ_PROBE_COVERAGE || probe.kind == WJ_PROBE_OUTCOME ||
        probe.kind == WJ_PROBE_INSIDE ||
        (probe.kind == WJ_PROBE_WAITS && probe.is_idle &&
         wj_ir_is_constant(r->g.ir, in->values[0], &given))) {
        uint32_t state = (uint32_t)given;
        if (sample->foresee(sample->program.context, r->instruction, probe, &state))
            return wj_ir_u32(r->g.ir, state);
    }
    if (probe.kind == WJ_PROBE_BARRIER)
        return wj_ir_probe(r->g.ir, probe, wj_one_if(r->g.ir, wj_is_first_wave(&r->g)), WJ_NONE);
    return wj_ir_probe(r->g.ir, probe, in->values[0], in->values[1]);
}
