#include "ir/passes/specialise/direct.h"

#include "ir/passes/specialise/masks.h"
#include "util/util.h"

// Accesses share a check while its window stays small, lest one straddle the end of a region.
enum { SHARED_GLOBAL_WINDOW = 1024, SHARED_LOCAL_WINDOW = UINT16_MAX, DENSE_STRIDE = 16 };

typedef struct {
    wj_space space; // Global, LDS or scratch.
    wj_form at;     // Of two dwords, except in LDS.
    int64_t offset;
    unsigned dword_pitch;
} target;

// The same place in each lane's private memory, whose dwords are interleaved.
static target in_scratch(wj_guesser *g, wj_value frame, wj_form address, wj_access access) {
    unsigned lanes = g->sample->lanes, within = (unsigned)access.offset % 4;
    if (!wj_form_is_uniform(address) || within + WJ_MIN(access.bytes, 4U) > 4 ||
        !wj_require(g, wj_test_k(g, wj_apply_k(g, WJ_OP_AND, address.base, 3), WJ_EQUAL, 0)))
        return (target){0};
    wj_value row = wj_apply_k(g, WJ_OP_MUL, wj_ir_widen(g->ir, address.base, false), lanes);
    wj_form at = {.base = wj_apply(g, WJ_OP_ADD, frame, row)};
    for (unsigned bit = 0; 1U << bit < lanes; bit++)
        at.step[bit] = wj_ir_u64(g->ir, 4U << bit);
    return (target){WJ_SPACE_SCRATCH, at,
                    (int64_t)(access.offset - (int32_t)within) * lanes + within, 4 * lanes};
}

static wj_value field_is(wj_guesser *g, wj_value whole, unsigned dword, uint32_t mask,
                         uint32_t expected) {
    return wj_test_k(g, wj_apply_k(g, WJ_OP_AND, wj_ir_part(g->ir, whole, dword, 1), mask),
                     WJ_EQUAL, expected);
}

static target in_buffer(wj_guesser *g, const wj_form *forms, wj_form address, wj_access access) {
    const uint32_t swizzles = 1U << 31, adds_lane = 1U << 23, interleave = 3U << 21;
    // RDNA has a second bit for swizzling, and a choice of range checks.
    const bool selects = access.flags & WJ_ACCESS_OOB_SELECT;
    const uint32_t swizzle_field = selects ? 3U << 30 : swizzles, check = selects ? 3U << 28 : 0;
    const uint32_t only_if_empty = check & 2U << 28, raw = check;
    unsigned lanes = g->sample->lanes;
    wj_value descriptor = forms[WJ_ARG_BASE].base, skipped = forms[WJ_ARG_SCALAR_OFFSET].base;
    skipped = skipped ? wj_ir_widen(g->ir, skipped, false) : wj_ir_u64(g->ir, 0);
    wj_value base = wj_apply_k(g, WJ_OP_AND, wj_ir_part(g->ir, descriptor, 0, 2), wj_low_bits(48));
    base = wj_apply(g, WJ_OP_ADD, base, skipped);

    wj_value frame = wj_apply_k(g, WJ_OP_SUB, base, g->sample->scratch_address);
    uint32_t by_wave = adds_lane | (uint32_t)(__builtin_ctz(lanes) - 3) << 21;
    wj_value size = wj_ir_part(g->ir, descriptor, 2, 1);
    wj_value own_memory = wj_apply(
        g, WJ_OP_AND, field_is(g, descriptor, 1, swizzle_field, swizzles),
        field_is(g, descriptor, 3, adds_lane | interleave | check, by_wave | only_if_empty));
    if (selects)
        own_memory = wj_apply(g, WJ_OP_AND, own_memory, wj_test_k(g, size, WJ_GREATER, 0));
    if (wj_sample_of(g, own_memory))
        return wj_require(g, own_memory) ? in_scratch(g, frame, address, access) : (target){0};

    wj_form offsets = wj_form_widen(g, address, false);
    if (!offsets.base)
        return (target){0};
    wj_value end = wj_apply(g, WJ_OP_ADD, wj_apply(g, WJ_OP_ADD, offsets.base, skipped),
                            wj_apply_k(g, WJ_OP_ADD, wj_form_reach(g, offsets).up,
                                       (uint64_t)access.offset + access.bytes));
    wj_value limit = wj_ir_widen(g->ir, size, false);
    wj_value plain = wj_apply(g, WJ_OP_AND, field_is(g, descriptor, 1, swizzle_field, 0),
                              field_is(g, descriptor, 3, adds_lane | check, raw));
    wj_value in_range = wj_ir_compare(g->ir, end, WJ_LESS | WJ_EQUAL, limit);
    if (access.offset < 0 || !wj_require(g, wj_apply(g, WJ_OP_AND, plain, in_range)))
        return (target){0};
    offsets.base = wj_apply(g, WJ_OP_ADD, offsets.base, base);
    return (target){WJ_SPACE_GLOBAL, offsets, access.offset, 4};
}

