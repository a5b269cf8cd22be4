#include "ir/passes/specialise/rewrite.h"

#include "ir/lane_use.h"
#include "ir/passes/specialise/infer.h"
#include "ir/passes/specialise/masks.h"
#include "ir/passes/specialise/shuffle.h"
#include "ir/passes/specialise/watched.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// Values that are passed on may each need temporary rows, as may what a stage makes of them, and
// calls need some too.
enum { MAX_PASSED_DWORDS = 80 };

wj_rewriter *wj_rewrite_begin(const wj_sample *sample, wj_demand *demand) {
    wj_rewriter *r = wj_allocate(1, sizeof *r);
    r->g = wj_guess_begin(sample);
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

void wj_rewrite_assume_row(wj_rewriter *r, unsigned row, wj_form form, bool stale) {
    r->values[row].form = form;
    r->row_examined[row] = true;
    if (!stale)
        return;
    // This write is dropped unless something reads it.
    r->values[row].value = wj_form_value(&r->g, form);
    wj_ir_set_vector(r->g.ir, row, r->values[row].value, r->g.active);
    r->rows[row].written = true;
}

static bool holds_too_much(const wj_rewriter *r) {
    if (r->branch_dwords <= MAX_PASSED_DWORDS)
        return false;
    unsigned dwords = 0;
    for (const wj_origin *row = r->rows; row < r->rows + WJ_VECTOR_REGISTERS; row++)
        if (row->mask && row->mask != r->g.exec && (row == r->rows || row->id != row[-1].id))
            dwords += wj_ir_dwords(r->g.ir, r->values[row->id].value);
    return dwords > MAX_PASSED_DWORDS;
}

// Constants and uniform values are passed on so that they fold, and those of a branch so that they
// need no merge.
static wj_value value_in_row(wj_rewriter *r, unsigned row) {
    wj_origin origin = r->rows[row];
    wj_value value = r->values[origin.id].value;
    bool folds = wj_ir_is_uniform(r->g.ir, value) || wj_ir_table_of(r->g.ir, value);
    if (!origin.written || !(folds || origin.mask != r->g.exec) || !wj_row_is_whole(r, row) ||
        (!folds && holds_too_much(r)))
        return WJ_NONE;
    return wj_ir_part(r->g.ir, value, origin.dword, 1);
}

static wj_value read_written(wj_rewriter *r, unsigned first, unsigned dwords) {
    wj_value read = wj_ir_get_vector(r->g.ir, first, dwords);
    wj_value content = r->values[r->rows[first].id].value;
    if (dwords == 1 && wj_ir_dwords(r->g.ir, content) == 1 && wj_row_is_whole(r, first))
        *wj_content_of(&r->g, read) = content;
    return read;
}

static wj_value read_rows(wj_rewriter *r, const wj_lifted *in) {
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
        return last ? last : read_written(r, first, dwords);
    wj_value low = value_in_row(r, first);
    return wj_ir_binary(ir, WJ_OP_PACK, low ? low : wj_ir_get_vector(ir, first, 1), last);
}

static void note_write(wj_origin *registers, const wj_lifted *in, unsigned dwords, wj_value mask) {
    for (unsigned i = 0; i < dwords; i++)
        registers[in->node->imm + i] = (wj_origin){in->argument_ids[0], (uint8_t)i, true, mask};
}

static wj_value access_memory(wj_rewriter *r, const wj_lifted *in) {
    wj_value direct = wj_ir_node_count(r->g.ir) < WJ_NODES_WITH_FORMS
                          ? wj_direct_access(&r->g, &r->translations, in->node, in->forms,
                                             in->values, wj_may_derive(r, in->id))
                          : WJ_NONE;
    if (!direct) {
        bool is_first_regret = !r->demand->regret;
        if (in->node->op != WJ_OP_ATOMIC && in->node->access.space != WJ_SPACE_IMAGE)
            wj_regret(r, in->argument_ids[WJ_ARG_ADDRESS]);
        r->demand->regrets_address |= is_first_regret && r->demand->regret;
        r->translations.written |= wj_footprint_of(in->node).writes;
        return wj_ir_memory(r->g.ir, in->node->op, in->node->access, in->values);
    }
    for (unsigned a = WJ_ARG_ADDRESS; a < WJ_MAX_ARGUMENTS; a++)
        if (in->node->arg[a] && a != WJ_ARG_DATA && a != WJ_ARG_DATA2)
            wj_want(r, in->argument_ids[a]);
    return direct;
}

static wj_value copy_effect(wj_rewriter *r, const wj_lifted *in, int64_t offset) {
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
        if (wj_note_shadow_write(r, in))
            return WJ_NONE;
        wj_ir_set_vector(ir, first, s[0], s[1]);
        note_write(r->rows, in, dwords, s[1] == r->g.lanes ? r->g.mask : WJ_NONE);
        r->branch_dwords += r->g.mask == r->g.exec ? 0 : dwords;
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
    case WJ_OP_PROBE: return wj_rewrite_probe(r, in);
    case WJ_OP_INSTRUCTION:
        r->instructions++;
        r->instruction = (int64_t)node->imm + offset;
        return wj_ir_effect(ir, node->op, WJ_NONE, (uint64_t)r->instruction);
    default:
        r->translations.written |= wj_footprint_of(node).writes;
        return wj_ir_effect(ir, node->op, s[0], node->imm);
    }
}

