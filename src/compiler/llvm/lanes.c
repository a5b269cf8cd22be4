// The nodes of a loop.
#include "compiler/llvm/emitter.h"

static wj_llvm argument(wj_emitter *e, wj_value value, unsigned part) {
    switch (wj_node_at(e, value)->dwords) {
    case 0: return wj_condition_in(e, value, part);
    case 1: return wj_narrow(e, (wj_piece){value, 0}, part);
    default: return wj_wide(e, (wj_piece){value, 0}, part);
    }
}

static void give_dword(wj_emitter *e, wj_piece piece, unsigned part, wj_llvm result) {
    wj_remember(e, &wj_slot_of(e, piece)->narrow[part], result);
}

static void give(wj_emitter *e, wj_value value, unsigned part, wj_llvm result) {
    wj_slot *slot = wj_slot_of(e, (wj_piece){value, 0});
    wj_remember(e, wj_node_at(e, value)->dwords == 2 ? &slot->wide[part] : &slot->narrow[part],
                result);
}

static void arithmetic(wj_emitter *e, wj_value value, unsigned part) {
    const wj_node *node = wj_node_at(e, value);
    bool is_float = wj_op_kind_of(node->op) == WJ_KIND_FLOAT;
    wj_llvm s[3] = {0};
    if (!is_float && wj_integer_on_halves(e, node, part, s)) {
        for (unsigned i = 0; i < WJ_MAX(node->dwords, 1U); i++)
            give_dword(e, (wj_piece){value, i}, part, s[i]);
        return;
    }
    for (unsigned i = 0; i < 3 && node->arg[i]; i++)
        s[i] = argument(e, node->arg[i], part);
    give(e, value, part, is_float ? wj_float(e, node, s) : wj_integer(e, node, s));
}

static void pack(wj_emitter *e, wj_value value, unsigned part) {
    const wj_node *node = wj_node_at(e, value);
    unsigned split = wj_node_at(e, node->arg[0])->dwords;
    for (unsigned i = 0; i < node->dwords; i++) {
        wj_piece from =
            i < split ? (wj_piece){node->arg[0], i} : (wj_piece){node->arg[1], i - split};
        give_dword(e, (wj_piece){value, i}, part, wj_narrow(e, from, part));
    }
}

static wj_llvm lane_constant(wj_emitter *e, const wj_lane_table *table, unsigned part) {
    uint32_t numbers[WJ_MAX_LANES];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        numbers[lane] = table->lane[lane];
    if (!e->preheader)
        return wj_numbers(e, numbers + part * e->host.lanes, e->host.lanes);
    wj_llvm bytes = wj_binary_k(e, LLVMShl, wj_first_lane(e, part), 2);
    return wj_load(e, LLVMVectorType(e->i32, e->host.lanes),
                   wj_offset(e, wj_data(e, numbers, sizeof numbers), bytes));
}

// The strip is wide enough that its lanes take only from one another, and alike in every strip.
static wj_llvm gather(wj_emitter *e, const wj_node *node, unsigned part) {
    const wj_lane_table *table = &e->block->tables[wj_node_at(e, node->arg[1])->imm];
    wj_llvm parts[WJ_MAX_PARTS];
    uint32_t sources[WJ_MAX_LANES];
    for (unsigned i = 0; i < e->parts; i++)
        parts[i] = argument(e, node->arg[0], i);
    for (unsigned i = 0; i < e->host.lanes; i++)
        sources[i] = table->lane[part * e->host.lanes + i] % e->block->lanes;
    return wj_shuffle(e, wj_concatenate(e, parts, e->parts), NULL, sources, e->host.lanes);
}

