#include "compiler/ptx/site.h"

#include "util/util.h"

// Accesses from one address share a check while their offsets lie in one such granule.
enum { OFFSET_GRANULE = WJ_PTX_WINDOW_MARGIN / 2, WIDEST = 16 };

// Kernels add their wave's offset, which is 0, to the descriptor that they start with.
static bool is_scratch_buffer(const wj_setup *setup, const wj_traits *words) {
    bool same = setup->scratch_buffer_register != WJ_NO_REGISTER;
    for (unsigned i = 0; same && i < 4; i++)
        same = words[i].flags & WJ_IS_CONSTANT &&
               words[i].most == setup->user_scalars[setup->scratch_buffer_register + i];
    return same;
}

wj_space wj_ptx_space_of(const wj_ptx_request *request, const wj_kernel_block *block,
                         const wj_traits *traits, const wj_node *node) {
    bool is_scratch =
        node->access.space == WJ_SPACE_BUFFER && !node->arg[WJ_ARG_INDEX] &&
        is_scratch_buffer(&request->setup, traits + block->first_dword[node->arg[WJ_ARG_BASE]]);
    return is_scratch ? WJ_SPACE_SCRATCH : node->access.space;
}

uint64_t wj_ptx_origins_of(const wj_kernel_block *block, const wj_traits *traits,
                           const wj_node *node) {
    uint64_t origins = 0;
    for (unsigned i = WJ_ARG_ADDRESS; i <= WJ_ARG_BASE; i++)
        if (block->ir.nodes[node->arg[i]].dwords > 1)
            origins |= traits[block->first_dword[node->arg[i]] + 1].origins;
    return origins;
}

// One that is absent is 0.
static wj_ptx dword_of(const wj_ptx_emitter *e, wj_value value, unsigned half) {
    return value ? wj_ptx_slots(e, value)->half[half] : "0";
}

static wj_traits traits_of(const wj_ptx_emitter *e, wj_value value) {
    return value ? *wj_ptx_traits(e, value) : wj_constant_traits(0);
}

// Whether a dword plus a constant is a multiple of a power of two.
static wj_ptx is_multiple(wj_ptx_emitter *e, wj_value value, unsigned half, uint32_t plus,
                          unsigned unit) {
    if (UINT64_C(1) << traits_of(e, value).zeros >= unit)
        return plus % unit ? wj_ptx_no : wj_ptx_yes;
    wj_ptx low = WJ_B32(e->t, "and.b32", dword_of(e, value, half), wj_ptx_k(e->t, unit - 1));
    return WJ_TEST(e->t, "setp.eq.u32", low, wj_ptx_k(e->t, -plus % unit));
}

static wj_ptx offset_address(wj_ptx_emitter *e, const wj_node *node, unsigned half) {
    return WJ_B32(e->t, "add.u32", dword_of(e, node->arg[WJ_ARG_ADDRESS], half),
                  wj_ptx_k(e->t, (uint32_t)node->access.offset));
}

// A load is safe in any lane, since one past the end goes to the zeros that follow LDS.
static void locate_in_lds(wj_ptx_emitter *e, wj_ptx_site *site, unsigned half) {
    wj_ptx_text *t = e->t;
    const wj_node *node = site->node;
    wj_value address = node->arg[WJ_ARG_ADDRESS];
    unsigned alignment = node->access.bytes > 8 ? WIDEST : node->access.bytes;
    int32_t offset = node->access.offset;
    bool is_inside = offset >= 0 &&
                     (uint64_t)traits_of(e, address).most + (uint32_t)offset + node->access.bytes <=
                         e->request->setup.fixed_lds_bytes;
    wj_ptx at = offset_address(e, node, half);
    wj_ptx size = is_inside ? NULL : wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_LDS_BYTES);
    site->is_aligned[half] = is_multiple(e, address, half, (uint32_t)offset, alignment);
    if (size && node->op != WJ_OP_LOAD)
        site->mask[half] = wj_ptx_and(t, site->mask[half], WJ_TEST(t, "setp.lt.u32", at, size));
    if (size && node->op == WJ_OP_LOAD) {
        at = WJ_B32(t, "min.u32", at, size);
        e->pads_lds = true;
    }
    site->at[half] = WJ_B32(t, "add.u32", at, "%shared");
    site->offset = WJ_PTX_LDS;
}

