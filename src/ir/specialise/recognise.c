// Finds forms in the lanes of the sample.
#include "base/util.h"
#include "ir/specialise/form.h"

// Strides up to these many bytes a lane seldom depend on the size of a problem.
enum { DENSE_STRIDE = 16, TILE_STRIDE = 512 };

typedef struct {
    uint32_t base, step[WJ_LANE_BITS];
} pattern;

static bool fits(const pattern *p, const uint32_t *lanes, uint64_t mask) {
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++) {
        uint32_t expected = p->base;
        for (unsigned bit = 0; bit < WJ_LANE_BITS; bit++)
            expected += lane >> bit & 1 ? p->step[bit] : 0;
        if (mask >> lane & 1 && lanes[lane] != expected)
            return false;
    }
    return true;
}

static pattern pattern_in(const uint32_t *lanes, unsigned count) {
    pattern p = {.base = lanes[0]};
    for (unsigned bit = 0; 1U << bit < count; bit++)
        p.step[bit] = lanes[1U << bit] - lanes[0];
    return p;
}

static pattern strided(uint32_t stride, unsigned lane, uint32_t value, unsigned count) {
    pattern p = {.base = value - stride * lane};
    for (unsigned bit = 0; 1U << bit < count; bit++)
        p.step[bit] = stride << bit;
    return p;
}

static wj_form constant_form(wj_guesser *g, const pattern *p) {
    wj_form form = {.base = wj_ir_u32(g->ir, p->base)};
    for (unsigned bit = 0; bit < WJ_LANE_BITS; bit++)
        wj_form_set_step(g, &form, bit, wj_ir_u32(g->ir, p->step[bit]));
    return form;
}

wj_form wj_form_of_table(wj_guesser *g, const wj_lane_table *table) {
    uint32_t lanes[WJ_MAX_LANES];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        lanes[lane] = table->lane[lane];
    pattern p = pattern_in(lanes, g->sample->lanes);
    return fits(&p, lanes, wj_low_bits(g->sample->lanes)) ? constant_form(g, &p) : wj_no_form;
}

static wj_value lane_of(wj_guesser *g, wj_value row, unsigned lane) {
    return wj_apply(g, WJ_OP_READ_LANE, row, wj_ir_u32(g->ir, lane));
}

// The check of all lanes also checks the steps that are taken as constant.
static wj_form from_first_lanes(wj_guesser *g, wj_value row, const pattern *p) {
    int64_t stride = g->level == WJ_GUESS_BOLDLY ? TILE_STRIDE : DENSE_STRIDE;
    wj_form form = constant_form(g, p);
    form.base = lane_of(g, row, 0);
    for (unsigned bit = 0; bit < WJ_LANE_BITS; bit++)
        if ((int32_t)p->step[bit] > stride << bit)
            form.step[bit] = wj_apply(g, WJ_OP_SUB, lane_of(g, row, 1U << bit), form.base);
    return form;
}

// Inactive lanes may hold anything, so only an active one can give the base.
static wj_form from_active_lane(wj_guesser *g, wj_value row, const pattern *p) {
    wj_form form = constant_form(g, p);
    wj_value lane = wj_ir_first_lane(g->ir, g->exec);
    form.base = wj_apply(g, WJ_OP_SUB, wj_apply(g, WJ_OP_READ_LANE, row, lane),
                         wj_apply_k(g, WJ_OP_MUL, lane, p->step[0]));
    return form;
}

// Whether the active lanes have one small stride. `whole` is the pattern of all lanes, if they
// have one.
static bool find_stride(const uint32_t *lanes, unsigned count, uint64_t exec, const pattern *whole,
                        pattern *found) {
    unsigned first = (unsigned)__builtin_ctzll(exec);
    bool has_neighbour = exec >> first & 2;
    if (!whole && !has_neighbour && exec >> first != 1)
        return false;
    uint32_t stride = whole ? whole->step[0] : has_neighbour ? lanes[first + 1] - lanes[first] : 0;
    *found = strided(stride, first, lanes[first], count);
    return stride + DENSE_STRIDE <= 2 * DENSE_STRIDE &&
           fits(found, lanes, whole ? wj_low_bits(count) : exec);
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
    for (unsigned bit = 0; 1U << bit < g->sample->lanes; bit++)
        form.step[bit] = wj_apply(g, WJ_OP_SUB, lane_of(g, row, 1U << bit), form.base);
    return form;
}

wj_form wj_form_of_row(wj_guesser *g, unsigned row) {
    const uint32_t *lanes = g->sample->vectors[row];
    unsigned count = g->sample->lanes;
    uint64_t exec = wj_sample_of(g, g->exec);
    pattern whole = pattern_in(lanes, count), active;
    bool all_fit = fits(&whole, lanes, wj_low_bits(count));
    bool by_stride =
        !g->full && exec && find_stride(lanes, count, exec, all_fit ? &whole : NULL, &active);
    bool linear = all_fit || by_stride;
    if (g->level == WJ_GUESS_NOTHING || !(linear || (g->full && is_clamped(lanes, count))))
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
