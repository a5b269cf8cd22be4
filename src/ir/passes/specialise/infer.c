#include "ir/passes/specialise/infer.h"

#include "ir/lane_use.h"
#include "ir/passes/specialise/halves.h"
#include "ir/passes/specialise/item_range.h"
#include "ir/passes/specialise/items.h"
#include "ir/passes/specialise/masks.h"
#include "util/util.h"

enum { EXTREME_DEPTH = 3 };

void wj_want(wj_rewriter *r, wj_id id) {
    if (r->demand->exploring && (id >= WJ_LOW_DWORD || r->values[id].form.base))
        r->demand->wanted[id] = true;
}

void wj_regret(wj_rewriter *r, wj_id id) {
    wj_id cause = r->values[id].regret;
    if (r->demand->exploring && cause && !r->demand->regret && r->g.sample->may_decline)
        r->demand->wanted[r->demand->regret = cause] = true;
}

// Gives the form of a value's dword, and in `id` what that depends on.
static wj_form dword_of(wj_rewriter *r, wj_id *id, unsigned dword) {
    const wj_rewritten *whole = &r->values[*id];
    if (dword || !whole->low.base)
        return wj_form_dword(&r->g, whole->form, dword);
    *id += WJ_LOW_DWORD;
    return whole->low;
}

bool wj_may_derive(const wj_rewriter *r, wj_id id) {
    return (r->demand->exploring || r->demand->wanted[id]) && !r->in_bracket && !r->g.indexed &&
           wj_ir_node_count(r->g.ir) < WJ_NODES_WITH_FORMS;
}

static wj_form form_in_row(wj_rewriter *r, unsigned row, wj_id *source) {
    wj_origin origin = r->rows[row];
    if (!origin.written && !r->row_examined[row] && wj_may_derive(r, row)) {
        r->values[row].form = wj_form_of_row(&r->g, row);
        r->row_examined[row] = true;
    }
    *source = origin.id;
    bool has_form = r->values[origin.id].form.base || r->values[origin.id].low.base;
    return has_form && wj_row_is_whole(r, row) ? dword_of(r, source, origin.dword) : wj_no_form;
}

wj_form wj_rewrite_row(wj_rewriter *r, unsigned row) {
    wj_id source;
    wj_form form = form_in_row(r, row, &source);
    if (form.base)
        wj_want(r, source);
    return form;
}

wj_value wj_rewrite_exec(wj_rewriter *r) {
    unsigned dwords = r->g.sample->lanes / 32;
    for (unsigned i = WJ_SREG_EXEC; i < WJ_SREG_EXEC + dwords; i++)
        if (r->scalars[i].written)
            wj_want(r, r->scalars[i].id);
    // The first workgroups often lie at an edge, where lanes part that elsewhere stay together.
    if (r->scalars[WJ_SREG_EXEC].written && r->g.sample->id_rows)
        wj_regret(r, r->scalars[WJ_SREG_EXEC].id);
    return wj_ir_get_scalar(r->g.ir, WJ_SREG_EXEC, dwords);
}

static wj_form form_in_rows(wj_rewriter *r, unsigned first, unsigned dwords, wj_id user) {
    const wj_origin *origin = &r->rows[first];
    wj_id sources[2] = {origin[0].id, origin[0].id};
    wj_form form = wj_no_form;
    if (dwords == 2 && origin[0].id == origin[1].id && origin[0].dword == 0 &&
        origin[1].dword == 1 && wj_ir_dwords(r->g.ir, r->values[origin->id].value) == 2 &&
        wj_row_is_whole(r, first) && wj_row_is_whole(r, first + 1)) {
        form = r->values[origin->id].form;
    } else if (dwords <= 2) {
        form = form_in_row(r, first, &sources[0]);
        if (form.base && dwords == 2)
            form = wj_form_pack(&r->g, form, form_in_row(r, first + 1, &sources[1]));
    }
    for (unsigned i = 0; i < WJ_MIN(dwords, 2); i++)
        wj_depend(r->demand, user, sources[i]);
    return form;
}

