#include "ir/specialise/rewrite.h"

#include "base/util.h"
#include "ir/lane_use.h"
#include "ir/specialise/masks.h"

#include <stdlib.h>
#include <string.h>

// Past this many nodes no more forms are made, which leaves room for the plain ones.
enum { NODES_WITH_FORMS = 30000, EXTREME_DEPTH = 3 };

// One lifted node, with its arguments as they have been rewritten.
typedef struct {
    const wj_block *block;
    const wj_node *node;
    wj_id id;
    unsigned use; // A set of wj_lane_use.
    wj_id argument_ids[WJ_MAX_ARGUMENTS];
    wj_value values[WJ_MAX_ARGUMENTS];
    wj_form forms[WJ_MAX_ARGUMENTS];
} lifted;

wj_rewriter *wj_rewrite_begin(const wj_sample *sample, wj_guess_level level, wj_demand *demand) {
    wj_rewriter *r = wj_allocate(1, sizeof *r);
    r->g = wj_guess_begin(sample, level);
    r->demand = demand;
    r->next_id = WJ_VECTOR_REGISTERS;
    r->values = wj_allocate(r->next_id, sizeof *r->values);
    for (unsigned row = 0; row < WJ_VECTOR_REGISTERS; row++)
        r->rows[row] = (wj_origin){.id = row, .mask = r->g.exec};
    return r;
}

wj_block wj_rewrite_finish(wj_rewriter *r, wj_value exit_value) {
    wj_block block = wj_guess_finish(&r->g, (wj_exit){WJ_EXIT_INDIRECT, exit_value, 0, 0});
    free(r->values);
    free(r);
    return block;
}

static void depend(wj_rewriter *r, wj_id user, wj_id used) {
    wj_demand *demand = r->demand;
    if (!demand->exploring)
        return;
    if (demand->dependence_count == demand->dependence_capacity) {
        demand->dependence_capacity = 2 * demand->dependence_capacity + 256;
        demand->dependences = wj_reallocate(demand->dependences, demand->dependence_capacity,
                                            sizeof *demand->dependences);
    }
    demand->dependences[demand->dependence_count++] = (wj_dependence){user, used};
}

void wj_demand_close(wj_demand *demand) {
    for (size_t i = demand->dependence_count; i-- > 0;)
        demand->wanted[demand->dependences[i].used] |= demand->wanted[demand->dependences[i].user];
}

static void want(wj_rewriter *r, wj_id id) {
    if (r->demand->exploring && (id >= WJ_LOW_DWORD || r->values[id].form.base))
        r->demand->wanted[id] = true;
}

// Gives the form of a value's dword, and in `id` what that depends on.
static wj_form dword_of(wj_rewriter *r, wj_id *id, unsigned dword) {
    const wj_rewritten *whole = &r->values[*id];
    if (dword || !whole->low.base)
        return wj_form_dword(&r->g, whole->form, dword);
    *id += WJ_LOW_DWORD;
    return whole->low;
}

static bool may_derive(const wj_rewriter *r, wj_id id) {
    return (r->demand->exploring || r->demand->wanted[id]) && !r->in_bracket && !r->g.indexed &&
           wj_ir_node_count(r->g.ir) < NODES_WITH_FORMS;
}

// Whether one value fills the register in all the lanes that are active now.
static bool is_whole(wj_rewriter *r, unsigned row) {
    wj_value mask = r->rows[row].mask;
    return mask == r->g.exec || (mask && wj_mask_within(&r->g, r->g.mask, mask));
}

static wj_form form_in_row(wj_rewriter *r, unsigned row, wj_id *source) {
    wj_origin origin = r->rows[row];
    if (!origin.written && !r->row_examined[row] && may_derive(r, row)) {
        r->values[row].form = wj_form_of_row(&r->g, row);
        r->row_examined[row] = true;
    }
    *source = origin.id;
    bool has_form = r->values[origin.id].form.base || r->values[origin.id].low.base;
    return has_form && is_whole(r, row) ? dword_of(r, source, origin.dword) : wj_no_form;
}

wj_form wj_rewrite_row(wj_rewriter *r, unsigned row) {
    wj_id source;
    wj_form form = form_in_row(r, row, &source);
    if (form.base)
        want(r, source);
    return form;
}

wj_value wj_rewrite_exec(wj_rewriter *r) {
    unsigned dwords = r->g.sample->lanes / 32;
    for (unsigned i = WJ_SREG_EXEC; i < WJ_SREG_EXEC + dwords; i++)
        if (r->scalars[i].written)
            want(r, r->scalars[i].id);
    return wj_ir_get_scalar(r->g.ir, WJ_SREG_EXEC, dwords);
}

