#include "ir/specialise/rewrite.h"

#include "base/util.h"
#include "ir/lane_use.h"
#include "ir/specialise/masks.h"

#include <stdlib.h>
#include <string.h>

// Past this many nodes no more forms are made, which leaves room for the plain ones.
enum { NODES_WITH_FORMS = 30000 };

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
    if (r->demand->exploring && r->values[id].form.base)
        r->demand->wanted[id] = true;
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

static wj_form form_in_row(wj_rewriter *r, unsigned row) {
    wj_origin origin = r->rows[row];
    if (!origin.written && !r->row_examined[row] && may_derive(r, row)) {
        r->values[row].form = wj_form_of_row(&r->g, row);
        r->row_examined[row] = true;
    }
    wj_form form = r->values[origin.id].form;
    return form.base && is_whole(r, row) ? wj_form_dword(&r->g, form, origin.dword) : wj_no_form;
}

wj_form wj_rewrite_row(wj_rewriter *r, unsigned row) {
    wj_form form = form_in_row(r, row);
    if (form.base)
        want(r, r->rows[row].id);
    return form;
}

wj_value wj_rewrite_exec(wj_rewriter *r) {
    unsigned dwords = r->g.sample->lanes / 32;
    for (unsigned i = WJ_SREG_EXEC; i < WJ_SREG_EXEC + dwords; i++)
        if (r->scalars[i].written)
            want(r, r->scalars[i].id);
    return wj_ir_get_scalar(r->g.ir, WJ_SREG_EXEC, dwords);
}

static wj_form form_in_rows(wj_rewriter *r, const lifted *in) {
    unsigned first = (unsigned)in->node->imm;
    const wj_origin *origin = &r->rows[first];
    if (in->node->dwords > 2)
        return wj_no_form;
    wj_form form = form_in_row(r, first);
    if (form.base && in->node->dwords == 2) {
        bool whole = origin[0].id == origin[1].id && is_whole(r, first + 1) &&
                     origin[1].dword == 1 && origin[0].dword == 0 &&
                     wj_ir_dwords(r->g.ir, r->values[origin->id].value) == 2;
        form = whole ? r->values[origin->id].form
                     : wj_form_pack(&r->g, form, form_in_row(r, first + 1));
    }
    for (unsigned i = 0; form.base && i < in->node->dwords; i++)
        depend(r, in->id, origin[i].id);
    return form;
}

static wj_form ballot(wj_guesser *g, wj_value holds, wj_value lanes) {
    wj_value bits = wj_ir_select(g->ir, holds, lanes, wj_constant_like(g, lanes, 0));
    return wj_is_known(g, bits) ? wj_uniform_form(bits) : wj_no_form;
}

static wj_form derive(wj_rewriter *r, const lifted *in) {
    wj_guesser *g = &r->g;
    const wj_node *node = in->node;
    // A form says nothing about inactive lanes.
    bool unsuited = !wj_runs_full(g) && in->use & WJ_EVERY_LANE && !(in->use & WJ_WITHIN_ACTIVE) &&
                    (!node->uniform || node->op == WJ_OP_BALLOT);
    if (unsuited || !may_derive(r, in->id))
        return wj_no_form;
    switch (node->op) {
    case WJ_OP_GET_VECTOR: return form_in_rows(r, in);
    case WJ_OP_LANE_CONSTANT: return wj_form_of_table(g, &in->block->tables[node->imm]);
    case WJ_OP_BALLOT:
        if (!in->forms[0].base)
            return wj_no_form;
        return ballot(g, in->forms[0].base, in->use & WJ_WITHIN_ACTIVE ? g->mask : g->exec);
    case WJ_OP_LANE_BIT:
        if (in->values[0] == g->mask)
            return wj_uniform_form(wj_ir_bool(g->ir, true));
        return wj_form_derive(g, node, in->forms);
    case WJ_OP_READ_LANE: return wj_form_derive(g, node, in->forms);
    default:
        return wj_op_kind_of(node->op) == WJ_KIND_INTEGER ? wj_form_derive(g, node, in->forms)
                                                          : wj_no_form;
    }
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

static wj_value stand_in(wj_rewriter *r, const lifted *in, wj_form form) {
    const wj_node *node = in->node;
    if (node->op == WJ_OP_GET_VECTOR && node->dwords == 1 && !r->rows[node->imm].written &&
        !wj_form_is_uniform(form))
        return read_rows(r, in);
    wj_value value = wj_form_value(&r->g, form);
    if (node->dwords == 0 && in->use & WJ_WITHIN_ACTIVE)
        return wj_apply(&r->g, WJ_OP_AND, r->g.lanes, value);
    return value;
}

static void rewrite(wj_rewriter *r, const lifted *in, int64_t offset) {
    wj_form form = derive(r, in);
    wj_value value = form.base ? stand_in(r, in, form) : copy(r, in, offset);
    if (!form.base && wj_is_known(&r->g, value))
        form = wj_uniform_form(value);
    r->values[in->id] = (wj_rewritten){value, form};
    for (unsigned a = 0; form.base && a < WJ_MAX_ARGUMENTS; a++)
        if (in->forms[a].base)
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
