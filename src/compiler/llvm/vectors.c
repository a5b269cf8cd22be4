// Finds per-lane values, in host registers or else in the wave, and writes them back.
#include "compiler/llvm/emitter.h"

static bool is_here(const wj_emitter *e, wj_value value) {
    return wj_region_of_node(e->plan, value) == e->stage->region;
}

static wj_piece next_dword(wj_piece piece) {
    return (wj_piece){piece.value, piece.dword + 1};
}

static bool is_register_view(const wj_emitter *e, wj_value value) {
    return wj_node_at(e, value)->op == WJ_OP_GET_VECTOR &&
           e->plan->nodes[value].role == WJ_ROLE_VIEW;
}

// The write in this region that a register's dword comes from, as GET_VECTOR reads it or as
// SET_VECTOR finds it.
static wj_piece writer_of(const wj_emitter *e, wj_piece piece) {
    wj_value writer = e->plan->writers[e->plan->nodes[piece.value].slot + piece.dword];
    if (!writer || !is_here(e, writer))
        return (wj_piece){WJ_NONE, 0};
    return (wj_piece){writer, (unsigned)(wj_node_at(e, piece.value)->imm + piece.dword -
                                         wj_node_at(e, writer)->imm)};
}

// Whether a write only passes on a value that can still be had later in the region.
static bool passes_on(const wj_emitter *e, wj_value write) {
    wj_value data = wj_past_parts(e->block, (wj_piece){wj_node_at(e, write)->arg[0], 0}).value;
    return !wj_write_merges(e->plan, write) && (wj_node_at(e, data)->uniform || is_here(e, data));
}

static wj_piece resolve(const wj_emitter *e, wj_piece piece) {
    for (;;) {
        piece = wj_past_parts(e->block, piece);
        const wj_node *node = wj_node_at(e, piece.value);
        if (is_register_view(e, piece.value) && writer_of(e, piece).value)
            piece = writer_of(e, piece);
        else if (node->op == WJ_OP_SET_VECTOR && passes_on(e, piece.value))
            piece.value = node->arg[0];
        else
            return piece;
    }
}

wj_llvm wj_first_lane(wj_emitter *e, unsigned part) {
    return wj_binary_k(e, LLVMAdd, e->lane, part * e->host.lanes);
}

static wj_llvm row_address(wj_emitter *e, uint32_t row, unsigned part) {
    wj_llvm strip = wj_offset(e, e->wave, wj_binary_k(e, LLVMShl, e->lane, 2));
    return wj_offset(e, strip, wj_i64(e, row + 4 * part * e->host.lanes));
}

static wj_llvm load_row(wj_emitter *e, uint32_t row, unsigned part) {
    return wj_load(e, LLVMVectorType(e->i32, e->host.lanes), row_address(e, row, part));
}

uint32_t wj_rows_of(const wj_emitter *e, wj_value value) {
    return wj_row_of(e->plan, (wj_piece){value, 0});
}

static wj_llvm make_narrow(wj_emitter *e, wj_piece piece, unsigned part) {
    if (!is_here(e, piece.value))
        return load_row(e, wj_row_of(e->plan, piece), part);
    if (wj_is_direct(wj_node_at(e, piece.value)))
        return wj_loaded(e, piece, part, false);
    wj_llvm pair = wj_recall(e, wj_slot_of(e, (wj_piece){piece.value, 0})->wide[part]);
    return wj_slice(e, wj_recast(e, pair, e->i32), piece.dword, e->host.lanes, 2);
}

wj_llvm wj_narrow(wj_emitter *e, wj_piece piece, unsigned part) {
    piece = resolve(e, piece);
    if (wj_node_at(e, piece.value)->uniform)
        return wj_broadcast(e, piece, false);
    wj_cached *cached = &wj_slot_of(e, piece)->narrow[part];
    wj_llvm known = wj_recall(e, *cached);
    return known ? known : wj_remember(e, cached, make_narrow(e, piece, part));
}

// Whether both dwords come from one place, which `piece` is then made to name.
static bool resolve_pair(const wj_emitter *e, wj_piece *piece) {
    wj_piece low = resolve(e, *piece), high = resolve(e, next_dword(*piece));
    if (low.value != high.value || low.dword + 1 != high.dword)
        return false;
    *piece = low;
    return true;
}