// A buffer's scalar offset counts the bytes of all lanes.
static void locate_in_scratch(wj_ptx_emitter *e, wj_ptx_site *site, unsigned half) {
    wj_ptx_text *t = e->t;
    const wj_node *node = site->node;
    unsigned lanes = e->request->lanes;
    wj_value skipped = node->arg[WJ_ARG_SCALAR_OFFSET];
    site->unit = WJ_MIN(node->access.bytes, 4U);
    site->stride = 4 * lanes;
    site->has_quick_path = e->request->setup.private_bytes && node->op != WJ_OP_ATOMIC;
    if (!site->has_quick_path)
        return;
    wj_ptx local = offset_address(e, node, half);
    if (skipped)
        local = WJ_B32(t, "add.u32", WJ_B32(t, "min.u32", local, "0x40000000"),
                       WJ_B32(t, "shr.u32", dword_of(e, skipped, 0),
                              wj_ptx_k(t, (unsigned)__builtin_ctz(lanes))));
    wj_ptx size = wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_PRIVATE_BYTES);
    site->in_range[half] =
        WJ_TEST(t, "setp.lt.u32", local, WJ_B32(t, "sub.u32", size, wj_ptx_k(t, WIDEST)));
    site->is_aligned[half] = wj_ptx_and(
        t,
        is_multiple(e, node->arg[WJ_ARG_ADDRESS], half, (uint32_t)node->access.offset, site->unit),
        is_multiple(e, skipped, 0, 0, 4 * lanes));
    wj_ptx within = site->unit < 4 ? WJ_B32(t, "and.b32", local, "3") : "0";
    wj_ptx row = site->unit < 4 ? WJ_B32(t, "sub.u32", local, within) : local;
    wj_ptx column = WJ_B32(t, "mad.lo.u32", "%lane", "4", within);
    wj_ptx place = WJ_B32(t, "mad.lo.u32", row, wj_ptx_k(t, lanes), column);
    site->at[half] = WJ_B64(t, "mad.wide.u32", place, "1", "%scratch");
    site->offset = 0;
    if (half)
        site->at[half] = WJ_B64(t, "add.u64", site->at[half], "128");
}

// Gives the byte of its parameters, or 0 if there is none.
static unsigned find_window(wj_ptx_emitter *e, const wj_node *node) {
    wj_ptx_needs *needs = e->needs;
    uint64_t origins = wj_ptx_origins_of(e->block, e->traits, node);
    unsigned index = 0;
    while (index < needs->window_count && needs->windows[index].origins != origins)
        index++;
    if (!origins || index == WJ_PTX_MOST_WINDOWS)
        return 0;
    needs->window_count += index == needs->window_count;
    needs->windows[index].origins = origins;
    return WJ_PTX_WINDOWS + index * WJ_PTX_WINDOW_BYTES;
}

// The lane's address is `base` plus `added`, which is a dword or NULL, plus the site's offset.
static void look_in_window(wj_ptx_emitter *e, wj_ptx_site *site, unsigned half, unsigned window,
                           wj_ptx base, wj_ptx added) {
    wj_ptx_text *t = e->t;
    bool writes = site->node->op != WJ_OP_LOAD;
    e->needs->windows[(window - WJ_PTX_WINDOWS) / WJ_PTX_WINDOW_BYTES].writes |= writes;
    wj_ptx within = WJ_B64(t, "sub.u64", base, wj_ptx_parameter(t, WJ_PTX_B64, window));
    if (added)
        within = WJ_B64(t, "mad.wide.u32", added, "1", within);
    int64_t granule = site->offset & -OFFSET_GRANULE;
    wj_ptx checked =
        granule ? WJ_B64(t, "add.u64", within, wj_ptx_k(t, (uint64_t)granule)) : within;
    site->in_range[half] =
        wj_ptx_and(t, site->in_range[half],
                   WJ_TEST(t, "setp.lt.u64", checked, wj_ptx_parameter(t, WJ_PTX_B64, window + 8)));
    site->at[half] = WJ_B64(t, "add.u64", within, wj_ptx_parameter(t, WJ_PTX_B64, window + 16));
    site->misalignment[half] = WJ_B32(t, "cvt.u32.u64", within);
    if (site->unit > 1 && !site->node->uniform)
        site->is_aligned[half] =
            WJ_TEST(t, "setp.eq.u32",
                    WJ_B32(t, "and.b32", site->misalignment[half], wj_ptx_k(t, site->unit - 1)),
                    wj_ptx_k(t, -(uint32_t)site->offset % site->unit));
}

static void locate_in_memory(wj_ptx_emitter *e, wj_ptx_site *site, unsigned half, unsigned window) {
    wj_ptx_text *t = e->t;
    const wj_node *node = site->node;
    wj_value address = node->arg[WJ_ARG_ADDRESS];
    wj_ptx base = wj_ptx_whole(e, node->arg[WJ_ARG_BASE], half),
           own = wj_ptx_whole(e, address, half);
    site->offset = node->access.offset;
    if (wj_ptx_node(e, address)->dwords == 2) {
        base = base ? WJ_B64(t, "add.u64", base, own) : own;
        own = NULL;
    }
    if (node->uniform) {
        if (site->offset % 4)
            base = WJ_B64(t, "add.u64", base, wj_ptx_k(t, site->offset & 3));
        base = WJ_B64(t, "and.b64", base, "-4");
        site->offset &= ~3;
    }
    look_in_window(e, site, half, window, base, own);
}