// The arguments of the extreme that decides a comparison, as in max(x, y) < n, decide it too.
// NOLINTNEXTLINE(misc-no-recursion): to `depth`.
static wj_form compare_past_extremes(wj_rewriter *r, const wj_lifted *in, wj_id a, wj_id b,
                                     unsigned depth) {
    unsigned less = in->node->imm & (WJ_LESS | WJ_GREATER);
    wj_op least = in->node->imm & WJ_SIGNED ? WJ_OP_MIN_S : WJ_OP_MIN_U;
    wj_op most = in->node->imm & WJ_SIGNED ? WJ_OP_MAX_S : WJ_OP_MAX_U;
    for (unsigned side = 0; side < 2 && depth && (less == WJ_LESS || less == WJ_GREATER); side++) {
        wj_extreme extreme = r->values[side ? b : a].extreme;
        if (extreme.op != least && extreme.op != most)
            continue;
        wj_form each[3] = {0};
        for (unsigned i = 0; i < 2; i++)
            each[i] = compare_past_extremes(r, in, side ? a : extreme.arguments[i],
                                            side ? extreme.arguments[i] : b, depth - 1);
        wj_node join = *in->node;
        join.op = (extreme.op == most) == ((less == WJ_LESS) != side) ? WJ_OP_AND : WJ_OP_OR;
        join.imm = 0;
        return wj_form_derive(&r->g, &join, each);
    }
    wj_depend(r->demand, in->id, a);
    wj_depend(r->demand, in->id, b);
    return wj_form_derive(&r->g, in->node, (wj_form[3]){r->values[a].form, r->values[b].form});
}

static wj_extreme extreme_of(wj_rewriter *r, const wj_lifted *in) {
    const wj_node *node = in->node;
    if (node->op >= WJ_OP_MIN_U && node->op <= WJ_OP_MAX_S && !node->uniform)
        return (wj_extreme){node->op, {in->argument_ids[0], in->argument_ids[1]}};
    if (node->op == WJ_OP_GET_VECTOR && node->dwords == 1 && !r->g.indexed &&
        wj_row_is_whole(r, (unsigned)node->imm))
        return r->values[r->rows[node->imm].id].extreme;
    return (wj_extreme){0};
}

// In the active lanes, a mask that has been cut down to them is as it was.
static wj_form mask_in_active_lanes(wj_guesser *g, const wj_node *node, wj_value bits) {
    if (wj_mask_within(g, g->mask, bits))
        return wj_uniform_form(wj_ir_bool(g->ir, true));
    wj_node cut = *wj_ir_node(g->ir, bits);
    for (unsigned i = 0; i < 2 && cut.op == WJ_OP_AND; i++)
        if (cut.arg[i] == g->mask)
            bits = cut.arg[!i];
    return wj_form_derive(g, node,
                          (wj_form[3]){wj_is_known(g, bits) ? wj_uniform_form(bits) : wj_no_form});
}

static wj_form ballot(wj_guesser *g, wj_value holds, wj_value lanes) {
    wj_value bits = wj_ir_select(g->ir, holds, lanes, wj_constant_like(g, lanes, 0));
    return wj_is_known(g, bits) ? wj_uniform_form(bits) : wj_no_form;
}

// A form says nothing about inactive lanes.
static bool suits_form(const wj_rewriter *r, const wj_lifted *in) {
    return wj_runs_full(&r->g) || !(in->use & WJ_EVERY_LANE) || in->use & WJ_WITHIN_ACTIVE ||
           (in->node->uniform && in->node->op != WJ_OP_BALLOT);
}

// Compilers test a condition that a whole wave shares by cutting it down to EXEC.
static wj_form test_of_mask(wj_guesser *g, const wj_lifted *in) {
    uint64_t zero, relations = in->node->imm;
    if (wj_ir_dwords(g->ir, in->values[0]) != g->sample->lanes / 32 ||
        !wj_ir_is_constant(g->ir, in->values[1], &zero) || zero ||
        (relations != WJ_EQUAL && relations != (WJ_LESS | WJ_GREATER)))
        return wj_no_form;
    wj_value has_lanes = wj_mask_has_lanes(g, in->values[0]);
    return wj_uniform_form(has_lanes && relations == WJ_EQUAL ? wj_ir_not(g->ir, has_lanes)
                                                              : has_lanes);
}