// The apertures are never mapped, so the check of a global address rules them out.
static wj_space flat_space(wj_guesser *g, wj_form address) {
    static const struct {
        unsigned aperture;
        wj_space space;
    } apertures[] = {{WJ_SREG_LDS_APERTURE, WJ_SPACE_LDS},
                     {WJ_SREG_SCRATCH_APERTURE, WJ_SPACE_SCRATCH}};
    wj_value high = wj_ir_part(g->ir, address.base, 1, 1);
    for (unsigned i = 0; i < WJ_COUNT(apertures); i++) {
        wj_value aperture = wj_ir_get_scalar(g->ir, apertures[i].aperture + 1, 1);
        wj_value inside = wj_ir_compare(g->ir, high, WJ_EQUAL, aperture);
        if (wj_sample_of(g, inside) && wj_form_is_uniform(wj_form_dword(g, address, 1)) &&
            wj_require(g, inside))
            return apertures[i].space;
    }
    return WJ_SPACE_GLOBAL;
}

static target locate(wj_guesser *g, const wj_node *node, const wj_form *forms) {
    wj_access access = node->access;
    wj_form address =
        node->arg[WJ_ARG_ADDRESS] ? forms[WJ_ARG_ADDRESS] : wj_uniform_form(wj_ir_u32(g->ir, 0));
    address =
        wj_form_pin_steps(g, address, DENSE_STRIDE,
                          wj_uses(g, WJ_PASS_STRIDES) ? WJ_MAX_ITEMS : g->sample->vector_lanes);
    switch (access.space == WJ_SPACE_FLAT ? flat_space(g, address) : access.space) {
    case WJ_SPACE_BUFFER: return in_buffer(g, forms, address, access);
    case WJ_SPACE_LDS:
        return (target){WJ_SPACE_LDS, wj_form_dword(g, address, 0), access.offset, 4};
    case WJ_SPACE_SCRATCH:
        return in_scratch(g, wj_ir_u64(g->ir, 0), wj_form_dword(g, address, 0), access);
    default: break;
    }
    if (wj_form_is_narrow(g, address))
        address = wj_form_widen(g, address, false);
    if (address.base && forms[WJ_ARG_BASE].base)
        address.base = wj_apply(g, WJ_OP_ADD, address.base, forms[WJ_ARG_BASE].base);
    if (node->uniform && // A scalar load ignores the lowest bits of its address.
        (access.offset % 4 || !wj_require(g, field_is(g, address.base, 0, 3, 0))))
        return (target){0};
    return (target){WJ_SPACE_GLOBAL, address, access.offset, 4};
}

// Moves constants from the base to the offset, so that more accesses share a base.
static void simplify_base(wj_guesser *g, target *to) {
    for (;;) {
        wj_node sum = *wj_ir_node(g->ir, to->at.base);
        if (sum.op != WJ_OP_ADD || !wj_ir_is_constant(g->ir, sum.arg[1], NULL))
            break;
        int64_t added = wj_signed_sample_of(g, sum.arg[1]);
        if (added > SHARED_LOCAL_WINDOW || added < -SHARED_LOCAL_WINDOW)
            break;
        to->offset += added;
        to->at.base = sum.arg[0];
    }
    // An LDS address wraps at 2^32, and then lies in range only if it does as a signed number.
    if (to->space == WJ_SPACE_LDS)
        to->at.base = wj_ir_widen(g->ir, to->at.base, true);
}

static bool widen_window(wj_window *window, wj_window more) {
    int64_t first = WJ_MIN(window->first, more.first);
    int64_t end = WJ_MAX((int64_t)window->first + window->bytes, (int64_t)more.first + more.bytes);
    if (window->space != more.space ||
        end - first > (more.space == WJ_SPACE_GLOBAL ? SHARED_GLOBAL_WINDOW : SHARED_LOCAL_WINDOW))
        return false;
    *window = (wj_window){(int32_t)first, (uint16_t)(end - first), more.space,
                          window->write | more.write};
    return true;
}

static const uint8_t *find(wj_guesser *g, wj_value base, wj_value span, wj_window window) {
    const wj_sample *sample = g->sample;
    const uint8_t *first = sample->translate(sample->program.context, window.space,
                                             wj_sample_of(g, base) + (uint64_t)window.first,
                                             wj_sample_of(g, span) + window.bytes, window.write);
    return first ? first - window.first : NULL;
}

