#include "ir/passes/specialise/loop.h"

#include "ir/passes/specialise/infer.h"

static uint32_t step_sample(wj_guesser *g, wj_form form, unsigned bit) {
    return form.step[bit] ? (uint32_t)wj_sample_of(g, form.step[bit]) : 0;
}

static wj_kept_row describe(wj_rewriter *r, unsigned row, unsigned state) {
    wj_guesser *g = &r->g;
    wj_form form = r->values[row].form;
    wj_kept_row kept = {.row = row,
                        .changes = r->rows[row].written,
                        .base_is_constant =
                            !r->rows[row].written && wj_ir_is_constant(g->ir, form.base, NULL),
                        .state = state,
                        .base = (uint32_t)wj_sample_of(g, form.base)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        kept.step_is_constant[bit] =
            !form.step[bit] || wj_ir_is_constant(g->ir, form.step[bit], NULL);
        kept.step[bit] = step_sample(g, form, bit);
    }
    return kept;
}

static unsigned state_dwords(const wj_kept_row *kept) {
    unsigned dwords = 1;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        dwords += !kept->step_is_constant[bit];
    return dwords;
}

// Guards that the constant steps come round again.
static bool comes_round(wj_guesser *g, const wj_kept_row *kept, wj_form next) {
    wj_value same = wj_ir_bool(g->ir, next.base);
    for (unsigned bit = 0; next.base && bit < WJ_FORM_BITS; bit++) {
        wj_value step = next.step[bit] ? next.step[bit] : wj_ir_u32(g->ir, 0);
        if (kept->step_is_constant[bit])
            same = wj_apply(g, WJ_OP_AND, same, wj_test_k(g, step, WJ_EQUAL, kept->step[bit]));
    }
    return wj_require(g, same);
}

void wj_loop_choose(wj_loop *loop, wj_rewriter *r) {
    bool seen[WJ_VECTOR_REGISTERS] = {0};
    unsigned state = WJ_SREG_LOOP_STATE;
    // Keeping one row makes wanted whatever its next value comes from.
    for (bool again = !r->g.indexed; again;) {
        again = false;
        wj_demand_close(r->demand);
        for (unsigned row = 0; row < WJ_VECTOR_REGISTERS; row++) {
            if (seen[row] || !r->demand->wanted[row] || !r->values[row].form.base)
                continue;
            seen[row] = again = true;
            wj_kept_row kept = describe(r, row, state);
            if (loop->count < WJ_MAX_KEPT_ROWS &&
                state + state_dwords(&kept) <= WJ_SREG_LDS_SHADOW &&
                comes_round(&r->g, &kept, wj_rewrite_row(r, row))) {
                loop->rows[loop->count++] = kept;
                state += state_dwords(&kept);
            }
        }
    }
}

static wj_value read_state(wj_guesser *g, unsigned index, uint32_t sample) {
    wj_value value = wj_ir_get_scalar(g->ir, index, 1);
    wj_observe(g, value, &sample);
    return value;
}

static wj_form read_form(wj_guesser *g, const wj_kept_row *kept) {
    unsigned state = kept->state;
    wj_form form = {.base = read_state(g, state++, kept->base)};
    if (kept->base_is_constant)
        form.base = wj_ir_u32(g->ir, kept->base);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        wj_form_set_step(g, &form, bit,
                         kept->step_is_constant[bit] ? wj_ir_u32(g->ir, kept->step[bit])
                                                     : read_state(g, state++, kept->step[bit]));
    return form;
}

static void write_form(wj_guesser *g, const wj_kept_row *kept, wj_form form) {
    unsigned state = kept->state;
    if (!kept->base_is_constant)
        wj_ir_set_scalar(g->ir, state, form.base);
    state++;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (!kept->step_is_constant[bit])
            wj_ir_set_scalar(g->ir, state++, form.step[bit] ? form.step[bit] : wj_ir_u32(g->ir, 0));
}

void wj_loop_begin_round(const wj_loop *loop, wj_rewriter *r) {
    for (const wj_kept_row *kept = loop->rows; kept < loop->rows + loop->count; kept++)
        wj_rewrite_assume_row(r, kept->row, read_form(&r->g, kept), kept->changes);
}

bool wj_loop_end_round(const wj_loop *loop, wj_rewriter *r) {
    for (const wj_kept_row *kept = loop->rows; kept < loop->rows + loop->count; kept++) {
        wj_form next = wj_rewrite_row(r, kept->row);
        if (r->g.indexed || kept->changes != r->rows[kept->row].written ||
            !comes_round(&r->g, kept, next))
            return false;
        if (kept->changes)
            write_form(&r->g, kept, next);
    }
    return true;
}

void wj_loop_surround(const wj_loop *loop, const wj_sample *sample, wj_unit *unit) {
    wj_guesser enter = wj_guess_begin(sample), leave = wj_guess_begin(sample);
    wj_value lanes = leave.active;
    if (!enter.full) { // The last round may change EXEC.
        wj_ir_set_scalar(enter.ir, WJ_SREG_LOOP_EXEC, enter.exec);
        lanes = wj_ir_unary(leave.ir, WJ_OP_LANE_BIT,
                            wj_ir_get_scalar(leave.ir, WJ_SREG_LOOP_EXEC, sample->lanes / 32));
    }
    for (const wj_kept_row *kept = loop->rows; kept < loop->rows + loop->count; kept++) {
        write_form(&enter, kept, wj_form_of_row(&enter, kept->row));
        if (!kept->changes)
            continue;
        wj_ir_set_vector(leave.ir, kept->row, wj_form_value(&leave, read_form(&leave, kept)),
                         lanes);
        wj_registers_put(&unit->live_vectors, kept->row, 1, false);
    }
    unit->enter = wj_guess_finish(&enter, (wj_exit){.kind = WJ_EXIT_END});
    unit->leave = wj_guess_finish(&leave, (wj_exit){.kind = WJ_EXIT_END});
}
