// Values that are linear in the bits of the work-item's number.
#include "compiler/x86/emitter.h"

enum { STRIP_BITS = 3, LARGEST_CONSTANT = 1 << 24 }; // Sums of these fit in a displacement.

static wj_quick_step dword_of(const wj_quick *q, wj_value form, unsigned dword) {
    wj_quick_step step = {.is_constant = true, .piece = {form, dword}};
    uint32_t constant;
    if (dword >= wj_quick_node(q, form)->dwords)
        return step;
    step.is_constant = wj_piece_is_constant(q, step.piece, &constant) &&
                       constant + LARGEST_CONSTANT <= 2 * LARGEST_CONSTANT;
    step.constant = step.is_constant ? (int32_t)constant : 0;
    return step;
}

wj_quick_step wj_step_of(const wj_quick *q, wj_value form, unsigned bit) {
    return dword_of(q, form, 1 + bit);
}

// The constant steps give a table, and the others are added one by one.
void wj_form_in_strip(wj_quick *q, wj_value form, wj_gpr to) {
    wj_bytes *code = &q->strip.scalar_code;
    unsigned strips = q->block->lanes / WJ_STRIP_LANES, count = 1;
    wj_quick_step base = dword_of(q, form, 0), steps[WJ_FORM_BITS];
    int32_t table[WJ_MAX_ITEMS / WJ_STRIP_LANES];
    table[0] = base.constant;
    for (unsigned bit = 0; count < strips * q->unit->waves; bit++, count *= 2) {
        steps[bit] = wj_step_of(q, form, STRIP_BITS + bit);
        for (unsigned i = 0; i < count; i++)
            table[count + i] = table[i] + steps[bit].constant;
    }
    wj_rm strip = wj_from(STRIP_INDEX, 0);
    wj_x86(code, LEA, RCX, q->unit->waves > 1 ? wj_indexed(strip, WAVE_INDEX, strips) : strip);
    wj_x86(code, MOVSXD, to,
           wj_indexed(wj_constant_bytes(q, table, count * sizeof *table), RCX, 4));
    if (!base.is_constant) {
        wj_x86(code, MOVSXD, RDX, wj_home_of_piece(q, base.piece, false));
        wj_x86(code, ADD | WIDE, to, wj_in(RDX));
    }
    for (unsigned bit = 0; 1U << bit < count; bit++) {
        if (steps[bit].is_constant)
            continue;
        wj_x86(code, MOVSXD, RDX, wj_home_of_piece(q, steps[bit].piece, false));
        wj_x86(code, ADD | WIDE, RDX, wj_in(to));
        wj_x86_k(code, TEST_BYTE_K, wj_in(RCX), 1 << bit);
        wj_x86(code, (CMOV + NOT_EQUAL) | WIDE, to, wj_in(RDX));
    }
}

wj_vector wj_form_lanes(wj_quick *q, wj_value form) {
    uint32_t constants[WJ_STRIP_LANES] = {0};
    wj_form_in_strip(q, form, RAX);
    wj_vector sum = wj_v(q, VPBROADCASTD, 0, wj_v_load(q, VMOVD, wj_in(RAX)));
    for (unsigned bit = 0; bit < STRIP_BITS; bit++) {
        wj_quick_step step = wj_step_of(q, form, bit);
        uint32_t has_bit[WJ_STRIP_LANES];
        for (unsigned lane = 0; lane < WJ_STRIP_LANES; lane++) {
            has_bit[lane] = -(lane >> bit & 1);
            constants[lane] += has_bit[lane] & (uint32_t)step.constant;
        }
        if (step.is_constant)
            continue;
        wj_vector each = wj_vector_of(q, step.piece);
        sum = wj_v(q, VPADDD, sum, wj_v(q, VPAND, each, wj_v_numbers(q, has_bit)));
    }
    return wj_v(q, VPADDD, sum, wj_v_numbers(q, constants));
}