static bool is_loaded_here(const wj_emitter *e, wj_value value) {
    return is_here(e, value) && wj_is_direct(wj_node_at(e, value));
}

bool wj_is_wide_already(wj_emitter *e, wj_piece piece) {
    return resolve_pair(e, &piece) &&
           (wj_recall(e, wj_slot_of(e, piece)->wide[0]) || is_loaded_here(e, piece.value));
}

static wj_llvm interleave(wj_emitter *e, wj_llvm low, wj_llvm high) {
    unsigned width = e->host.lanes;
    uint32_t indexes[2 * WJ_MAX_LANES];
    if (LLVMIsConstant(high) && LLVMIsNull(high))
        return wj_resize(e, low, e->i64, false);
    for (unsigned i = 0; i < 2 * width; i++)
        indexes[i] = i / 2 + i % 2 * width;
    return wj_recast(e, wj_shuffle(e, low, high, indexes, 2 * width), e->i64);
}

wj_llvm wj_wide(wj_emitter *e, wj_piece piece, unsigned part) {
    wj_cached unshared = {0}, *cached = &unshared;
    bool together = resolve_pair(e, &piece);
    if (wj_node_at(e, piece.value)->uniform)
        return wj_broadcast(e, piece, true);
    if (together)
        cached = &wj_slot_of(e, piece)->wide[part];
    if (wj_recall(e, *cached))
        return cached->value;
    if (together && is_loaded_here(e, piece.value))
        return wj_remember(e, cached, wj_loaded(e, piece, part, true));
    wj_llvm low = wj_narrow(e, piece, part);
    return wj_remember(e, cached, interleave(e, low, wj_narrow(e, next_dword(piece), part)));
}

static LLVMTypeRef part_bits(const wj_emitter *e) {
    return LLVMIntTypeInContext(e->context, e->host.lanes);
}

// If LLVM 19 can see that AVX-512's masks were integers, it may move logic between the two for
// ever.
static wj_llvm mask_of(wj_emitter *e, wj_llvm bits) {
    wj_llvm mask = wj_recast(e, bits, e->i1);
    return wj_assembly(e, "", "=k,0", LLVMTypeOf(mask), &mask, 1);
}

// AVX2 has no mask registers, and LLVM would move the bits into a vector one at a time.
static wj_llvm test_bits(wj_emitter *e, wj_llvm bits, unsigned first) {
    uint32_t singles[WJ_MAX_LANES];
    for (unsigned i = 0; i < e->host.lanes; i++)
        singles[i] = 1U << (first + i) % 32;
    wj_llvm word = wj_resize(e, wj_binary_k(e, LLVMLShr, bits, first / 32 * 32), e->i32, false);
    wj_llvm wanted = wj_numbers(e, singles, e->host.lanes);
    return wj_test(e, wj_binary(e, LLVMAnd, wj_splat(e, word, e->host.lanes), wanted), LLVMIntEQ,
                   wanted);
}

static wj_llvm spread_bits(wj_emitter *e, wj_llvm bits, unsigned part) {
    bits = wj_binary(e, LLVMLShr, bits, e->lane);
    if (e->host.lanes < 16)
        return test_bits(e, bits, part * e->host.lanes);
    bits = wj_resize(e, wj_binary_k(e, LLVMLShr, bits, part * e->host.lanes), part_bits(e), false);
    if (!LLVMIsAConstantInt(bits))
        return mask_of(e, bits);
    wj_llvm lanes[WJ_MAX_LANES];
    for (unsigned i = 0; i < e->host.lanes; i++)
        lanes[i] = LLVMConstInt(e->i1, LLVMConstIntGetZExtValue(bits) >> i & 1, false);
    return LLVMConstVector(lanes, e->host.lanes);
}

wj_llvm wj_condition_in(wj_emitter *e, wj_value condition, unsigned part) {
    if (wj_holds_in_stage(e->plan, e->stage, condition))
        return LLVMConstAllOnes(LLVMVectorType(e->i1, e->host.lanes));
    if (wj_node_at(e, condition)->uniform)
        return wj_splat(e, wj_scalar(e, condition), e->host.lanes);
    wj_cached *cached = &wj_slot_of(e, (wj_piece){condition, 0})->narrow[part];
    wj_llvm known = wj_recall(e, *cached);
    const wj_planned *planned = &e->plan->nodes[condition];
    if (!known && planned->role == WJ_ROLE_LANES && !planned->needs_bits) {
        wj_llvm row = load_row(e, planned->home, part);
        return wj_remember(e, cached, wj_test(e, row, LLVMIntSLT, wj_k(row, 0)));
    }
    return known ? known : wj_remember(e, cached, spread_bits(e, wj_lane_bits(e, condition), part));
}

