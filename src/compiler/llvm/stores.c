// Direct stores. Lanes whose bytes follow one another go as one run, and runs go in the order of
// their lanes, so that the highest lane wins.
#include "compiler/llvm/emitter.h"

enum { MAX_DWORDS = 4, MAX_WINDOWS = 2, MIN_RUN = 8 };

static unsigned lanes_in_run(const wj_emitter *e, const wj_llvm_form *form, unsigned bytes) {
    unsigned bit = 0;
    while (1U << bit < e->host.lanes && LLVMIsAConstantInt(form->step[bit]) &&
           LLVMConstIntGetSExtValue(form->step[bit]) == (int64_t)bytes << bit)
        bit++;
    return 1U << bit;
}

// `elements` has those of a vector's low half and then those of its high half. They are shuffled
// within the halves, and only whole quads move after that.
static wj_llvm arrange_within_halves(wj_emitter *e, wj_llvm all, const uint32_t *elements,
                                     unsigned dwords) {
    wj_llvm pairs[MAX_DWORDS];
    uint32_t places[MAX_DWORDS * WJ_AVX2_LANES];
    for (unsigned pair = 0; pair < dwords; pair++) {
        uint32_t both[WJ_AVX2_LANES];
        for (unsigned i = 0; i < WJ_AVX2_LANES; i++) {
            unsigned element = (i / WJ_QUAD * dwords + pair) * WJ_QUAD + i % WJ_QUAD;
            both[i] = elements[element];
            places[element] = pair * WJ_AVX2_LANES + i;
        }
        pairs[pair] = wj_opaque(e, wj_shuffle(e, all, NULL, both, WJ_AVX2_LANES));
    }
    return wj_shuffle(e, wj_concatenate(e, pairs, dwords), NULL, places, dwords * WJ_AVX2_LANES);
}

// A shuffle takes two vectors, so dwords are joined in pairs first.
static wj_llvm arrange_quads(wj_emitter *e, const wj_llvm *dwords) {
    unsigned width = e->host.lanes;
    uint32_t elements[MAX_DWORDS * WJ_MAX_LANES];
    wj_llvm pairs[MAX_DWORDS];
    for (unsigned vector = 0; vector < WJ_QUAD; vector++) {
        for (unsigned i = 0; i < width; i++)
            elements[i] = (vector % 2 * width + i) / 2 + i % 2 * width;
        const wj_llvm *two = dwords + vector / 2 * 2;
        pairs[vector] = wj_opaque(e, wj_shuffle(e, two[0], two[1], elements, width));
    }
    for (unsigned i = 0; i < WJ_QUAD * width; i++)
        elements[i] = (i % WJ_QUAD / 2 * width + i / WJ_QUAD) * 2 + i % 2;
    return wj_shuffle(e, wj_concatenate(e, pairs, WJ_QUAD), NULL, elements, WJ_QUAD * width);
}

// All of each lane's elements, lane after lane.
static wj_llvm in_memory_order(wj_emitter *e, const wj_node *node, unsigned part) {
    wj_value data = node->arg[WJ_ARG_DATA];
    unsigned bytes = node->access.bytes, dwords = bytes / 4, width = e->host.lanes;
    if (bytes <= 4)
        return wj_resize(e, wj_narrow(e, (wj_piece){data, 0}, part),
                         LLVMIntTypeInContext(e->context, 8 * bytes), false);
    unsigned group = dwords % 2 == 0 && wj_is_wide_already(e, (wj_piece){data, 0}) ? 2 : 1;
    wj_llvm groups[MAX_DWORDS];
    for (unsigned i = 0; i < dwords; i += group)
        groups[i / group] = group == 2 ? wj_recast(e, wj_wide(e, (wj_piece){data, i}, part), e->i32)
                                       : wj_narrow(e, (wj_piece){data, i}, part);
    uint32_t elements[MAX_DWORDS * WJ_MAX_LANES];
    for (unsigned i = 0; i < dwords * width; i++) {
        unsigned lane = i / dwords, dword = i % dwords;
        elements[i] = (dword / group * width + lane) * group + dword % group;
    }
    wj_llvm all = wj_concatenate(e, groups, dwords / group);
    if (e->host.has_masks && group == 1 && dwords == WJ_QUAD && !LLVMIsConstant(all))
        return arrange_quads(e, groups);
    return width == WJ_AVX2_LANES && group == 1 && !LLVMIsConstant(all)
               ? arrange_within_halves(e, all, elements, dwords)
               : wj_shuffle(e, all, NULL, elements, dwords * width);
}

static wj_llvm repeat_each(wj_emitter *e, wj_llvm mask, unsigned first, unsigned count,
                           unsigned times) {
    uint32_t lanes[MAX_DWORDS * WJ_MAX_LANES];
    for (unsigned i = 0; i < count * times; i++)
        lanes[i] = first + i / times;
    return wj_shuffle(e, mask, NULL, lanes, count * times);
}

// Where no other thread can look, the lanes that are left out get their old bytes again.
static void store_where(wj_emitter *e, const wj_node *node, wj_llvm mask, wj_llvm value,
                        wj_llvm address) {
    if (node->access.space == WJ_SPACE_GLOBAL)
        wj_store_masked(e, value, address, mask);
    else
        wj_store(e, wj_choose(e, mask, value, wj_load(e, LLVMTypeOf(value), address)), address);
}

