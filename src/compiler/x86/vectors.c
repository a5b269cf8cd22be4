// Finds per-lane values, in the strip or else in the wave, and writes them back.
#include "compiler/x86/emitter.h"

wj_vector wj_v_numbers(wj_quick *q, const uint32_t numbers[WJ_STRIP_LANES]) {
    return wj_strip_home(&q->strip, VLOAD, wj_constant_bytes(q, numbers, WJ_STRIP_BYTES));
}

wj_vector wj_v_quads(wj_quick *q, uint64_t bits) {
    uint32_t numbers[WJ_STRIP_LANES];
    for (unsigned i = 0; i < WJ_STRIP_LANES; i++)
        numbers[i] = (uint32_t)(bits >> i % 2 * 32);
    return wj_v_numbers(q, numbers);
}

wj_vector wj_v_dwords(wj_quick *q, uint32_t bits) {
    return wj_v_quads(q, (uint64_t)bits << 32 | bits);
}

wj_vector wj_lanes_in_mask(wj_quick *q, wj_rm bits) {
    wj_vector singles = wj_v_numbers(q, (uint32_t[]){1, 2, 4, 8, 16, 32, 64, 128});
    wj_vector all = wj_v_load(q, VPBROADCASTB, wj_indexed(bits, STRIP_INDEX, 1));
    return wj_v(q, VPCMPEQD, wj_v(q, VPAND, all, singles), singles);
}

wj_vector wj_table_lanes(wj_quick *q, uint64_t table) {
    wj_rm bytes = wj_constant_bytes(q, &q->block->tables[table], sizeof(wj_lane_table));
    return wj_v_load(q, VPMOVZXBD, wj_indexed(bytes, STRIP_INDEX, WJ_STRIP_LANES));
}

wj_vector wj_active_lanes(wj_quick *q) {
    if (!wj_strip_has(&q->strip, q->active))
        q->active = wj_lanes_in_mask(q, wj_home_of(q, q->plan->exec));
    return q->active;
}

static wj_vector in_wave(wj_quick *q, unsigned row) {
    if (!wj_strip_has(&q->strip, q->rows[row].stored))
        q->rows[row].stored =
            wj_strip_home(&q->strip, VLOAD, wj_from(STRIP, wj_vector_offset(row)));
    return q->rows[row].stored;
}

static wj_vector in_register(wj_quick *q, unsigned row) {
    return wj_strip_has(&q->strip, q->rows[row].value) ? q->rows[row].value : in_wave(q, row);
}

static wj_vector fetch(wj_quick *q, wj_piece piece) {
    const wj_node *node = wj_quick_node(q, piece.value);
    uint32_t constant;
    if (node->uniform)
        return wj_piece_is_constant(q, piece, &constant)
                   ? wj_v_dwords(q, constant)
                   : wj_strip_home(&q->strip, VPBROADCASTD, wj_home_of_piece(q, piece, false));
    if (node->op == WJ_OP_LANE_BIT || (!node->dwords && q->plan->nodes[piece.value].needs_bits))
        return wj_lanes_in_mask(q, wj_home_of(q, piece.value));
    return wj_strip_home(&q->strip, VLOAD, wj_from(STRIP, wj_row_of(q->plan, piece)));
}

wj_vector wj_vector_of(wj_quick *q, wj_piece piece) {
    piece = wj_past_parts(q->block, piece);
    const wj_node *node = wj_quick_node(q, piece.value);
    if (node->op == WJ_OP_GET_VECTOR && q->plan->nodes[piece.value].role == WJ_ROLE_VIEW)
        return in_register(q, (unsigned)node->imm + piece.dword);
    wj_vector *known = &wj_quick_slot_of(q, piece)->lanes;
    return wj_strip_has(&q->strip, *known) ? *known : (*known = fetch(q, piece));
}

static void store_register(wj_quick *q, unsigned row) {
    wj_vector value = q->rows[row].value, old = in_wave(q, row);
    if (q->stage->skips)
        value = wj_v_select(q, wj_active_lanes(q), value, old);
    wj_strip_add(&q->strip, (wj_vector_op){VSTORE, .b = value, .c = old,
                                           .operand = wj_from(STRIP, wj_vector_offset(row))});
    q->rows[row].stored = wj_strip_home(&q->strip, VLOAD, wj_from(STRIP, wj_vector_offset(row)));
}

void wj_quick_registers(wj_quick *q, wj_value read_or_write) {
    const wj_node *node = wj_quick_node(q, read_or_write);
    unsigned first = (unsigned)node->imm, dwords = wj_dwords_of(q->block, node);
    wj_quick_slot *slots = wj_quick_slot_of(q, (wj_piece){read_or_write, 0});
    bool writes = node->op == WJ_OP_SET_VECTOR;
    // All is read before anything is written, since the source may overlap the destination.
    for (unsigned i = 0; i < dwords; i++) {
        slots[i].lanes =
            writes ? wj_vector_of(q, (wj_piece){node->arg[0], i}) : in_register(q, first + i);
        if (writes && wj_write_merges(q->plan, read_or_write))
            slots[i].lanes = wj_v_select(q, wj_vector_of(q, (wj_piece){node->arg[1], 0}),
                                         slots[i].lanes, in_register(q, first + i));
    }
    for (unsigned i = 0; writes && i < dwords; i++) {
        q->rows[first + i].value = slots[i].lanes;
        if (q->plan->nodes[read_or_write].stored >> i & 1)
            store_register(q, first + i);
    }
}

void wj_quick_keep(wj_quick *q, wj_value value) {
    unsigned dwords = wj_quick_node(q, value)->dwords;
    if (!dwords && q->plan->nodes[value].needs_bits) {
        wj_rm bits = wj_give_home(q, value);
        wj_x86_k(&q->code, MOV_K | WIDE, bits, 0);
        wj_v(q, VMOVMSKPS, 0, wj_vector_of(q, (wj_piece){value, 0}));
        wj_x86(&q->strip.scalar_code, STORE_BYTE, RCX, wj_indexed(bits, STRIP_INDEX, 1));
        return;
    }
    for (wj_piece piece = {value, 0}; piece.dword < WJ_MAX(dwords, 1U); piece.dword++)
        wj_v_store(q, wj_vector_of(q, piece),
                   wj_from(STRIP, q->plan->nodes[value].home + piece.dword * WJ_ROW_BYTES));
}