wj_llvm wj_active_in(wj_emitter *e, unsigned part) {
    return spread_bits(e, wj_resize(e, wj_scalar(e, e->plan->exec), e->i64, false), part);
}

static void store_register(wj_emitter *e, uint32_t row, unsigned part, wj_llvm value) {
    // A masked store would be slow to load again, and before AVX-512 slow itself.
    if (e->stage->skips)
        value = wj_choose(e, wj_active_in(e, part), value, load_row(e, row, part));
    wj_store(e, value, row_address(e, row, part));
}

// What a register holds just before the node that `piece` names.
static wj_llvm in_register(wj_emitter *e, wj_piece piece, unsigned part) {
    wj_piece writer = writer_of(e, piece);
    unsigned row = (unsigned)wj_node_at(e, piece.value)->imm + piece.dword;
    return writer.value ? wj_narrow(e, writer, part) : load_row(e, wj_vector_offset(row), part);
}

static wj_llvm written(wj_emitter *e, wj_piece piece, unsigned part) {
    const wj_node *node = wj_node_at(e, piece.value);
    if (node->op == WJ_OP_GET_VECTOR)
        return in_register(e, piece, part);
    wj_llvm value = wj_narrow(e, (wj_piece){node->arg[0], piece.dword}, part);
    if (!wj_write_merges(e->plan, piece.value))
        return value;
    wj_llvm mask = wj_condition_in(e, node->arg[1], part);
    return wj_choose(e, mask, value, in_register(e, piece, part));
}

void wj_emit_write(wj_emitter *e, wj_value write) {
    const wj_node *node = wj_node_at(e, write);
    unsigned dwords = wj_dwords_of(e->block, node);
    // All is read before anything is stored, since the source may overlap the destination.
    for (unsigned i = 0; i < dwords && (node->op == WJ_OP_GET_VECTOR || !passes_on(e, write)); i++)
        for (unsigned part = 0; part < e->parts; part++)
            wj_remember(e, &wj_slot_of(e, (wj_piece){write, i})->narrow[part],
                        written(e, (wj_piece){write, i}, part));
    for (unsigned i = 0; i < dwords; i++)
        for (unsigned part = 0; e->plan->nodes[write].stored >> i & 1 && part < e->parts; part++)
            store_register(e, wj_vector_offset((unsigned)node->imm + i), part,
                           wj_narrow(e, (wj_piece){write, i}, part));
}

static void keep_condition(wj_emitter *e, wj_value value) {
    wj_llvm variable = wj_slot_of(e, (wj_piece){value, 0})->bits, bits = wj_i64(e, 0);
    for (unsigned part = 0; part < e->parts; part++) {
        wj_llvm some =
            LLVMBuildBitCast(e->builder, wj_condition_in(e, value, part), part_bits(e), "");
        some = wj_binary_k(e, LLVMShl, wj_resize(e, some, e->i64, false), part * e->host.lanes);
        bits = wj_binary(e, LLVMOr, some, bits);
    }
    bits = wj_binary(e, LLVMOr, wj_binary(e, LLVMShl, bits, e->lane),
                     LLVMBuildLoad2(e->builder, e->i64, variable, ""));
    LLVMBuildStore(e->builder, bits, variable);
}

void wj_keep(wj_emitter *e, wj_value value) {
    unsigned dwords = wj_node_at(e, value)->dwords;
    const wj_planned *planned = &e->plan->nodes[value];
    if (!dwords && planned->needs_bits)
        keep_condition(e, value);
    for (unsigned part = 0; !dwords && !planned->needs_bits && part < e->parts; part++)
        wj_store(e, wj_resize(e, wj_condition_in(e, value, part), e->i32, true),
                 row_address(e, planned->home, part));
    for (unsigned i = 0; i < dwords; i++)
        for (unsigned part = 0; part < e->parts; part++)
            wj_store(e, wj_narrow(e, (wj_piece){value, i}, part),
                     row_address(e, wj_row_of(e->plan, (wj_piece){value, i}), part));
}
