#include "compiler/ptx/memory.h"

#include "compiler/ptx/calls.h"
#include "util/util.h"

static unsigned dwords_of(const wj_node *node) {
    return (node->access.bytes + 3U) / 4;
}

static wj_ptx list(wj_ptx_text *t, const wj_ptx_slot *dwords, unsigned count, unsigned half) {
    wj_ptx text = dwords->half[half];
    for (unsigned i = 1; i < count; i++)
        text = wj_ptx_format(t, "%s, %s", text, dwords[i].half[half]);
    return count == 1 ? text : wj_ptx_format(t, "{%s}", text);
}

// Lanes of a load that have no memory of their own may read LDS all the same.
static wj_ptx lanes_of(const wj_ptx_site *site, unsigned half) {
    bool is_safe = site->space == WJ_SPACE_LDS && site->node->op == WJ_OP_LOAD &&
                   site->is_aligned[half] == wj_ptx_yes;
    return is_safe ? wj_ptx_yes : site->mask[half];
}

// Moves the data in pieces of `unit` bytes. The assembler may split any load that is not volatile.
static void move(wj_ptx_emitter *e, const wj_ptx_site *site, unsigned unit,
                 const wj_ptx_slot *data) {
    wj_ptx_text *t = e->t;
    bool loads = site->node->op == WJ_OP_LOAD;
    const char *space = site->space == WJ_SPACE_LDS      ? "shared"
                        : wj_ptx_is_coherent(site->node) ? "volatile.global"
                                                         : "global";
    unsigned count = (unit + 3) / 4;
    wj_ptx type =
        count > 1 ? wj_ptx_format(t, "v%u.u32", count) : wj_ptx_format(t, "u%u", 8 * unit);
    for (unsigned half = 0; half < site->halves; half++) {
        for (unsigned dword = 0; dword < dwords_of(site->node); dword += count) {
            wj_ptx at = wj_ptx_format(t, "[%s + %d]", site->at[half],
                                      site->offset + (int32_t)(dword * site->stride));
            wj_ptx values = list(t, data + dword, count, half);
            wj_ptx_line(t, "%s%s.%s.%s %s, %s", wj_ptx_if(t, lanes_of(site, half)),
                        loads ? "ld" : "st", space, type, loads ? values : at, loads ? at : values);
        }
    }
}

// Takes the dwords around each lane's bytes, which a window's margin allows, and shifts them.
static void load_unaligned(wj_ptx_emitter *e, const wj_ptx_site *site, wj_ptx_slot *data) {
    wj_ptx_text *t = e->t;
    for (unsigned half = 0; half < site->halves; half++) {
        wj_ptx at = WJ_B64(t, "add.u64", site->at[half], wj_ptx_k(t, (uint64_t)site->offset));
        wj_ptx shift = WJ_B32(t, "shl.b32", WJ_B32(t, "cvt.u32.u64", at), "3");
        wj_ptx aligned = WJ_B64(t, "and.b64", at, "-4"), below = NULL;
        for (unsigned dword = 0; dword <= dwords_of(site->node); dword++) {
            wj_ptx above = wj_ptx_copy(t, WJ_PTX_B32, "0");
            wj_ptx_line(t, "%sld.global.u32 %s, [%s + %u]", wj_ptx_if(t, site->mask[half]), above,
                        aligned, 4 * dword);
            if (below)
                wj_ptx_line(t, "shf.r.wrap.b32 %s, %s, %s, %s", data[dword - 1].half[half], below,
                            above, shift);
            below = above;
        }
        if (site->node->access.bytes == 2)
            wj_ptx_line(t, "and.b32 %s, %s, 0xffff", data->half[half], data->half[half]);
    }
}