static wj_form form_in_rows(wj_rewriter *r, unsigned first, unsigned dwords, wj_id user) {
    const wj_origin *origin = &r->rows[first];
    wj_id sources[2] = {origin[0].id, origin[0].id};
    wj_form form = wj_no_form;
    if (dwords == 2 && origin[0].id == origin[1].id && origin[0].dword == 0 &&
        origin[1].dword == 1 && wj_ir_dwords(r->g.ir, r->values[origin->id].value) == 2 &&
        is_whole(r, first) && is_whole(r, first + 1)) {
        form = r->values[origin->id].form;
    } else if (dwords <= 2) {
        form = form_in_row(r, first, &sources[0]);
        if (form.base && dwords == 2)
            form = wj_form_pack(&r->g, form, form_in_row(r, first + 1, &sources[1]));
    }
    for (unsigned i = 0; i < WJ_MIN(dwords, 2); i++)
        depend(r, user, sources[i]);
    return form;
}

// The arguments of the extreme that decides a comparison, as in max(x, y) < n, decide it too.
// NOLINTNEXTLINE(misc-no-recursion): to `depth`.
static wj_form compare_past_extremes(wj_rewriter *r, const lifted *in, wj_id a, wj_id b,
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
    depend(r, in->id, a);
    depend(r, in->id, b);
    return wj_form_derive(&r->g, in->node, (wj_form[3]){r->values[a].form, r->values[b].form});
}

