// Where constants and uniform values are kept.
#include "compiler/x86/emitter.h"

wj_rm wj_constant_bytes(wj_quick *q, const void *bytes, size_t size) {
    static const uint8_t padding[WJ_STRIP_BYTES];
    uint64_t hash = size;
    for (size_t i = 0; i < size; i += sizeof hash)
        hash = (hash ^ wj_read64((const uint8_t *)bytes + i)) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t *known = &q->known_constants[(hash >> 40) % WJ_KNOWN_CONSTANTS];
    if (*known + size > q->constants.size ||
        memcmp(q->constants.bytes + *known, bytes, size) != 0) {
        wj_put_bytes(&q->constants, padding,
                     -q->constants.size % (size == WJ_STRIP_BYTES ? size : 1));
        *known = q->constants.size;
        wj_put_bytes(&q->constants, bytes, size);
    }
    return wj_from(CONSTANTS, *known);
}

wj_rm wj_constant(wj_quick *q, uint64_t bits) {
    return wj_constant_bytes(q, &bits, sizeof bits);
}

wj_rm wj_frame_room(wj_quick *q, unsigned bytes) {
    uint32_t offset =
        (uint32_t)wj_round_up(q->frame_bytes, bytes % WJ_STRIP_BYTES ? 8 : WJ_STRIP_BYTES);
    q->frame_bytes = offset + bytes;
    q->most_frame_bytes = WJ_MAX(q->most_frame_bytes, q->frame_bytes);
    return wj_from(RSP, offset);
}

// What a wave needs in a later phase stays in the wave.
wj_rm wj_give_home(wj_quick *q, wj_value value) {
    const wj_node *node = wj_quick_node(q, value);
    const wj_planned *planned = &q->plan->nodes[value];
    unsigned bytes = (unsigned)wj_round_up(4 * WJ_MAX(node->dwords, 1U), sizeof(uint64_t));
    wj_rm *home = &wj_quick_slot_of(q, (wj_piece){value, 0})->home;
    if (node->shared || planned->last_phase <= planned->phase)
        return *home = wj_frame_room(q, bytes);
    *home = wj_from(WAVE, q->next_scalar);
    q->next_scalar += bytes;
    q->overflows |= q->next_scalar > sizeof(wj_wave);
    return *home;
}

bool wj_piece_is_constant(const wj_quick *q, wj_piece piece, uint32_t *constant) {
    piece = wj_scalar_source(q->block, piece);
    const wj_node *node = wj_quick_node(q, piece.value);
    *constant = node->op == WJ_OP_CONSTANT ? (uint32_t)(node->imm >> 32 * piece.dword) : 0;
    return node->op == WJ_OP_CONSTANT;
}

// Leaves in R10 the lanes of the wave at hand that come before an item.
static void find_lanes_below(wj_quick *q, wj_rm item) {
    wj_x86(&q->code, MOV, R10, item);
    if (q->unit->scope == WJ_SCOPE_WORKGROUP) {
        wj_x86(&q->code, MOV, R11, wj_in(WAVE_INDEX));
        wj_x86_k(&q->code, SHL_K, wj_in(R11), __builtin_ctz(q->block->lanes));
        wj_x86(&q->code, SUB, R10, wj_in(R11));
        wj_x86(&q->code, CMOV + BELOW, R10, wj_constant(q, 0));
    }
    wj_x86_k(&q->code, CMP_K, wj_in(R10), WJ_MAX_LANES);
    wj_x86(&q->code, CMOV + ABOVE, R10, wj_constant(q, WJ_MAX_LANES));
    wj_encode(&q->code, BZHI | WIDE, R10, wj_constant(q, UINT64_MAX), R10);
}

// NOLINTNEXTLINE(misc-no-recursion): once, for the bounds of a range.
static wj_rm home_of_source(wj_quick *q, wj_piece piece) {
    const wj_node *node = wj_quick_node(q, piece.value);
    wj_quick_slot *slot = wj_quick_slot_of(q, (wj_piece){piece.value, 0});
    if (node->op == WJ_OP_CONSTANT)
        return wj_past(wj_constant(q, node->imm), 4 * piece.dword);
    if (node->op == WJ_OP_ITEM_RANGE && slot->epoch != q->epoch) {
        wj_rm bounds[2];
        for (unsigned i = 0; i < 2; i++)
            bounds[i] = home_of_source(q, wj_scalar_source(q->block, (wj_piece){node->arg[i], 0}));
        slot->home = wj_frame_room(q, sizeof(uint64_t));
        slot->epoch = q->epoch;
        find_lanes_below(q, bounds[1]);
        wj_x86(&q->code, STORE | WIDE, R10, slot->home);
        find_lanes_below(q, bounds[0]);
        wj_x86(&q->code, NOT | WIDE, 0, wj_in(R10));
        wj_x86(&q->code, AND_INTO | WIDE, R10, slot->home);
    }
    return wj_past(slot->home, 4 * piece.dword);
}

wj_rm wj_home_of_piece(wj_quick *q, wj_piece piece, bool pair) {
    wj_piece low = wj_scalar_source(q->block, piece);
    wj_piece high =
        pair ? wj_scalar_source(q->block, (wj_piece){piece.value, piece.dword + 1}) : low;
    wj_rm first = home_of_source(q, low);
    if (!pair || (low.value == high.value && low.dword + 1 == high.dword))
        return first;
    wj_rm second = home_of_source(q, high), joined = wj_frame_room(q, sizeof(uint64_t));
    wj_x86(&q->code, MOV, R10, second);
    wj_x86(&q->code, MOV, R11, first);
    wj_x86_k(&q->code, SHL_K | WIDE, wj_in(R10), 32);
    wj_x86(&q->code, OR | WIDE, R10, wj_in(R11));
    wj_x86(&q->code, STORE | WIDE, R10, joined);
    return joined;
}

wj_rm wj_home_of(wj_quick *q, wj_value value) {
    if (wj_quick_node(q, value)->op == WJ_OP_LANE_BIT)
        value = wj_quick_node(q, value)->arg[0];
    return wj_home_of_piece(q, (wj_piece){value, 0}, wj_quick_node(q, value)->dwords == 2);
}

// Pairs are copied whole, since loading one that was stored in halves is slow.
static void copy(wj_quick *q, wj_rm to, wj_rm from, bool pair) {
    wj_x86(&q->code, MOV | (pair ? WIDE : 0), RCX, from);
    wj_x86(&q->code, STORE | (pair ? WIDE : 0), RCX, to);
}

void wj_copy_to_wave(wj_quick *q, wj_value value, uint32_t offset) {
    for (unsigned i = 0, dwords = wj_quick_node(q, value)->dwords; i < dwords; i += 2)
        copy(q, wj_from(WAVE, offset + 4 * i),
             wj_home_of_piece(q, (wj_piece){value, i}, i + 1 < dwords), i + 1 < dwords);
}

void wj_copy_to_home(wj_quick *q, wj_value value, wj_rm from) {
    wj_rm home = wj_give_home(q, value);
    for (unsigned i = 0, dwords = wj_quick_node(q, value)->dwords; i < dwords; i += 2)
        copy(q, wj_past(home, 4 * i), wj_past(from, 4 * i), i + 1 < dwords);
}