// The same in the active lanes.
static wj_value without_mask(const wj_guesser *g, wj_value condition) {
    const wj_node *node = wj_ir_node(g->ir, condition);
    for (unsigned i = 0; i < 2 && node->op == WJ_OP_AND; i++)
        if (node->arg[i] == g->lanes)
            return node->arg[!i];
    return condition;
}

// What is left after a range of items has gone its own way is mostly a range too.
static wj_value invert_or_mix(wj_rewriter *r, const wj_lifted *in) {
    wj_guesser *g = &r->g;
    wj_value rest = WJ_NONE;
    for (unsigned i = 0; i < 2 && !rest && g->sample->id_rows && in->node->uniform; i++)
        if (in->values[i] == g->exec)
            rest = wj_other_items(g, in->values[!i]);
    return rest ? rest : wj_apply(g, WJ_OP_XOR, in->values[0], in->values[1]);
}

static wj_value copy(wj_rewriter *r, const wj_lifted *in, int64_t offset) {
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
                wj_depend(r->demand, in->id, r->scalars[i].id);
        return wj_ir_get_scalar(ir, first, node->dwords);
    case WJ_OP_RARE_BEGIN:
        // What inactive lanes hold is not to send the others the long way.
        wj_ir_rare_begin(ir, r->g.mask == r->g.exec || in->use & WJ_EVERY_LANE
                                 ? s[0]
                                 : wj_ir_binary(ir, WJ_OP_AND, s[0], r->g.lanes));
        r->in_bracket = true;
        return WJ_NONE;
    case WJ_OP_XOR: return invert_or_mix(r, in);
    case WJ_OP_GATHER_LANES: return wj_ir_binary(ir, node->op, s[0], wj_guess_shuffle(r, s[1]));
    case WJ_OP_SELECT:
        if (node->uniform || !node->dwords || in->use & WJ_EVERY_LANE)
            break;
        return wj_ir_select(ir, without_mask(&r->g, s[0]), s[1], s[2]);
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
static wj_value stand_in(wj_rewriter *r, const wj_lifted *in, wj_form form) {
    const wj_node *node = in->node;
    bool in_register = node->op == WJ_OP_GET_VECTOR && !r->rows[node->imm].written;
    if (!wj_form_is_uniform(form) && (in_register || node->dwords == 2))
        return WJ_NONE;
    wj_value value = wj_form_value(&r->g, form);
    if (node->dwords == 0 && in->use & WJ_WITHIN_ACTIVE)
        return wj_apply(&r->g, WJ_OP_AND, r->g.lanes, value);
    return value;
}

static void rewrite(wj_rewriter *r, const wj_lifted *in, int64_t offset) {
    wj_guesser *g = &r->g;
    wj_rewritten made = {.value = wj_guess_defined(r, in)};
    if (!made.value) {
        made = wj_infer(r, in);
        made.value = made.form.base ? stand_in(r, in, made.form) : wj_infer_range(r, in);
    }
    made.value = made.value ? made.value : copy(r, in, offset);
    if (!made.form.base && wj_is_known(g, made.value))
        made.form = wj_uniform_form(made.value);
    if (!made.form.base && wj_ir_table_of(g->ir, made.value))
        made.form = wj_form_of_table(g, wj_ir_table_of(g->ir, made.value));
    if (!made.form.base && (made.form = wj_infer_from_ids(r, in, made.value)).base) {
        made.value = wj_form_value(g, made.form);
        made.regret = 0;
    }
    r->values[in->id] = made;
}

wj_value wj_rewrite_block(wj_rewriter *r, const wj_block *block, int64_t offset) {
    wj_id first = r->next_id;
    r->next_id += block->node_count;
    r->values = wj_reallocate(r->values, r->next_id, sizeof *r->values);
    r->values[first] = (wj_rewritten){0};
    uint8_t *uses = wj_lane_uses(block);
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_lifted in = {.block = block, .node = &block->nodes[i], .id = first + i, .use = uses[i]};
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
            in.argument_ids[a] = first + in.node->arg[a];
            in.values[a] = r->values[in.argument_ids[a]].value;
            in.forms[a] = r->values[in.argument_ids[a]].form;
        }
        rewrite(r, &in, offset);
    }
    free(uses);
    wj_want(r, first + block->exit.value);
    return r->values[first + block->exit.value].value;
}
