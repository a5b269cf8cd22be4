// Direct loads. Lanes that lie close together are read as one run of memory, the runs of a host
// vector are joined, and a shuffle picks each dword from them.
#include "compiler/llvm/emitter.h"

// A run may be this many host vectors long, and have this many bytes for each lane.
enum { RUN_VECTORS = 4, RUN_BYTES_PER_LANE = 16, MAX_PIECES = 64 };
enum { CACHE_LINE = 64, LANES_AHEAD = 512, LANES_AHEAD_IN_TILE = 64 };

typedef struct {
    wj_llvm_form form;
    unsigned unit;     // The bytes of an element.
    unsigned run_bits; // Lanes that differ only in these low bits share a run.
    int64_t step[WJ_LANE_BITS];
    int64_t first;    // Of a run, from its lane 0.
    unsigned extent;  // In bytes, like the rest.
    unsigned piece;   // What one host load takes.
    unsigned repeats; // The other bits of the lane number that do not change the address.
} layout;

wj_llvm wj_direct_address(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                          wj_llvm ahead) {
    wj_llvm base = wj_scalar(e, node->arg[WJ_ARG_BASE]);
    wj_llvm address = LLVMBuildIntToPtr(e->builder, base, e->pointer, "");
    if (node->access.space == WJ_SPACE_SCRATCH && e->unit->scope == WJ_SCOPE_WORKGROUP) {
        // It was found in the leader's.
        wj_llvm own = wj_load_member(e, e->wave, offsetof(wj_wave, scratch), e->i64);
        wj_llvm leaders = wj_load_member(e, e->leader, offsetof(wj_wave, scratch), e->i64);
        address = wj_offset(e, address, wj_binary(e, LLVMSub, own, leaders));
    }
    if (form)
        address = wj_offset(e, wj_offset(e, address, wj_form_at_strip(e, form, e->i64)), ahead);
    return wj_offset(e, address, wj_i64(e, (uint64_t)node->access.offset));
}

// Workgroups run in the order of x, so the next ones will want what follows a run of adjacent
// lanes. The host's own prefetcher is late for stores, and loses track when a wave touches many
// rows.
void wj_prefetch_after(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                       unsigned run_bits, unsigned lane, wj_llvm address) {
    if (node->access.space != WJ_SPACE_GLOBAL || run_bits < 3 || LLVMIsNull(form->step[0]))
        return;
    // A run that follows on from another may be in the same line.
    wj_llvm skipped =
        wj_form_ahead(e, form, lane % WJ_MAX(CACHE_LINE / node->access.bytes, 1), e->i64);
    if (LLVMIsAConstantInt(skipped) && LLVMConstIntGetZExtValue(skipped) - 1 < CACHE_LINE - 1)
        return;
    bool has_rows = false;
    for (unsigned bit = run_bits; 1U << bit < e->block->lanes; bit++)
        has_rows |= !LLVMIsAConstantInt(form->step[bit]) ||
                    LLVMConstIntGetSExtValue(form->step[bit]) > RUN_BYTES_PER_LANE << bit;
    unsigned ahead = (has_rows ? LANES_AHEAD_IN_TILE : LANES_AHEAD) * node->access.bytes;
    for (unsigned line = 0; line < (unsigned)node->access.bytes << run_bits; line += CACHE_LINE)
        wj_prefetch(e, wj_member(e, address, ahead + line));
}

static layout layout_of(wj_emitter *e, const wj_node *node) {
    layout l = {.form = wj_form_in(e, node->arg[WJ_ARG_INDEX]),
                .unit = WJ_MIN(node->access.bytes, 4U),
                .extent = node->access.bytes};
    unsigned vector_bytes = 4 * e->host.lanes;
    for (unsigned bit = 0; 1U << bit < e->host.lanes; bit++) {
        if (!LLVMIsAConstantInt(l.form.step[bit]))
            continue;
        int64_t step = l.step[bit] = LLVMConstIntGetSExtValue(l.form.step[bit]);
        int64_t extent = l.extent + (step < 0 ? -step : step);
        if (bit == l.run_bits && step % l.unit == 0 && extent <= RUN_VECTORS * vector_bytes &&
            extent <= RUN_BYTES_PER_LANE << (bit + 1)) {
            l.run_bits++;
            l.extent = (unsigned)extent;
            l.first += WJ_MIN(step, 0);
        } else if (!step) {
            l.repeats |= 1U << bit;
        }
    }
    l.piece = WJ_MIN(1U << (31 - __builtin_clz(l.extent)), vector_bytes);
    return l;
}

static unsigned pieces_in_run(const layout *l) {
    return (l->extent + l->piece - 1) / l->piece;
}