// Whether the buffer's only range check is one of bytes, if it is not swizzled.
static bool is_raw_buffer(const wj_ptx_emitter *e, const wj_node *node) {
    enum { ADDS_LANE = 1 << 23, CHECK_RAW = 3 };
    const wj_traits *word3 = wj_ptx_traits(e, node->arg[WJ_ARG_BASE]) + 3;
    return !node->arg[WJ_ARG_INDEX] && word3->flags & WJ_IS_CONSTANT &&
           !(word3->most & ADDS_LANE) &&
           (!(node->access.flags & WJ_ACCESS_OOB_SELECT) ||
            wj_field(word3->most, 28, 2) == CHECK_RAW);
}

// Libraries switch lanes off by sending them out of range, so that stays on the quick path.
static void locate_in_buffer(wj_ptx_emitter *e, wj_ptx_site *site, unsigned half, unsigned window) {
    wj_ptx_text *t = e->t;
    const wj_node *node = site->node;
    const wj_ptx_slot *words = wj_ptx_slots(e, node->arg[WJ_ARG_BASE]);
    wj_ptx skipped = dword_of(e, node->arg[WJ_ARG_SCALAR_OFFSET], 0), size = words[2].half[0];
    wj_ptx limit = WJ_B32(t, "sub.u32", size, WJ_B32(t, "min.u32", size, skipped));
    wj_ptx is_plain = WJ_TEST(t, "setp.lt.u32", words[1].half[0], "0x40000000");
    wj_ptx offset = offset_address(e, node, half);
    wj_ptx room = WJ_B32(t, "sub.u32", limit, WJ_B32(t, "min.u32", limit, offset));
    wj_ptx is_outside = wj_ptx_and(t, is_plain, WJ_TEST(t, "setp.eq.u32", room, "0"));
    site->mask[half] = wj_ptx_and(t, site->mask[half], wj_ptx_not(t, is_outside));
    site->in_range[half] =
        wj_ptx_and(t, is_plain, WJ_TEST(t, "setp.ge.u32", room, wj_ptx_k(t, node->access.bytes)));
    wj_ptx base =
        wj_ptx_pair(t, words[0].half[0], WJ_B32(t, "and.b32", words[1].half[0], "0xffff"));
    look_in_window(e, site, half, window, WJ_B64(t, "mad.wide.u32", skipped, "1", base), offset);
}

wj_ptx_site wj_ptx_locate(wj_ptx_emitter *e, const wj_node *node, bool releases) {
    unsigned bytes = node->access.bytes;
    wj_ptx_site site = {.node = node,
                        .space = wj_ptx_space_of(e->request, e->block, e->traits, node),
                        .halves = node->uniform ? 1 : e->halves,
                        .unit = node->uniform || bytes == 12 ? 4 : bytes,
                        .stride = 4,
                        .releases = releases,
                        .in_range = {wj_ptx_yes, wj_ptx_yes},
                        .is_aligned = {wj_ptx_yes, wj_ptx_yes}};
    bool is_buffer = site.space == WJ_SPACE_BUFFER;
    bool has_pointer = site.space <= WJ_SPACE_FLAT || (is_buffer && is_raw_buffer(e, node));
    unsigned window = has_pointer ? find_window(e, node) : 0;
    site.has_window = window;
    site.has_quick_path = window || site.space == WJ_SPACE_LDS;
    for (unsigned half = 0; half < site.halves; half++) {
        site.mask[half] =
            node->uniform ? wj_ptx_yes : wj_ptx_whole(e, node->arg[WJ_ARG_MASK], half);
        if (site.space == WJ_SPACE_LDS)
            locate_in_lds(e, &site, half);
        else if (site.space == WJ_SPACE_SCRATCH)
            locate_in_scratch(e, &site, half);
        else if (window)
            (is_buffer ? locate_in_buffer : locate_in_memory)(e, &site, half, window);
    }
    return site;
}

wj_ptx wj_ptx_is_slow(wj_ptx_emitter *e, const wj_ptx_site *site) {
    wj_ptx_text *t = e->t;
    wj_ptx any = wj_ptx_no;
    for (unsigned half = 0; half < site->halves; half++) {
        wj_ptx fits = wj_ptx_and(t, site->in_range[half], site->is_aligned[half]);
        // A store that starts past the end of LDS may wrap round to its start.
        wj_ptx active = site->space == WJ_SPACE_LDS
                            ? wj_ptx_whole(e, site->node->arg[WJ_ARG_MASK], half)
                            : site->mask[half];
        any = wj_ptx_or(t, any, wj_ptx_and(t, active, wj_ptx_not(t, fits)));
    }
    return site->node->uniform ? any : wj_ptx_any(t, any);
}