static void begin_bracket(wj_emitter *e, wj_value value) {
    wj_llvm any = NULL;
    for (unsigned part = 0; part < e->parts; part++) {
        wj_llvm when = wj_condition_in(e, wj_node_at(e, value)->arg[0], part);
        give(e, value, part, when);
        if (e->stage->skips)
            when = wj_binary(e, LLVMAnd, when, wj_active_in(e, part));
        any = any ? wj_binary(e, LLVMOr, any, when) : when;
    }
    any = LLVMBuildBitCast(e->builder, any, LLVMIntTypeInContext(e->context, e->host.lanes), "");
    LLVMBasicBlockRef rare = wj_new_block(e);
    e->before_bracket = LLVMGetInsertBlock(e->builder);
    e->after_bracket = wj_new_block(e);
    wj_branch_seldom(e, wj_nonzero(e, any), rare, e->after_bracket);
    LLVMPositionBuilderAtEnd(e->builder, rare);
    e->bracket_epoch = ++e->epochs;
}

static void end_bracket(wj_emitter *e, wj_value value) {
    const wj_node *node = wj_node_at(e, value);
    wj_llvm rare[WJ_MAX_PARTS], usual[WJ_MAX_PARTS];
    for (unsigned part = 0; part < e->parts; part++)
        rare[part] = argument(e, node->arg[1], part);
    LLVMBasicBlockRef ways[] = {LLVMGetInsertBlock(e->builder), e->before_bracket};
    e->bracket_epoch = 0;
    // An argument may emit code elsewhere and come back to the block's end, so the branch waits.
    wj_llvm branch = LLVMGetBasicBlockTerminator(e->before_bracket);
    LLVMInstructionRemoveFromParent(branch);
    LLVMPositionBuilderAtEnd(e->builder, e->before_bracket);
    for (unsigned part = 0; part < e->parts; part++)
        usual[part] = argument(e, node->arg[2], part);
    LLVMInsertIntoBuilder(e->builder, branch);
    LLVMPositionBuilderAtEnd(e->builder, ways[0]);
    for (unsigned part = 0; part < e->parts; part++)
        rare[part] = wj_choose(e, argument(e, node->arg[0], part), rare[part], usual[part]);
    LLVMBuildBr(e->builder, e->after_bracket);
    LLVMPositionBuilderAtEnd(e->builder, e->after_bracket);
    for (unsigned part = 0; part < e->parts; part++) {
        wj_llvm result = LLVMBuildPhi(e->builder, LLVMTypeOf(usual[part]), "");
        LLVMAddIncoming(result, (wj_llvm[]){rare[part], usual[part]}, ways, 2);
        give(e, value, part, result);
    }
}

static void emit_part(wj_emitter *e, wj_value value, unsigned part) {
    const wj_node *node = wj_node_at(e, value);
    switch (node->op) {
    case WJ_OP_PACK: pack(e, value, part); break;
    case WJ_OP_GATHER_LANES: give(e, value, part, gather(e, node, part)); break;
    case WJ_OP_LANE_CONSTANT:
        give(e, value, part, lane_constant(e, &e->block->tables[node->imm], part));
        break;
    case WJ_OP_LINEAR: {
        wj_llvm_form form = wj_form_in(e, node->arg[0]);
        give(e, value, part, wj_form_vector(e, &form, wj_form_at_strip(e, &form, e->i32), part));
        break;
    }
    case WJ_OP_LOAD: // It waits for its use, unless a store could come first.
        if (e->stage->continues || node->access.space == WJ_SPACE_SCRATCH)
            wj_loaded(e, (wj_piece){value, 0}, part, false);
        break;
    default: arithmetic(e, value, part); break;
    }
}

void wj_emit_lanes(wj_emitter *e, wj_value value) {
    switch (wj_node_at(e, value)->op) {
    case WJ_OP_GET_VECTOR:
    case WJ_OP_SET_VECTOR: wj_emit_write(e, value); break;
    case WJ_OP_STORE: wj_emit_store(e, wj_node_at(e, value)); break;
    case WJ_OP_RARE_BEGIN: begin_bracket(e, value); break;
    case WJ_OP_RARE_END: end_bracket(e, value); break;
    default:
        for (unsigned part = 0; part < e->parts; part++)
            emit_part(e, value, part);
    }
    if (e->plan->nodes[value].kept)
        wj_keep(e, value);
}