// The last piece overlaps the one before, so that nothing past the run is touched.
static unsigned piece_start(const layout *l, unsigned piece) {
    return WJ_MIN(piece * l->piece, l->extent - l->piece);
}

static bool starts_run(const layout *l, unsigned lane) {
    return lane % (1U << l->run_bits) == 0 && !(lane & l->repeats);
}

static LLVMTypeRef integer_of(const wj_emitter *e, unsigned bytes) {
    return LLVMIntTypeInContext(e->context, 8 * bytes);
}

static wj_llvm join_scalars(wj_emitter *e, const wj_llvm *pieces, unsigned count) {
    wj_llvm all = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(pieces[0]), count));
    for (unsigned i = 0; i < count; i++)
        all = LLVMBuildInsertElement(e->builder, all, pieces[i], wj_i64(e, i), "");
    return all;
}

static wj_llvm load_runs(wj_emitter *e, const wj_node *node, const layout *l, unsigned part) {
    bool small = l->piece <= sizeof(uint64_t);
    LLVMTypeRef element = integer_of(e, l->unit);
    LLVMTypeRef type =
        small ? integer_of(e, l->piece) : LLVMVectorType(element, l->piece / l->unit);
    wj_llvm pieces[MAX_PIECES];
    unsigned count = 0;
    for (unsigned lane = 0; lane < e->host.lanes; lane++) {
        if (!starts_run(l, lane))
            continue;
        wj_llvm ahead = wj_form_ahead(e, &l->form, part * e->host.lanes + lane, e->i64);
        wj_llvm run = wj_direct_address(e, node, &l->form, ahead);
        wj_prefetch_after(e, node, &l->form, l->run_bits, part * e->host.lanes + lane, run);
        for (unsigned i = 0; i < pieces_in_run(l); i++)
            pieces[count++] = wj_load(
                e, type, wj_offset(e, run, wj_i64(e, (uint64_t)l->first + piece_start(l, i))));
    }
    return small ? wj_recast(e, join_scalars(e, pieces, count), element)
                 : wj_concatenate(e, pieces, count);
}

static uint32_t element_of(const layout *l, unsigned lane, unsigned dword) {
    unsigned runs_before = 0, start = lane >> l->run_bits << l->run_bits & ~l->repeats;
    for (unsigned earlier = 0; earlier < start; earlier++)
        runs_before += starts_run(l, earlier);
    int64_t offset = 4 * dword - l->first;
    for (unsigned bit = 0; bit < l->run_bits; bit++)
        offset += lane >> bit & 1 ? l->step[bit] : 0;
    unsigned piece = (unsigned)offset / l->piece;
    unsigned before = (runs_before * pieces_in_run(l) + piece) * l->piece;
    return (before + (unsigned)offset - piece_start(l, piece)) / l->unit;
}

// One that is left until its use can broadcast each dword straight from memory.
static bool is_broadcast(const wj_emitter *e, const wj_node *node, const layout *l) {
    return l->extent == node->access.bytes && 1U << l->run_bits == e->host.lanes && l->unit == 4 &&
           !e->stage->continues && node->access.space != WJ_SPACE_SCRATCH;
}

wj_llvm wj_loaded(wj_emitter *e, wj_piece piece, unsigned part, bool wide) {
    const wj_node *node = wj_node_at(e, piece.value);
    layout l = layout_of(e, node);
    wj_cached *cached = &wj_slot_of(e, (wj_piece){piece.value, 0})->loaded[part];
    // If an earlier stage has loaded it, a store may have come since.
    if (!wj_recall(e, *cached) && is_broadcast(e, node, &l)) {
        wj_llvm ahead = wj_form_ahead(e, &l.form, part * e->host.lanes, e->i64);
        wj_llvm at =
            wj_offset(e, wj_direct_address(e, node, &l.form, ahead), wj_i64(e, 4 * piece.dword));
        return wj_splat(e, wj_load(e, wide ? e->i64 : e->i32, at), e->host.lanes);
    }
    if (!wj_recall(e, *cached))
        wj_remember(e, cached, load_runs(e, node, &l, part));
    unsigned dwords = wide ? 2 : 1, count = dwords * e->host.lanes;
    uint32_t elements[2 * WJ_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        elements[i] = element_of(&l, i / dwords, piece.dword + i % dwords);
    wj_llvm picked = wj_shuffle(e, cached->value, NULL, elements, count);
    return wide ? wj_recast(e, picked, e->i64)
                : wj_resize(e, picked, e->i32, node->access.flags & WJ_ACCESS_SIGNED);
}