static wj_extreme extreme_of(wj_rewriter *r, const lifted *in) {
    const wj_node *node = in->node;
    if (node->op >= WJ_OP_MIN_U && node->op <= WJ_OP_MAX_S && !node->uniform)
        return (wj_extreme){node->op, {in->argument_ids[0], in->argument_ids[1]}};
    if (node->op == WJ_OP_GET_VECTOR && node->dwords == 1 && !r->g.indexed &&
        is_whole(r, (unsigned)node->imm))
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
static bool suits_form(const wj_rewriter *r, const lifted *in) {
    return wj_runs_full(&r->g) || !(in->use & WJ_EVERY_LANE) || in->use & WJ_WITHIN_ACTIVE ||
           (in->node->uniform && in->node->op != WJ_OP_BALLOT);
}

static wj_form derive(wj_rewriter *r, const lifted *in) {
    wj_guesser *g = &r->g;
    const wj_node *node = in->node;
    if (!suits_form(r, in) || !may_derive(r, in->id))
        return wj_no_form;
    if (node->op == WJ_OP_COMPARE && !node->uniform)
        return compare_past_extremes(r, in, in->argument_ids[0], in->argument_ids[1],
                                     EXTREME_DEPTH);
    if (node->op == WJ_OP_PART && node->dwords == 1) {
        wj_id source = in->argument_ids[0];
        wj_form form = dword_of(r, &source, (unsigned)node->imm);
        depend(r, in->id, source);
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
static bool ignores_high_dwords(wj_rewriter *r, const lifted *in) {
    uint64_t count;
    if (in->node->op == WJ_OP_SHL)
        return wj_ir_is_constant(r->g.ir, in->values[1], &count) && count % 64 < 32;
    return in->node->op == WJ_OP_MUL_WIDE_U ||
           (in->node->op >= WJ_OP_PACK && in->node->op <= WJ_OP_XOR);
}

static wj_form derive_low(wj_rewriter *r, const lifted *in) {
    wj_node narrow = *in->node;
    wj_id id = in->id + WJ_LOW_DWORD;
    if (narrow.dwords != 2 || narrow.uniform || !suits_form(r, in) || !may_derive(r, id))
        return wj_no_form;
    if (narrow.op == WJ_OP_GET_VECTOR)
        return form_in_rows(r, (unsigned)narrow.imm, 1, id);
    wj_form forms[3] = {0};
    for (unsigned i = 0; i < (narrow.op == WJ_OP_PACK ? 1U : 2U) && ignores_high_dwords(r, in);
         i++) {
        wj_id source = in->argument_ids[i];
        forms[i] = dword_of(r, &source, 0);
        depend(r, id, source);
    }
    narrow.dwords = 1;
    narrow.op = narrow.op == WJ_OP_MUL_WIDE_U ? WJ_OP_MUL : narrow.op;
    return narrow.op == WJ_OP_PACK || !forms[0].base ? forms[0]
                                                     : wj_form_derive(&r->g, &narrow, forms);
}

// Uniform values are passed on so that they fold, and those of a branch so that they need no merge.
static wj_value value_in_row(wj_rewriter *r, unsigned row) {
    wj_origin origin = r->rows[row];
    wj_value value = r->values[origin.id].value;
    if (!origin.written || !(wj_ir_is_uniform(r->g.ir, value) || origin.mask != r->g.exec) ||
        !is_whole(r, row))
        return WJ_NONE;
    return wj_ir_part(r->g.ir, value, origin.dword, 1);
}

static wj_value read_rows(wj_rewriter *r, const lifted *in) {
    wj_builder *ir = r->g.ir;
    unsigned first = (unsigned)in->node->imm, dwords = in->node->dwords;
    if (r->g.indexed || dwords > 2)
        return wj_ir_get_vector(ir, first, dwords);
    if (dwords == 1 && !r->rows[first].written)
        return wj_get_untouched(&r->g, first);
    if (!wj_runs_full(&r->g) && in->use & WJ_EVERY_LANE)
        return wj_ir_get_vector(ir, first, dwords);
    wj_value last = value_in_row(r, first + dwords - 1);
    if (!last || dwords == 1)
        return last ? last : wj_ir_get_vector(ir, first, dwords);
    wj_value low = value_in_row(r, first);
    return wj_ir_binary(ir, WJ_OP_PACK, low ? low : wj_ir_get_vector(ir, first, 1), last);
}

static void note_write(wj_origin *registers, const lifted *in, unsigned dwords, wj_value mask) {
    for (unsigned i = 0; i < dwords; i++)
        registers[in->node->imm + i] = (wj_origin){in->argument_ids[0], (uint8_t)i, true, mask};
}

static wj_value access_memory(wj_rewriter *r, const lifted *in) {
    wj_value direct = wj_ir_node_count(r->g.ir) < NODES_WITH_FORMS
                          ? wj_direct_access(&r->g, &r->translations, in->node, in->forms,
                                             in->values, may_derive(r, in->id))
                          : WJ_NONE;
    if (!direct) {
        wj_id regret = r->values[in->argument_ids[WJ_ARG_ADDRESS]].regret;
        if (r->demand->exploring && regret && !r->demand->regret && in->node->op != WJ_OP_ATOMIC &&
            r->g.level + 1 < WJ_GUESS_SHAPES)
            r->demand->wanted[r->demand->regret = regret] = true;
        r->translations.written |= wj_footprint_of(in->node).writes;
        return wj_ir_memory(r->g.ir, in->node->op, in->node->access, in->values);
    }
    for (unsigned a = WJ_ARG_ADDRESS; a < WJ_MAX_ARGUMENTS; a++)
        if (in->node->arg[a] && a != WJ_ARG_DATA)
            want(r, in->argument_ids[a]);
    return direct;
}

static wj_value copy_effect(wj_rewriter *r, const lifted *in, int64_t offset) {
    wj_builder *ir = r->g.ir;
    const wj_node *node = in->node;
    const wj_value *s = in->values;
    unsigned first = (unsigned)node->imm, dwords = wj_ir_dwords(ir, s[0]);
    switch (node->op) {
    case WJ_OP_SET_SCALAR:
        wj_ir_set_scalar(ir, first, s[0]);
        note_write(r->scalars, in, dwords, WJ_NONE);
        return WJ_NONE;
    case WJ_OP_SET_VECTOR:
        wj_ir_set_vector(ir, first, s[0], s[1]);
        note_write(r->rows, in, dwords, s[1] == r->g.lanes ? r->g.mask : WJ_NONE);
        return WJ_NONE;
    case WJ_OP_SET_SCALAR_AT:
    case WJ_OP_SET_VECTOR_AT:
        wj_is_known(&r->g, (wj_value)(wj_ir_node_count(ir) - 1)); // Earlier reads stay known.
        r->g.indexed = true;
        if (node->op == WJ_OP_SET_SCALAR_AT)
            wj_ir_set_scalar_at(ir, first, s[0], s[2]);
        else
            wj_ir_set_vector_at(ir, first, s[0], s[1], s[2]);
        return WJ_NONE;
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return access_memory(r, in);
    case WJ_OP_INSTRUCTION:
        r->instructions++;
        return wj_ir_effect(ir, node->op, WJ_NONE, node->imm + (uint64_t)offset);
    default:
        r->translations.written |= wj_footprint_of(node).writes;
        return wj_ir_effect(ir, node->op, s[0], node->imm);
    }
}

static wj_value copy(wj_rewriter *r, const lifted *in, int64_t offset) {
    wj_builder *ir = r->g.ir;
    const wj_node *node = in->node;
    const wj_value *s = in->values;
    unsigned first = (unsigned)node->imm;
    switch (node->op) {
    case WJ_OP_CONSTANT: return wj_ir_constant(ir, node->dwords, node->imm);
    case WJ_OP_PC: return wj_ir_pc(ir, (int64_t)node->imm + offset);
    case WJ_OP_LANE_CONSTANT: return wj_ir_lane_constant(ir, &in->block->tables[node->imm]);
    case WJ_OP_PART: return wj_ir_part(ir, s[0], first, node->dwords);
    case WJ_OP_MATRIX: return wj_ir_matrix(ir, node->matrix, s);
    case WJ_OP_LANE_BIT: return wj_mask_lanes(&r->g, s[0]);
    case WJ_OP_GET_VECTOR: return read_rows(r, in);
    case WJ_OP_GET_SCALAR_AT: return wj_ir_get_scalar_at(ir, first, node->dwords, s[0]);
    case WJ_OP_GET_VECTOR_AT: return wj_ir_get_vector_at(ir, first, node->dwords, s[0]);
    case WJ_OP_GET_SCALAR:
        for (unsigned i = first; i < first + node->dwords; i++)
            if (r->scalars[i].written)
                depend(r, in->id, r->scalars[i].id);
        return wj_ir_get_scalar(ir, first, node->dwords);
    case WJ_OP_RARE_BEGIN:
        // What inactive lanes hold is not to send the others the long way.
        wj_ir_rare_begin(ir, r->g.mask == r->g.exec || in->use & WJ_EVERY_LANE
                                 ? s[0]
                                 : wj_ir_binary(ir, WJ_OP_AND, s[0], r->g.lanes));
        r->in_bracket = true;
        return WJ_NONE;
    case WJ_OP_RARE_END: r->in_bracket = false; return wj_ir_rare_end(ir, s[1], s[2]);
    }
    if (wj_op_kind_of(node->op) == WJ_KIND_EFFECT)
        return copy_effect(r, in, offset);
    if (wj_op_kind_of(node->op) != WJ_KIND_FLOAT)
        return wj_ir_op(ir, node->op, s[0], s[1], s[2], node->imm);
    // Simplifying it again could give another NaN than the interpreter does.
    wj_node same = *node;
    memcpy(same.arg, s, sizeof same.arg);
    return wj_ir_append(ir, same);
}

// The value that takes the node's place, or WJ_NONE if it is as well made the usual way.
static wj_value stand_in(wj_rewriter *r, const lifted *in, wj_form form) {
    const wj_node *node = in->node;
    bool in_register = node->op == WJ_OP_GET_VECTOR && !r->rows[node->imm].written;
    if (!form.base || (!wj_form_is_uniform(form) && (in_register || node->dwords == 2)))
        return WJ_NONE;
    wj_value value = wj_form_value(&r->g, form);
    if (node->dwords == 0 && in->use & WJ_WITHIN_ACTIVE)
        return wj_apply(&r->g, WJ_OP_AND, r->g.lanes, value);
    return value;
}

// For a value without a form: the first that it has from an argument, if the others are fine.
static wj_id regret_of(const wj_rewriter *r, const lifted *in) {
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

static void rewrite(wj_rewriter *r, const lifted *in, int64_t offset) {
    wj_guesser *g = &r->g;
    g->failed = WJ_NONE;
    wj_rewritten made = {.form = derive(r, in), .extreme = extreme_of(r, in)};
    made.regret = made.form.base ? 0 : regret_of(r, in);
    if (made.regret == in->id && r->demand->regret == in->id)
        wj_require(g, wj_ir_not(g->ir, g->failed));
    made.low = derive_low(r, in);
    made.value = stand_in(r, in, made.form);
    made.value = made.value ? made.value : copy(r, in, offset);
    if (!made.form.base && wj_is_known(g, made.value))
        made.form = wj_uniform_form(made.value);
    r->values[in->id] = made;
    bool knows_own_sources =
        !in->node->uniform &&
        (in->node->op == WJ_OP_COMPARE || (in->node->op == WJ_OP_PART && in->node->dwords == 1));
    for (unsigned a = 0; !knows_own_sources && a < WJ_MAX_ARGUMENTS; a++)
        if (in->forms[a].base || (in->values[a] && wj_ir_is_uniform(g->ir, in->values[a])))
            depend(r, in->id, in->argument_ids[a]);
}

wj_value wj_rewrite_block(wj_rewriter *r, const wj_block *block, int64_t offset) {
    wj_id first = r->next_id;
    r->next_id += block->node_count;
    r->values = wj_reallocate(r->values, r->next_id, sizeof *r->values);
    r->values[first] = (wj_rewritten){0};
    uint8_t *uses = wj_lane_uses(block);
    for (unsigned i = 1; i < block->node_count; i++) {
        lifted in = {.block = block, .node = &block->nodes[i], .id = first + i, .use = uses[i]};
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
            in.argument_ids[a] = first + in.node->arg[a];
            in.values[a] = r->values[in.argument_ids[a]].value;
            in.forms[a] = r->values[in.argument_ids[a]].form;
        }
        rewrite(r, &in, offset);
    }
    free(uses);
    want(r, first + block->exit.value);
    return r->values[first + block->exit.value].value;
}
