// Direct loads. Lanes that lie close together are read as one run of memory, the runs of a host
// vector are joined, and a shuffle picks each dword from them.
#include "compiler/llvm/emitter.h"

// A run may be this many host vectors long, and have this many bytes for each lane.
enum { RUN_VECTORS = 4, RUN_BYTES_PER_LANE = 16, MAX_PIECES = 64 };

typedef struct {
    wj_llvm_form form;
    unsigned unit;     // The bytes of an element.
    unsigned run_bits; // Lanes that differ only in these low bits share a run.
    int64_t step[WJ_LANE_BITS];
    int64_t first;          // Of a run, from its lane 0.
    unsigned extent;        // In bytes, like the rest.
    unsigned piece;         // What one host load takes.
    unsigned repeats;       // The other bits of the lane number that do not change the address.
    bool has_halves;        // No run reaches from one half of an AVX2 vector into the other.
    unsigned adjacent_bits; // What `run_bits` would be otherwise.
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

// In LDS it is safe to load a little more. Pieces that start where a record does, and do not
// overlap, are mostly aligned, and the loads of the record's other members share them.
static void round_out(layout *l, const wj_node *node) {
    unsigned whole = (unsigned)wj_round_up(l->extent, l->piece);
    if (node->access.space != WJ_SPACE_LDS || !l->run_bits || l->step[0] <= 0)
        return;
    uint64_t within = (uint64_t)node->access.offset % (uint64_t)l->step[0];
    if (within % l->unit == 0 && within <= whole - l->extent)
        l->first -= (int64_t)within;
    l->extent = whole;
}

static layout find_runs(wj_emitter *e, const wj_node *node, unsigned longest) {
    layout l = {.form = wj_form_in(e, node->arg[WJ_ARG_INDEX]),
                .unit = WJ_MIN(node->access.bytes, 4U),
                .extent = node->access.bytes};
    unsigned vector_bytes = 4 * e->host.lanes;
    for (unsigned bit = 0; 1U << bit < e->host.lanes; bit++) {
        if (!LLVMIsAConstantInt(l.form.step[bit]))
            continue;
        int64_t step = l.step[bit] = LLVMConstIntGetSExtValue(l.form.step[bit]);
        int64_t extent = l.extent + (step < 0 ? -step : step);
        if (bit == l.run_bits && 1U << bit < longest && step % l.unit == 0 &&
            extent <= RUN_VECTORS * vector_bytes && extent <= RUN_BYTES_PER_LANE << (bit + 1)) {
            l.run_bits++;
            l.extent = (unsigned)extent;
            l.first += WJ_MIN(step, 0);
        } else if (!step) {
            l.repeats |= 1U << bit;
        }
    }
    l.piece = WJ_MIN(1U << (31 - __builtin_clz(l.extent)), 4 * longest);
    l.adjacent_bits = l.run_bits;
    round_out(&l, node);
    return l;
}

static layout layout_of(wj_emitter *e, const wj_node *node) {
    layout whole = find_runs(e, node, e->host.lanes);
    bool fits_vector = 1U << whole.run_bits == e->host.lanes && whole.extent <= 4 * e->host.lanes;
    if (e->host.lanes != WJ_AVX2_LANES || whole.unit != 4 || fits_vector)
        return whole;
    layout halves = find_runs(e, node, WJ_QUAD);
    halves.has_halves = true;
    halves.adjacent_bits = whole.run_bits;
    return halves.repeats & WJ_QUAD ? whole : halves; // Equal halves are loaded only once.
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
        if (lane % (1U << l->adjacent_bits) == 0)
            wj_prefetch_after(e, node, &l->form, l->adjacent_bits, part * e->host.lanes + lane,
                              run);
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

// Picks one element for each lane. The quads of the vector's two halves are paired, which costs
// nothing as they are loaded, and then no element has to leave its half.
static wj_llvm pick_within_halves(wj_emitter *e, const layout *l, wj_llvm loaded,
                                  uint32_t *elements) {
    unsigned runs = 0, width = WJ_AVX2_LANES;
    for (unsigned lane = 0; lane < WJ_QUAD; lane++)
        runs += starts_run(l, lane);
    unsigned in_half = runs * pieces_in_run(l) * l->piece / l->unit;
    if (in_half <= WJ_QUAD || in_half % WJ_QUAD)
        return wj_shuffle(e, loaded, NULL, elements, width);
    wj_llvm pairs[MAX_PIECES];
    for (unsigned pair = 0; pair < in_half / WJ_QUAD; pair++) {
        uint32_t both[WJ_AVX2_LANES];
        for (unsigned i = 0; i < width; i++)
            both[i] = i / WJ_QUAD * in_half + pair * WJ_QUAD + i % WJ_QUAD;
        pairs[pair] = wj_opaque(e, wj_shuffle(e, loaded, NULL, both, width));
    }
    for (unsigned lane = 0; lane < width; lane++)
        elements[lane] = elements[lane] % in_half / WJ_QUAD * width + lane / WJ_QUAD * WJ_QUAD +
                         elements[lane] % WJ_QUAD;
    return wj_shuffle(e, wj_concatenate(e, pairs, in_half / WJ_QUAD), NULL, elements, width);
}

// A shuffle takes two vectors, and quads fill four. So each half of the lanes first gets a vector
// with two of its dwords, which the other of those dwords shares.
static wj_llvm pick_from_quads(wj_emitter *e, const layout *l, wj_llvm loaded, unsigned dword) {
    unsigned width = e->host.lanes;
    uint32_t elements[WJ_MAX_LANES];
    wj_llvm halves[2];
    for (unsigned half = 0; half < 2; half++) {
        for (unsigned i = 0; i < width; i++)
            elements[i] = element_of(l, (half * width + i) / 2, dword / 2 * 2 + i % 2);
        halves[half] = wj_opaque(e, wj_shuffle(e, loaded, NULL, elements, width));
    }
    return wj_slice(e, wj_concatenate(e, halves, 2), dword % 2, width, 2);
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
    if (l.has_halves && !wide)
        return pick_within_halves(e, &l, cached->value, elements);
    if (!wide && node->dwords == WJ_QUAD && wj_count_of(cached->value) == WJ_QUAD * e->host.lanes &&
        l.unit == 4 && e->host.has_masks)
        return pick_from_quads(e, &l, cached->value, piece.dword);
    wj_llvm picked = wj_shuffle(e, cached->value, NULL, elements, count);
    return wide ? wj_recast(e, picked, e->i64)
                : wj_resize(e, picked, e->i32, node->access.flags & WJ_ACCESS_SIGNED);
}