// AMD's compilers join accesses that are not aligned to their joint size, so these are no rarity.
static void try_unaligned(wj_ptx_emitter *e, const wj_ptx_site *site, wj_ptx_slot *data,
                          wj_ptx back) {
    wj_ptx_text *t = e->t;
    bool loads = site->node->op == WJ_OP_LOAD;
    if (!site->has_window || site->node->uniform || wj_ptx_is_coherent(site->node) ||
        site->unit <= (loads ? 1 : 4))
        return;
    wj_ptx_site looser = *site;
    for (unsigned half = 0; half < site->halves; half++)
        looser.is_aligned[half] =
            loads ? wj_ptx_yes
                  : WJ_TEST(t, "setp.eq.u32", WJ_B32(t, "and.b32", site->misalignment[half], "3"),
                            wj_ptx_k(t, -(uint32_t)site->offset % 4));
    wj_ptx slow = wj_ptx_label(t);
    wj_ptx_line(t, "@%s bra.uni %s", wj_ptx_is_slow(e, &looser), slow);
    if (loads)
        load_unaligned(e, site, data);
    else
        move(e, site, 4, data);
    wj_ptx_line(t, "bra.uni %s", back);
    wj_ptx_place(t, slow);
}

// One thread loads for a scalar, so that all get the same even if the memory is changing.
static void call_runtime(wj_ptx_emitter *e, const wj_ptx_site *site, const wj_ptx_slot *data) {
    wj_ptx_text *t = e->t;
    const wj_node *node = site->node;
    for (unsigned half = 0; half < site->halves; half++) {
        for (unsigned first = 0; first < dwords_of(node); first += 4) {
            wj_ptx_reply reply = wj_ptx_call_access(e, site, half, 4 * first);
            for (unsigned i = 0; node->op == WJ_OP_LOAD && i < WJ_MIN(dwords_of(node) - first, 4);
                 i++) {
                wj_ptx dword = wj_ptx_dword(t, reply.words[i / 2], i % 2);
                wj_ptx_line(t, "mov.b32 %s, %s", data[first + i].half[half],
                            node->uniform ? wj_ptx_shuffle(t, dword, "0") : dword);
            }
        }
    }
}

static void take_either_path(wj_ptx_emitter *e, const wj_ptx_site *site, wj_ptx_slot *data) {
    wj_ptx_text *t = e->t;
    wj_ptx is_slow = wj_ptx_is_slow(e, site), cold = wj_ptx_label(t), back = wj_ptx_label(t);
    if (is_slow != wj_ptx_no)
        wj_ptx_line(t, "@%s bra.uni %s", is_slow, cold);
    move(e, site, site->unit, data);
    if (is_slow == wj_ptx_no)
        return;
    wj_ptx_place(t, back);
    wj_ptx_begin_cold(e, cold);
    try_unaligned(e, site, data, back);
    call_runtime(e, site, data);
    wj_ptx_end_cold(e, back);
}

// A register that only some lanes load would seem to the assembler to be live from the entry.
static void make_results(wj_ptx_emitter *e, const wj_ptx_site *site, wj_ptx_slot *result) {
    for (wj_ptx_slot *slot = result; slot < result + dwords_of(site->node); slot++) {
        for (unsigned half = 0; half < site->halves; half++)
            slot->half[half] = site->has_quick_path && lanes_of(site, half) != wj_ptx_yes
                                   ? wj_ptx_copy(e->t, WJ_PTX_B32, "0")
                                   : wj_ptx_fresh(e->t, WJ_PTX_B32);
        slot->half[1] = slot->half[site->halves - 1];
    }
}

void wj_ptx_transfer(wj_ptx_emitter *e, const wj_node *node, bool releases, wj_ptx_slot *result) {
    wj_ptx_site site = wj_ptx_locate(e, node, releases);
    bool loads = node->op == WJ_OP_LOAD;
    if (loads)
        make_results(e, &site, result);
    wj_ptx_slot *data = loads ? result : wj_ptx_slots(e, node->arg[WJ_ARG_DATA]);
    if (site.has_quick_path)
        take_either_path(e, &site, data);
    else
        call_runtime(e, &site, data);
    // CUDA 13's assembler makes one signed conversion of a bfe.s32 and an unsigned cvt after it.
    for (unsigned half = 0; half < 2 && node->access.flags & WJ_ACCESS_SIGNED; half++) {
        wj_ptx spare = wj_ptx_k(e->t, 32 - 8U * node->access.bytes);
        result->half[half] =
            WJ_B32(e->t, "shr.s32", WJ_B32(e->t, "shl.b32", result->half[half], spare), spare);
    }
}