// Gives each lane's place in dwords, if the lanes of a host vector lie in order and close together.
static bool find_places(const wj_emitter *e, const wj_llvm_form *form, unsigned *places) {
    for (unsigned lane = 1; lane < e->host.lanes; lane++) {
        wj_llvm step = form->step[__builtin_ctz(lane)];
        if (!LLVMIsAConstantInt(step) || LLVMConstIntGetZExtValue(step) % 4)
            return false;
        places[lane] = places[lane & (lane - 1)] + (unsigned)LLVMConstIntGetZExtValue(step) / 4;
        if (places[lane] <= places[lane - 1] || places[lane] >= MAX_WINDOWS * e->host.lanes)
            return false;
    }
    return true;
}

// Merges the lanes into whole vectors of LDS. The last overlaps the one before, so that nothing
// past the lanes is touched.
static void store_windows(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                          const unsigned *places, unsigned part) {
    unsigned width = e->host.lanes, extent = places[width - 1] + 1, count = 0;
    wj_llvm data = wj_narrow(e, (wj_piece){node->arg[WJ_ARG_DATA], 0}, part);
    wj_llvm mask = wj_resize(e, wj_condition_in(e, node->arg[WJ_ARG_MASK], part), e->i32, true);
    wj_llvm first = wj_direct_address(e, node, form, wj_form_ahead(e, form, part * width, e->i64));
    wj_llvm merged[MAX_WINDOWS], addresses[MAX_WINDOWS];
    for (; count * width < extent; count++) {
        unsigned start = WJ_MIN(count * width, extent - width);
        uint32_t lanes[WJ_MAX_LANES] = {0}, used[WJ_MAX_LANES] = {0};
        for (unsigned lane = 0; lane < width; lane++) {
            if (places[lane] - start < width) {
                lanes[places[lane] - start] = lane;
                used[places[lane] - start] = UINT32_MAX;
            }
        }
        wj_llvm taken = wj_binary(e, LLVMAnd, wj_shuffle(e, mask, NULL, lanes, width),
                                  wj_numbers(e, used, width));
        addresses[count] = wj_member(e, first, 4 * start);
        merged[count] = wj_choose(e, wj_test(e, taken, LLVMIntSLT, wj_k(taken, 0)),
                                  wj_shuffle(e, data, NULL, lanes, width),
                                  wj_load(e, LLVMTypeOf(data), addresses[count]));
    }
    for (unsigned i = 0; i < count; i++)
        wj_store(e, merged[i], addresses[i]);
}

// Whether a higher lane of the strip has the same address.
static bool is_overwritten(const wj_llvm_form *form, unsigned lane, unsigned width) {
    for (unsigned bit = 0; 1U << bit < width; bit++)
        if (LLVMIsNull(form->step[bit]) && !(lane >> bit & 1))
            return true;
    return false;
}

// The lanes of a strip that may be active: all, unless the stage has only a few items.
static uint64_t lanes_in_range(const wj_emitter *e) {
    wj_items items;
    if (!wj_fixed_items(e->block, e->stage->range, &items) ||
        items.end - items.first > WJ_FEW_ITEMS)
        return UINT64_MAX;
    uint64_t lanes = 0;
    for (unsigned item = items.first; item < items.end; item++)
        lanes |= UINT64_C(1) << item % e->stage->width;
    return lanes;
}

void wj_emit_store(wj_emitter *e, const wj_node *node) {
    wj_llvm_form form = wj_form_in(e, node->arg[WJ_ARG_INDEX]);
    uint64_t lanes = lanes_in_range(e);
    unsigned places[WJ_MAX_LANES] = {0};
    if (node->access.space == WJ_SPACE_LDS && node->access.bytes == 4 && lanes == UINT64_MAX &&
        lanes_in_run(e, &form, 4) < MIN_RUN && find_places(e, &form, places)) {
        for (unsigned part = 0; part < e->parts; part++)
            store_windows(e, node, &form, places, part);
        return;
    }
    unsigned run = lanes == UINT64_MAX ? lanes_in_run(e, &form, node->access.bytes) : 1;
    unsigned each = (node->access.bytes + 3U) / 4;
    bool masked = !wj_holds_in_stage(e->plan, e->stage, node->arg[WJ_ARG_MASK]);
    for (unsigned part = 0; part < e->parts; part++) {
        wj_llvm data = in_memory_order(e, node, part);
        for (unsigned lane = 0; lane < e->host.lanes; lane += run) {
            if (!(lanes >> (part * e->host.lanes + lane) & 1) ||
                (!masked && is_overwritten(&form, part * e->host.lanes + lane, e->stage->width)))
                continue;
            wj_llvm ahead = wj_form_ahead(e, &form, part * e->host.lanes + lane, e->i64);
            wj_llvm address = wj_direct_address(e, node, &form, ahead);
            wj_prefetch_after(e, node, &form, (unsigned)__builtin_ctz(run),
                              part * e->host.lanes + lane, address);
            wj_llvm some = run * each == 1 && !masked
                               ? LLVMBuildExtractElement(e->builder, data, wj_i64(e, lane), "")
                               : wj_slice(e, data, lane * each, run * each, 1);
            if (masked)
                store_where(e, node,
                            repeat_each(e, wj_condition_in(e, node->arg[WJ_ARG_MASK], part), lane,
                                        run, each),
                            some, address);
            else
                wj_store_in_order(e, some, address);
        }
    }
}