static wj_value translate(wj_guesser *g, wj_translations *made, wj_value base, wj_value span,
                          wj_window window, bool hoping) {
    for (unsigned i = 0; i < made->count; i++) {
        wj_node *earlier = wj_ir_edit(g->ir, made->nodes[i]);
        wj_window wider = earlier->window;
        if (earlier->arg[0] == base && earlier->arg[1] == span && widen_window(&wider, window) &&
            find(g, base, span, wider)) {
            earlier->window = wider;
            return made->nodes[i];
        }
    }
    const uint8_t *host = find(g, base, span, window);
    if (!(host || hoping) || made->count == WJ_MAX_TRANSLATIONS)
        return WJ_NONE;
    wj_node node = {
        .op = WJ_OP_TRANSLATE, .arg = {base, span}, .window = window, .dwords = 2, .uniform = true};
    wj_value value = made->nodes[made->count++] = wj_ir_append(g->ir, node);
    wj_observe(g, value, &(uint64_t){(uintptr_t)host});
    return value;
}

// Storing lane by lane under a mask is the interpreter's job. In LDS, the bytes between lanes can
// be stored again.
static bool worth_storing(wj_guesser *g, const target *to, unsigned bytes) {
    if (wj_runs_full(g))
        return true;
    wj_items items = wj_items_in_mask(g, g->mask);
    if (items.end - items.first <= WJ_FEW_ITEMS && bytes >= 4)
        return true;
    bool adjoin = bytes >= 4, are_near = to->space == WJ_SPACE_LDS && bytes == 4;
    for (unsigned bit = 0; bit < 2; bit++) {
        uint64_t step = 0;
        wj_ir_is_constant(g->ir, to->at.step[bit], &step);
        adjoin &= step == bytes << bit;
        are_near &= step == bytes << bit || step == 2 * bytes << bit;
    }
    return adjoin || are_near;
}

static wj_value load_uniform(wj_guesser *g, wj_node load, wj_value host) {
    load.uniform = true;
    load.arg[WJ_ARG_MASK] = load.arg[WJ_ARG_INDEX] = WJ_NONE;
    wj_value value = wj_ir_append(g->ir, load);
    wj_observe(g, value, (const uint8_t *)(uintptr_t)wj_sample_of(g, host) + load.access.offset);
    return value;
}

// One access, or in scratch one for each dword.
static wj_value access_pieces(wj_guesser *g, wj_node piece, const target *to, wj_value data) {
    unsigned count = to->dword_pitch == 4 ? 1 : (piece.access.bytes + 3U) / 4;
    if (count > 1) {
        piece.access.bytes = 4;
        piece.dwords = piece.op == WJ_OP_LOAD;
    }
    wj_value whole = WJ_NONE;
    for (unsigned i = 0; i < count; i++, piece.access.offset += (int32_t)to->dword_pitch) {
        piece.arg[WJ_ARG_DATA] = data && count > 1 ? wj_ir_part(g->ir, data, i, 1) : data;
        wj_value value = wj_ir_append(g->ir, piece);
        whole = whole && !data ? wj_apply(g, WJ_OP_PACK, whole, value) : value;
    }
    return whole;
}

static bool can_be_direct(wj_guesser *g, const wj_node *node, const wj_form *forms,
                          const wj_value *values) {
    static const wj_memory_argument place[] = {WJ_ARG_ADDRESS, WJ_ARG_BASE, WJ_ARG_SCALAR_OFFSET};
    for (unsigned i = 0; i < WJ_COUNT(place); i++)
        if (node->arg[place[i]] && !forms[place[i]].base)
            return false;
    wj_value astray = values[WJ_ARG_DATA2];
    if (g->sample->watches_memory ||
        (node->access.shadow && astray && !wj_ir_is_zeros(g->ir, astray)))
        return false;
    return wj_uses(g, WJ_PASS_AFFINE) && node->op != WJ_OP_ATOMIC && !node->arg[WJ_ARG_INDEX] &&
           !(node->access.flags & (WJ_ACCESS_COHERENT | WJ_ACCESS_FORMATTED)) &&
           (node->uniform || values[WJ_ARG_MASK] == g->lanes);
}

// Only the interpreter's handler can tell what is wrong with a store, or what it stores.
static bool checkers_allow(wj_guesser *g, const wj_node *node, wj_space space, wj_value data) {
    if (node->op != WJ_OP_STORE)
        return true;
    if (node->access.shadow)
        return space != WJ_SPACE_GLOBAL || wj_ir_is_zeros(g->ir, data);
    return !g->sample->watches_races || space == WJ_SPACE_SCRATCH;
}

