// Instructions that rearrange a matrix among the lanes: transposing LDS reads, and swaps of rows.
#include "ir/lift/integers.h"
#include "ir/lift/memory.h"

enum { COLUMNS = 16 };

// Every 16 lanes load a matrix with as many columns, row by row, and each keeps one column.
static wj_value load_transposed(wj_lifter *l, const wj_value *s, uint32_t width) {
    unsigned dwords = l->in->dst[0].dwords, items = 32 * dwords / width;
    wj_value loaded = wj_load_from(l, wj_location_of(l, 4 * dwords)), result[3] = {WJ_NONE};
    wj_lane_table sources, places;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        places.lane[lane] = (uint8_t)(lane % items * width);
    wj_value place = wj_ir_lane_constant(l->ir, &places);
    for (unsigned row = 0; row < items; row++) {
        for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
            sources.lane[lane] =
                (uint8_t)(lane - lane % COLUMNS + (row * COLUMNS + lane % COLUMNS) / items);
        wj_value source = wj_ir_lane_constant(l->ir, &sources), low = WJ_NONE, high = WJ_NONE;
        for (unsigned i = dwords; i-- > 0;) {
            wj_value moved = wj_op2(l, WJ_OP_GATHER_LANES, wj_dword(l, loaded, i), source);
            wj_value here = wj_compare_k(l, place, WJ_LESS, 32 * (i + 1));
            high = low ? wj_ir_select(l->ir, here, low, high) : moved;
            low = low ? wj_ir_select(l->ir, here, moved, low) : moved;
        }
        wj_value item = 32 % width ? wj_ir_op(l->ir, WJ_OP_FUNNEL, high, low, place, 0)
                                   : wj_op2(l, WJ_OP_SHR_U, low, place);
        wj_append_item(l, result, row, width, wj_bits(l, item, 0, width, false));
    }
    return wj_ir_join_all(l->ir, result, dwords);
}

// Swaps the odd runs of `distance` lanes in the first register with the even ones in the second.
static wj_value swap_rows(wj_lifter *l, const wj_value *s, uint32_t distance) {
    const wj_operand *first = &l->in->dst[0], *second = &l->in->src[0];
    wj_take(l, WJ_DPP); // Compilers pass fi and bound_ctrl on, and the manual gives them no effect.
    wj_lane_table partners;
    uint64_t odd_lanes = 0;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++) {
        partners.lane[lane] = (uint8_t)(lane ^ distance);
        odd_lanes |= (uint64_t)(lane / distance % 2) << lane;
    }
    wj_value partner = wj_ir_lane_constant(l->ir, &partners), active = l->mask;
    wj_value odd = wj_op1(l, WJ_OP_LANE_BIT, wj_ir_u64(l->ir, odd_lanes));
    wj_value for_first = wj_op2(l, WJ_OP_GATHER_LANES, wj_read_raw(l, second), partner);
    wj_value for_second = wj_op2(l, WJ_OP_GATHER_LANES, wj_read_raw(l, first), partner);
    wj_write_vector(l, first, 0, for_first, wj_op2(l, WJ_OP_AND, active, odd));
    wj_write_vector(l, second, 0, for_second, wj_op2(l, WJ_OP_AND, active, wj_ir_not(l->ir, odd)));
    return WJ_NONE;
}

const wj_meaning wj_transposes_meanings[] = {
    {WJ_DS_READ_B64_TR_B16, load_transposed, 16},
    {WJ_DS_READ_B64_TR_B8, load_transposed, 8},
    {WJ_DS_READ_B96_TR_B6, load_transposed, 6},
    {WJ_DS_READ_B64_TR_B4, load_transposed, 4},
    {WJ_V_PERMLANE16_SWAP_B32, swap_rows, 16, true},
    {WJ_V_PERMLANE32_SWAP_B32, swap_rows, 32, true},
    {0},
};
