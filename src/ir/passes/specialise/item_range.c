#include "ir/passes/specialise/item_range.h"

#include "ir/passes/specialise/masks.h"

// Whether a form counts the items in groups of 2^shift, as the id along the last axis does.
static bool counts_items(wj_guesser *g, wj_form form, unsigned *shift) {
    unsigned items = wj_items_of(g->sample);
    for (*shift = 0; 1U << *shift < items && !form.step[*shift];)
        ++*shift;
    for (unsigned bit = *shift; 1U << bit < items; bit++) {
        uint64_t step;
        if (!wj_ir_is_constant(g->ir, form.step[bit], &step) || step != 1U << (bit - *shift))
            return false;
    }
    return 1U << *shift < items;
}

// How many items have a value below `bound`, or with `or_equal` not above it.
static wj_value count_below(wj_guesser *g, wj_value base, unsigned shift, wj_value bound,
                            unsigned sign, bool or_equal) {
    uint64_t values = ((wj_items_of(g->sample) - 1) >> shift) + 1;
    wj_value distance = wj_apply(g, WJ_OP_SUB, bound, base);
    wj_value count = wj_apply_k(g, WJ_OP_ADD, wj_ir_part(g->ir, distance, 0, 1), or_equal);
    count = wj_ir_select(g->ir, wj_test_k(g, distance, WJ_LESS, values), count,
                         wj_ir_u32(g->ir, (uint32_t)values));
    count = wj_ir_select(g->ir, wj_ir_compare(g->ir, bound, WJ_LESS | sign, base),
                         wj_ir_u32(g->ir, 0), count);
    return wj_apply_k(g, WJ_OP_MIN_U, wj_apply_k(g, WJ_OP_SHL, count, shift),
                      wj_items_of(g->sample));
}

static unsigned mirrored(unsigned relations) {
    return (relations & ~(WJ_LESS | WJ_GREATER)) | (relations & WJ_LESS ? WJ_GREATER : 0) |
           (relations & WJ_GREATER ? WJ_LESS : 0);
}

wj_value wj_item_range(wj_guesser *g, wj_form a, unsigned relations, wj_form b) {
    bool swaps = wj_form_is_uniform(a);
    wj_form counter = swaps ? b : a, bound = swaps ? a : b;
    relations = swaps ? mirrored(relations) : relations;
    unsigned sign = relations & WJ_SIGNED, items = wj_items_of(g->sample), shift;
    if (!counter.base || !wj_form_is_uniform(bound) || !counts_items(g, counter, &shift))
        return WJ_NONE;
    if (g->pins_ranges && wj_ir_is_constant(g->ir, counter.base, NULL) &&
        wj_sample_of(g, bound.base) < items) {
        bound.base = wj_pin(g, bound.base) ?: bound.base;
        g->pinned_ranges++;
    }
    bool inverts = relations & WJ_LESS && relations & WJ_GREATER;
    relations = inverts ? ~relations : relations;
    bool has_equal = relations & WJ_EQUAL;
    wj_value first = relations & WJ_LESS
                         ? wj_ir_u32(g->ir, 0)
                         : count_below(g, counter.base, shift, bound.base, sign, !has_equal);
    wj_value end = relations & WJ_GREATER
                       ? wj_ir_u32(g->ir, items)
                       : count_below(g, counter.base, shift, bound.base, sign, has_equal);
    // Where the ids are known, a long range costs no guard, and spares a ballot.
    if (!(g->sample->id_rows || (!inverts && wj_is_worth_skipping(g, first, end))) ||
        !wj_form_never_wraps(g, counter, sign))
        return WJ_NONE;
    wj_value mask = wj_range_between(g, first, end);
    return inverts ? wj_apply_k(g, WJ_OP_XOR, mask, UINT64_MAX) : mask;
}