static void tell_of_read(wj_guesser *g, const wj_node *load, bool is_scalar) {
    wj_value lanes = is_scalar ? wj_ir_u64(g->ir, 1) : g->mask, form = load->arg[WJ_ARG_INDEX];
    if (is_scalar && g->bound) // A wave that would have skipped the branch reads nothing.
        lanes =
            wj_ir_select(g->ir, wj_test_k(g, g->bound, WJ_EQUAL, 0), wj_ir_u64(g->ir, 0), lanes);
    lanes = wj_ir_dwords(g->ir, lanes) == 1 ? wj_ir_widen(g->ir, lanes, false) : lanes;
    wj_value host =
        wj_apply_k(g, WJ_OP_ADD, load->arg[WJ_ARG_BASE], (uint64_t)(int64_t)load->access.offset);
    while (wj_ir_dwords(g->ir, form) <= WJ_FORM_BITS)
        form = wj_apply(g, WJ_OP_PACK, form, wj_ir_u32(g->ir, 0));
    wj_probe probe = {load->access.space == WJ_SPACE_LDS ? WJ_PROBE_LDS_READ : WJ_PROBE_GLOBAL_READ,
                      .is_scalar = is_scalar,
                      .is_for_all = g->sample->scope == WJ_SCOPE_WORKGROUP && wj_is_known(g, lanes),
                      .bytes = load->access.bytes};
    wj_value tells = probe.is_for_all ? wj_is_first_wave(g) : wj_ir_bool(g->ir, true);
    tells = wj_apply(g, WJ_OP_AND, tells, wj_test_k(g, lanes, WJ_LESS | WJ_GREATER, 0));
    wj_ir_probe(g->ir, probe, wj_one_if(g->ir, tells),
                wj_apply(g, WJ_OP_PACK, wj_apply(g, WJ_OP_PACK, lanes, host), form));
}

static wj_value any_bits(wj_guesser *g, wj_value value) {
    wj_value any = wj_ir_part(g->ir, value, 0, 1);
    for (unsigned i = 1; i < wj_ir_dwords(g->ir, value); i++)
        any = wj_apply(g, WJ_OP_OR, any, wj_ir_part(g->ir, value, i, 1));
    return any;
}

// A report names the last load of something undefined.
static wj_value examine_shadow(wj_guesser *g, wj_space space, wj_value shadow) {
    wj_value defined = wj_test_k(g, any_bits(g, shadow), WJ_EQUAL, 0);
    if (wj_require(g, defined))
        return wj_ir_zeros(g->ir, wj_ir_dwords(g->ir, shadow));
    wj_value lanes = wj_ir_unary(g->ir, WJ_OP_BALLOT,
                                 wj_apply(g, WJ_OP_AND, wj_ir_not(g->ir, defined), g->lanes));
    wj_probe probe = {.kind = space == WJ_SPACE_LDS ? WJ_PROBE_UNDEFINED_LDS
                                                    : WJ_PROBE_UNDEFINED_SCRATCH};
    wj_ir_probe(g->ir, probe, any_bits(g, lanes), WJ_NONE);
    return shadow;
}

// Adds the access at `host`, whose lanes lie as `pattern` says.
static wj_value emit(wj_guesser *g, const wj_node *node, const target *to, wj_value host,
                     wj_form pattern, const wj_value *values, bool as_uniform) {
    bool write = node->op == WJ_OP_STORE, shadow = node->access.shadow;
    if (shadow && !write && to->space == WJ_SPACE_GLOBAL)
        return wj_ir_zeros(g->ir, node->dwords);
    if (shadow && to->space != WJ_SPACE_GLOBAL) {
        unsigned distance = to->space == WJ_SPACE_LDS ? WJ_SREG_LDS_SHADOW : WJ_SREG_SCRATCH_SHADOW;
        host = wj_apply(g, WJ_OP_ADD, host, wj_ir_get_scalar(g->ir, distance, 2));
    }
    wj_node direct = {.op = node->op, .access = node->access, .dwords = node->dwords};
    direct.access.space = (uint8_t)to->space;
    direct.access.shadow = false;
    direct.access.flags |= WJ_ACCESS_DIRECT;
    direct.access.offset = (int32_t)to->offset;
    direct.arg[WJ_ARG_MASK] = write ? g->lanes : g->active;
    direct.arg[WJ_ARG_BASE] = host;
    direct.arg[WJ_ARG_INDEX] = wj_form_encode(g, pattern);
    if (g->sample->watches_races && !shadow && to->space != WJ_SPACE_SCRATCH)
        tell_of_read(g, &direct, node->uniform);
    wj_value value = as_uniform && wj_is_known(g, host)
                         ? load_uniform(g, direct, host)
                         : access_pieces(g, direct, to, values[WJ_ARG_DATA]);
    return shadow && !write ? examine_shadow(g, to->space, value) : value;
}