static wj_form derive(wj_rewriter *r, const wj_lifted *in) {
    wj_guesser *g = &r->g;
    const wj_node *node = in->node;
    if (!suits_form(r, in) || !wj_may_derive(r, in->id))
        return wj_no_form;
    if (wj_needs_only_half(r, in))
        return wj_form_from_halves(r, in, in->id);
    if (node->op == WJ_OP_COMPARE && node->uniform && g->bound && !in->forms[0].base)
        return test_of_mask(g, in);
    if (node->op == WJ_OP_COMPARE && !node->uniform)
        return compare_past_extremes(r, in, in->argument_ids[0], in->argument_ids[1],
                                     EXTREME_DEPTH);
    if (node->op == WJ_OP_PART && node->dwords == 1) {
        wj_id source = in->argument_ids[0];
        wj_form form = dword_of(r, &source, (unsigned)node->imm);
        wj_depend(r->demand, in->id, source);
        return form;
    }
    switch (node->op) {
    case WJ_OP_GET_VECTOR: return form_in_rows(r, (unsigned)node->imm, node->dwords, in->id);
    case WJ_OP_LANE_CONSTANT: return wj_form_of_table(g, &in->block->tables[node->imm]);
    case WJ_OP_BALLOT:
        if (!in->forms[0].base)
            return wj_no_form;
        return ballot(g, in->forms[0].base, in->use & WJ_WITHIN_ACTIVE ? g->mask : g->exec);
    case WJ_OP_LANE_BIT: return mask_in_active_lanes(g, node, in->values[0]);
    case WJ_OP_READ_LANE: return wj_form_derive(g, node, in->forms);
    default:
        return wj_op_kind_of(node->op) == WJ_KIND_INTEGER ? wj_form_derive(g, node, in->forms)
                                                          : wj_no_form;
    }
}

// The low dword of these depends only on the low dwords of their arguments.
static bool ignores_high_dwords(wj_rewriter *r, const wj_lifted *in) {
    uint64_t count;
    if (in->node->op == WJ_OP_SHL)
        return wj_ir_is_constant(r->g.ir, in->values[1], &count) && count % 64 < 32;
    return in->node->op == WJ_OP_MUL_WIDE_U ||
           (in->node->op >= WJ_OP_PACK && in->node->op <= WJ_OP_XOR);
}

static wj_form derive_low(wj_rewriter *r, const wj_lifted *in) {
    wj_node narrow = *in->node;
    wj_id id = in->id + WJ_LOW_DWORD;
    if (narrow.dwords != 2 || narrow.uniform || !suits_form(r, in) || !wj_may_derive(r, id))
        return wj_no_form;
    if (narrow.op == WJ_OP_GET_VECTOR)
        return form_in_rows(r, (unsigned)narrow.imm, 1, id);
    wj_form forms[3] = {0};
    for (unsigned i = 0; i < (narrow.op == WJ_OP_PACK ? 1U : 2U) && ignores_high_dwords(r, in);
         i++) {
        wj_id source = in->argument_ids[i];
        forms[i] = dword_of(r, &source, 0);
        wj_depend(r->demand, id, source);
    }
    narrow.dwords = 1;
    narrow.op = narrow.op == WJ_OP_MUL_WIDE_U ? WJ_OP_MUL : narrow.op;
    return narrow.op == WJ_OP_PACK || !forms[0].base ? forms[0]
                                                     : wj_form_derive(&r->g, &narrow, forms);
}

// For a value without a form: the first that it has from an argument, if the others are fine.
static wj_id regret_of(const wj_rewriter *r, const wj_lifted *in) {
    const wj_node *node = in->node;
    if (r->g.failed)
        return in->id;
    if (node->op == WJ_OP_GET_VECTOR)
        return r->values[r->rows[node->imm].id].regret;
    wj_id regret = 0;
    for (unsigned a = 3; wj_op_kind_of(node->op) != WJ_KIND_FLOAT && a-- > 0;) {
        const wj_rewritten *argument = &r->values[in->argument_ids[a]];
        if (node->arg[a] && !argument->form.base && !(regret = argument->regret))
            return 0;
    }
    return wj_op_kind_of(node->op) == WJ_KIND_EFFECT ? 0 : regret;
}

