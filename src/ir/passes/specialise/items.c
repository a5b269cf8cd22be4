#include "ir/passes/specialise/items.h"

#include "ir/analysis/pattern.h"
#include "ir/evaluate.h"

#include <string.h>

enum { MAX_VISITS = 48, ADDRESS_SHIFT = 2 };

// Whether every wave of the sample has the same bytes in a register, or four times those.
static bool find_table(const wj_sample *sample, uint64_t row, wj_lane_table *table,
                       unsigned *shift) {
    const uint32_t *lanes = sample->vectors[0][row];
    uint32_t bits = 0;
    for (unsigned lane = 0; lane < sample->lanes; lane++)
        bits |= lanes[lane];
    *shift = bits % (1U << ADDRESS_SHIFT) ? 0 : ADDRESS_SHIFT;
    *table = (wj_lane_table){0};
    for (unsigned lane = 0; lane < sample->lanes; lane++)
        table->lane[lane] = (uint8_t)(lanes[lane] >> *shift);
    bool fits = bits >> *shift <= UINT8_MAX;
    for (unsigned wave = 1; wave < sample->waves; wave++)
        fits &= !memcmp(sample->vectors[wave][row], lanes, sample->lanes * sizeof *lanes);
    return fits;
}

static bool read_row(wj_evaluation *s, wj_value read, uint64_t *lanes) {
    const wj_sample *sample = s->r->g.sample;
    uint64_t row = wj_ir_node(s->r->g.ir, read)->imm;
    if (!s->may_guard || !wj_is_untouched(&s->r->g, read) || s->r->rows[row].written ||
        wj_registers_any(&s->r->demand->changing, (unsigned)row, 1) ||
        !find_table(sample, row, &(wj_lane_table){0}, &(unsigned){0}))
        return false;
    for (unsigned lane = 0; lane < sample->lanes; lane++)
        lanes[lane] = sample->vectors[0][row][lane];
    for (unsigned i = 0; i < s->row_count; i++)
        if (wj_ir_node(s->r->g.ir, s->rows[i])->imm == row)
            return true;
    if (s->row_count == WJ_MAX_TABLED_ROWS)
        return false;
    s->rows[s->row_count++] = read;
    return true;
}

static bool read_form(wj_evaluation *s, wj_value form, uint64_t *lanes) {
    wj_guesser *g = &s->r->g;
    memset(lanes, 0, g->sample->lanes * sizeof *lanes);
    for (unsigned i = 0; i < wj_ir_dwords(g->ir, form); i++) {
        uint64_t part;
        if (!wj_ir_is_constant(g->ir, wj_ir_part(g->ir, form, i, 1), &part))
            return false;
        for (unsigned lane = 0; lane < g->sample->lanes; lane++)
            if ((2 * (s->wave * g->sample->lanes + lane) + 1) >> i & 1)
                lanes[lane] = (uint32_t)(lanes[lane] + part);
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_VISITS times.
static bool evaluate(wj_evaluation *s, wj_value value, uint64_t *lanes) {
    wj_guesser *g = &s->r->g;
    wj_node node = *wj_ir_node(g->ir, value);
    const wj_lane_table *table = wj_ir_table_of(g->ir, value);
    if (++s->visits > MAX_VISITS || node.dwords > 1)
        return false;
    if (table || node.op == WJ_OP_CONSTANT || value == g->lanes) {
        for (unsigned lane = 0; lane < g->sample->lanes; lane++)
            lanes[lane] = table ? table->lane[lane] : value == g->lanes ? UINT64_MAX : node.imm;
        return true;
    }
    if (node.op == WJ_OP_LINEAR)
        return read_form(s, node.arg[0], lanes);
    if (node.op == WJ_OP_GET_VECTOR)
        return *wj_content_of(g, value) ? evaluate(s, *wj_content_of(g, value), lanes)
                                        : read_row(s, value, lanes);
    uint64_t arguments[3][WJ_MAX_LANES] = {0};
    bool known = wj_op_kind_of(node.op) == WJ_KIND_INTEGER && !node.uniform;
    for (unsigned i = 0; known && i < 3 && node.arg[i]; i++)
        known = evaluate(s, node.arg[i], arguments[i]);
    for (unsigned lane = 0; known && lane < g->sample->lanes; lane++)
        lanes[lane] = wj_evaluate(node.op, false, arguments[0][lane], arguments[1][lane],
                                  arguments[2][lane], node.imm) &
                      (node.dwords ? UINT32_MAX : UINT64_MAX);
    return known;
}

bool wj_evaluate_wave(wj_evaluation *s, wj_value value, unsigned wave,
                      uint64_t lanes[WJ_MAX_LANES]) {
    s->wave = wave;
    s->visits = 0;
    return !s->r->g.indexed && evaluate(s, value, lanes);
}

wj_form wj_form_of_items(wj_rewriter *r, wj_value value) {
    unsigned count = 0;
    uint32_t items[WJ_MAX_ITEMS] = {0};
    wj_pattern pattern = {0};
    for (unsigned wave = 0; wave < r->g.sample->waves; wave++) {
        uint64_t lanes[WJ_MAX_LANES];
        if (!wj_evaluate_wave(&(wj_evaluation){.r = r}, value, wave, lanes))
            return wj_no_form;
        for (unsigned lane = 0; lane < r->g.sample->lanes; lane++)
            items[count++] = (uint32_t)lanes[lane];
        pattern = wj_pattern_in(items, count);
        if (!wave && !wj_pattern_fits(&pattern, items, count, UINT64_MAX))
            return wj_no_form;
    }
    return wj_pattern_fits(&pattern, items, count, UINT64_MAX) ? wj_constant_form(&r->g, &pattern)
                                                               : wj_no_form;
}

static void guard_row(wj_rewriter *r, wj_value read) {
    wj_guesser *g = &r->g;
    unsigned row = (unsigned)wj_ir_node(g->ir, read)->imm, shift;
    wj_lane_table table;
    if (wj_registers_any(&r->tabled_rows, row, 1))
        return;
    wj_registers_put(&r->tabled_rows, row, 1, true);
    find_table(g->sample, row, &table, &shift);
    // The program's own read may be used after the register has changed, and a guard's may not.
    wj_value own = wj_get_untouched(g, row);
    wj_node test = {.op = WJ_OP_IS_TABLE, .arg = {own, wj_ir_u32(g->ir, shift)}, .uniform = true};
    wj_value numbers = wj_ir_lane_constant(g->ir, &table);
    test.imm = wj_ir_node(g->ir, numbers)->imm;
    wj_value holds = wj_ir_append(g->ir, test);
    wj_observe(g, holds, &(uint64_t){UINT64_MAX});
    wj_require(g, holds);
}

void wj_guard_tables(const wj_evaluation *s) {
    for (unsigned i = 0; i < s->row_count; i++)
        guard_row(s->r, s->rows[i]);
}