// A store under a range of whole waves is left out in the others, which may point anywhere.
static wj_reach reach_of_store(wj_guesser *g, wj_form at) {
    wj_node range = *wj_ir_node(g->ir, g->mask);
    unsigned lanes = g->sample->lanes;
    uint64_t first, end;
    if (range.op != WJ_OP_ITEM_RANGE || !range.imm ||
        !wj_ir_is_constant(g->ir, range.arg[0], &first) ||
        !wj_ir_is_constant(g->ir, range.arg[1], &end) || first % lanes || end % lanes ||
        first >= end)
        return wj_form_reach(g, at);
    wj_form in_wave = at;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (uint64_t item = first; item < end; item += lanes) {
        int64_t start = 0;
        for (unsigned bit = (unsigned)__builtin_ctz(lanes); bit < WJ_FORM_BITS; bit++) {
            if (at.step[bit] && !wj_ir_is_constant(g->ir, at.step[bit], NULL))
                return wj_form_reach(g, at);
            start += item >> bit & 1 ? wj_signed_sample_of(g, at.step[bit]) : 0;
            in_wave.step[bit] = WJ_NONE;
        }
        least = WJ_MIN(least, start);
        most = WJ_MAX(most, start);
    }
    wj_reach reach = wj_form_reach(g, in_wave);
    return (wj_reach){reach.down + least, wj_apply_k(g, WJ_OP_ADD, reach.up, (uint64_t)most)};
}

wj_value wj_direct_access(wj_guesser *g, wj_translations *made, const wj_node *node,
                          const wj_form *forms, const wj_value *values, bool as_uniform) {
    if (!can_be_direct(g, node, forms, values))
        return WJ_NONE;
    bool write = node->op == WJ_OP_STORE;
    unsigned bytes = node->access.bytes;
    target to = locate(g, node, forms);
    unsigned piece_bytes = to.dword_pitch == 4 ? bytes : WJ_MIN(bytes, 4);
    if (!to.at.base || !checkers_allow(g, node, to.space, values[WJ_ARG_DATA]) ||
        !wj_form_is_bounded(g, to.at) || (write && !worth_storing(g, &to, piece_bytes)))
        return WJ_NONE;
    // Known values are read before the unit does anything else.
    bool unchanged = !(made->written >> to.space & 1);
    if (node->uniform && !unchanged)
        return WJ_NONE;
    wj_reach reach = write ? reach_of_store(g, to.at) : wj_form_reach(g, to.at);
    wj_form pattern = to.at;
    pattern.base = wj_constant_like(g, to.at.base, 0);
    simplify_base(g, &to);
    if (node->access.shadow && to.space == WJ_SPACE_GLOBAL)
        to.at.base = wj_apply_k(g, WJ_OP_ADD, to.at.base, write ? WJ_SHADOW_TAG : WJ_DEFINED_TAG);
    int64_t first = to.offset + reach.down;
    if (first < INT32_MIN / 2 || first > INT32_MAX / 2 || to.offset > INT32_MAX / 2)
        return WJ_NONE;
    bool exact = to.space == WJ_SPACE_LDS && (g->sample->exact_lds || node->access.shadow);
    wj_window window = {(int32_t)first, (uint16_t)((bytes - 1) / 4 * (to.dword_pitch - 4) + bytes),
                        (uint8_t)to.space, write || exact};
    wj_value span = wj_apply_k(g, WJ_OP_SUB, reach.up, (uint64_t)reach.down);
    // The first waves are often at an edge, where inactive lanes point past an array.
    bool hoping = wj_uses(g, WJ_PASS_STRIDES) && to.space == WJ_SPACE_GLOBAL && !wj_runs_full(g) &&
                  !node->uniform && !wj_form_is_uniform(pattern);
    wj_value host = translate(g, made, to.at.base, span, window, hoping);
    if (!host)
        return WJ_NONE;
    made->written |= (unsigned)write << to.space;
    as_uniform = node->uniform || ((as_uniform || node->access.shadow) && !write && unchanged &&
                                   bytes % 4 == 0 && wj_form_is_uniform(pattern));
    return emit(g, node, &to, host, pattern, values, as_uniform);
}