wj_rewritten wj_infer(wj_rewriter *r, const wj_lifted *in) {
    wj_guesser *g = &r->g;
    g->failed = WJ_NONE;
    wj_rewritten made = {.form = derive(r, in), .extreme = extreme_of(r, in)};
    made.regret = made.form.base ? 0 : regret_of(r, in);
    if (made.regret == in->id && r->demand->regret == in->id)
        wj_require(g, wj_ir_not(g->ir, g->failed));
    made.low = derive_low(r, in);
    if (in->node->dwords == 1 && suits_form(r, in) && wj_may_derive(r, in->id + WJ_LOW_DWORD))
        made.half = wj_derive_half(r, in);
    bool knows_own_sources =
        !in->node->uniform && (in->node->op == WJ_OP_COMPARE || wj_needs_only_half(r, in) ||
                               (in->node->op == WJ_OP_PART && in->node->dwords == 1));
    for (unsigned a = 0; !knows_own_sources && a < WJ_MAX_ARGUMENTS; a++)
        if (in->forms[a].base || (in->values[a] && wj_ir_is_uniform(g->ir, in->values[a])))
            wj_depend(r->demand, in->id, in->argument_ids[a]);
    return made;
}

wj_form wj_infer_from_ids(wj_rewriter *r, const wj_lifted *in, wj_value value) {
    const wj_node *node = in->node;
    bool suits = r->g.sample->id_rows && node->dwords == 1 && !node->uniform &&
                 wj_op_kind_of(node->op) == WJ_KIND_INTEGER && suits_form(r, in) &&
                 wj_may_derive(r, in->id) && wj_uses(&r->g, WJ_PASS_AFFINE);
    return suits ? wj_form_of_items(r, value) : wj_no_form;
}

// A test of ids alone may pick a run of the items that are active, as x == 0 does in the first row.
static wj_value range_of_ids(wj_rewriter *r, const wj_lifted *in) {
    wj_guesser *g = &r->g;
    if (!g->sample->id_rows || r->in_bracket)
        return WJ_NONE;
    wj_value holds = wj_ir_compare(g->ir, in->values[0], (unsigned)in->node->imm, in->values[1]);
    wj_items active = wj_items_in_mask(g, g->mask), found = {0};
    uint64_t lanes[WJ_MAX_LANES];
    for (unsigned item = active.first; item < active.end; item++) {
        unsigned lane = item % g->sample->lanes;
        if ((!lane || item == active.first) &&
            !wj_evaluate_wave(&(wj_evaluation){.r = r}, holds, item / g->sample->lanes, lanes))
            return WJ_NONE;
        if (lanes[lane] && found.end && found.end != item)
            return WJ_NONE;
        if (lanes[lane])
            found = (wj_items){found.end ? found.first : item, item + 1};
    }
    if (!found.end || found.end - found.first == active.end - active.first)
        return wj_ir_bool(g->ir, found.end);
    return wj_ir_unary(
        g->ir, WJ_OP_LANE_BIT,
        wj_range_between(g, wj_ir_u32(g->ir, found.first), wj_ir_u32(g->ir, found.end)));
}

wj_value wj_infer_range(wj_rewriter *r, const wj_lifted *in) {
    wj_guesser *g = &r->g;
    if (in->node->op != WJ_OP_COMPARE || in->node->uniform || !g->full ||
        !wj_uses(g, WJ_PASS_RANGES) || !suits_form(r, in) || wj_ir_table_of(g->ir, in->values[0]) ||
        wj_ir_table_of(g->ir, in->values[1]))
        return WJ_NONE;
    wj_value fixed = range_of_ids(r, in);
    if (fixed || !wj_may_derive(r, in->id))
        return fixed;
    wj_value mask = wj_item_range(g, in->forms[0], (unsigned)in->node->imm, in->forms[1]);
    if (!mask)
        return WJ_NONE;
    for (unsigned a = 0; a < 2; a++)
        wj_depend(r->demand, in->id, in->argument_ids[a]);
    r->demand->wanted[in->id] = true;
    return wj_ir_unary(g->ir, WJ_OP_LANE_BIT, mask);
}
