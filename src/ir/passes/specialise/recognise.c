// Finds the forms of registers as a unit starts: from what is proved of them, or else in the lanes
// of the sample, with a guard that looks at every lane.
#include "ir/passes/specialise/form.h"
#include "util/assert.h"
#include "util/util.h"

// Strides up to these many bytes a lane seldom depend on the size of a problem.
enum { DENSE_STRIDE = 16, TILE_STRIDE = 512 };

static wj_pattern strided(uint32_t stride, unsigned lane, uint32_t value, unsigned count) {
    wj_pattern p = {.base = value - stride * lane};
    for (unsigned bit = 0; 1U << bit < count; bit++)
        p.step[bit] = stride << bit;
    return p;
}

wj_form wj_constant_form(wj_guesser *g, const wj_pattern *p) {
    wj_form form = {.base = wj_ir_u32(g->ir, p->base)};
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        wj_form_set_step(g, &form, bit, wj_ir_u32(g->ir, p->step[bit]));
    return form;
}

wj_form wj_form_of_table(wj_guesser *g, const wj_lane_table *table) {
    uint32_t lanes[WJ_MAX_LANES];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        lanes[lane] = table->lane[lane];
    wj_pattern p = wj_pattern_in(lanes, g->sample->lanes);
    return wj_pattern_fits(&p, lanes, g->sample->lanes, UINT64_MAX) ? wj_constant_form(g, &p)
                                                                    : wj_no_form;
}

static wj_value lane_of(wj_guesser *g, wj_value row, unsigned item) {
    return wj_ir_append(
        g->ir,
        (wj_node){.op = WJ_OP_READ_ITEM, .arg = {row}, .imm = item, .dwords = 1, .uniform = true});
}

// The check of all lanes also checks the steps that are taken as constant.
static wj_form from_first_lanes(wj_guesser *g, wj_value row, const wj_pattern *p) {
    int64_t stride = wj_uses(g, WJ_PASS_STRIDES) ? TILE_STRIDE : DENSE_STRIDE;
    wj_form form = wj_constant_form(g, p);
    form.base = lane_of(g, row, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if ((int32_t)p->step[bit] > stride << bit)
            form.step[bit] = wj_apply(g, WJ_OP_SUB, lane_of(g, row, 1U << bit), form.base);
    return form;
}

// Inactive lanes may hold anything, so only an active one can give the base.
static wj_form from_active_lane(wj_guesser *g, wj_value row, const wj_pattern *p) {
    wj_form form = wj_constant_form(g, p);
    wj_value lane = wj_ir_first_lane(g->ir, g->exec);
    form.base = wj_apply(g, WJ_OP_SUB, wj_apply(g, WJ_OP_READ_LANE, row, lane),
                         wj_apply_k(g, WJ_OP_MUL, lane, p->step[0]));
    return form;
}

// Whether the active lanes have one small stride. `whole` is the pattern of all lanes, if they
// have one.
static bool find_stride(const uint32_t *lanes, unsigned count, uint64_t exec,
                        const wj_pattern *whole, wj_pattern *found) {
    unsigned first = (unsigned)__builtin_ctzll(exec);
    bool has_neighbour = exec >> first & 2;
    if (!whole && !has_neighbour && exec >> first != 1)
        return false;
    uint32_t stride = whole ? whole->step[0] : has_neighbour ? lanes[first + 1] - lanes[first] : 0;
    *found = strided(stride, first, lanes[first], count);
    return stride + DENSE_STRIDE <= 2 * DENSE_STRIDE &&
           wj_pattern_fits(found, lanes, count, whole ? UINT64_MAX : exec);
}

// Whether it would be linear but for a clamp, so that it may well be in other waves.
static bool is_clamped(const uint32_t *lanes, unsigned count) {
    enum { NARROWEST_ROW = 8 };
    uint32_t stride = 0;
    for (unsigned lane = 1; lane < count; lane++) {
        uint32_t step = lane % NARROWEST_ROW ? lanes[lane] - lanes[lane - 1] : 0;
        if (step > DENSE_STRIDE || (step && stride && step != stride))
            return false;
        stride = WJ_MAX(stride, step);
    }
    return true;
}

static wj_form with_any_steps(wj_guesser *g, wj_value row) {
    wj_form form = {.base = lane_of(g, row, 0)};
    for (unsigned bit = 0; 1U << bit < wj_items_of(g->sample); bit++)
        form.step[bit] = wj_apply(g, WJ_OP_SUB, lane_of(g, row, 1U << bit), form.base);
    return form;
}

static void sample_row(const wj_sample *sample, unsigned row, uint32_t items[WJ_MAX_ITEMS]) {
    for (unsigned item = 0; item < wj_items_of(sample); item++)
        items[item] = wj_item_in(sample, row, item);
}

wj_form wj_form_of_ids(wj_guesser *g, unsigned row) {
    uint32_t items[WJ_MAX_ITEMS] = {0};
    sample_row(g->sample, row, items);
    wj_pattern p = wj_pattern_in(items, wj_items_of(g->sample));
    return wj_pattern_fits(&p, items, wj_items_of(g->sample), UINT64_MAX) ? wj_constant_form(g, &p)
                                                                          : wj_no_form;
}

static wj_form as_proved(wj_guesser *g, unsigned row, const wj_fact *fact) {
    wj_form form = wj_constant_form(g, &fact->value);
    if (fact->level == WJ_CONSTANT)
        return form;
    wj_value value = wj_get_untouched(g, row);
    form.base = lane_of(g, value, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if (fact->loose_steps >> bit & 1)
            form.step[bit] = wj_apply(g, WJ_OP_SUB, lane_of(g, value, 1U << bit), form.base);
    return wj_uses(g, WJ_PASS_STRIDES) ? wj_form_pin_steps(g, form, TILE_STRIDE, WJ_MAX_ITEMS)
                                       : form;
}

wj_form wj_form_of_row(wj_guesser *g, unsigned row) {
    uint32_t lanes[WJ_MAX_ITEMS] = {0};
    unsigned count = wj_items_of(g->sample);
    sample_row(g->sample, row, lanes);
    uint64_t exec = wj_sample_of(g, g->exec);
    wj_pattern whole = wj_pattern_in(lanes, count), active;
    bool all_fit = wj_pattern_fits(&whole, lanes, count, UINT64_MAX);
    wj_fact fact = wj_proved_of_vector(g->sample->proved, row);
    if (fact.level <= WJ_WORKGROUP) {
        WJ_ASSERT(all_fit && wj_fact_allows(&fact, &whole));
        return as_proved(g, row, &fact);
    }
    bool by_stride =
        !g->full && exec && find_stride(lanes, count, exec, all_fit ? &whole : NULL, &active);
    bool linear = all_fit || by_stride;
    if (!wj_uses(g, WJ_PASS_AFFINE) || !(linear || (g->full && is_clamped(lanes, count))))
        return wj_no_form;
    wj_value value = wj_get_untouched(g, row);
    wj_form form = by_stride ? from_active_lane(g, value, &active)
                   : all_fit ? from_first_lanes(g, value, &whole)
                             : with_any_steps(g, value);
    wj_value holds = wj_ir_append(g->ir, (wj_node){.op = WJ_OP_IS_LINEAR,
                                                   .arg = {value, wj_form_encode(g, form), g->exec},
                                                   .uniform = true});
    wj_observe(g, holds, &(uint64_t){linear ? UINT64_MAX : 0});
    return wj_require(g, holds) ? form : wj_no_form;
}
