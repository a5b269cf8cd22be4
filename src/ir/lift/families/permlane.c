// RDNA's moves between the lanes of a row of 16, of two rows, and of the halves of a wave.
#include "ir/lift/operands.h"

enum { ROW = 16, HALF = 32 };

// Each lane's number with some bits kept, then some flipped, then multiplied.
static wj_value from_lane_number(wj_lifter *l, unsigned kept, unsigned flipped, unsigned factor) {
    wj_lane_table table;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        table.lane[lane] = (uint8_t)(((lane & kept) ^ flipped) * factor);
    return wj_ir_lane_constant(l->ir, &table);
}

// `across` is ROW to read the other row of a pair.
static wj_value by_column(wj_lifter *l, const wj_value *s, uint32_t across) {
    wj_value sources = wj_op2(l, WJ_OP_OR, from_lane_number(l, ~(ROW - 1U), across, 1),
                              wj_op_k(l, WJ_OP_AND, s[1], ROW - 1));
    return wj_move_lanes(l, s[0], sources, wj_ir_bool(l->ir, true));
}

// Two scalars hold four bits for each column.
static wj_value by_pattern(wj_lifter *l, const wj_value *s, uint32_t across) {
    wj_value pattern = wj_op2(l, WJ_OP_PACK, s[1], s[2]);
    uint64_t known;
    if (!wj_ir_is_constant(l->ir, pattern, &known)) {
        wj_value shifted = wj_op2(l, WJ_OP_SHR_U, pattern, from_lane_number(l, ROW - 1, 0, 4));
        return by_column(l, (wj_value[]){s[0], wj_dword(l, shifted, 0)}, across);
    }
    wj_lane_table sources;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        sources.lane[lane] =
            (uint8_t)((lane / ROW * ROW ^ across) + (known >> lane % ROW * 4) % ROW);
    return wj_move_lanes(l, s[0], wj_ir_lane_constant(l->ir, &sources), wj_ir_bool(l->ir, true));
}

// Reads inactive lanes too, and does nothing in wave32.
static wj_value swap_halves(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (l->lanes == HALF)
        return WJ_NONE;
    return wj_op2(l, WJ_OP_GATHER_LANES, s[0], from_lane_number(l, ~0U, HALF, 1));
}

const wj_meaning wj_permlane_meanings[] = {
    {WJ_V_PERMLANE16_B32, by_pattern, 0},    {WJ_V_PERMLANEX16_B32, by_pattern, ROW},
    {WJ_V_PERMLANE16_VAR_B32, by_column, 0}, {WJ_V_PERMLANEX16_VAR_B32, by_column, ROW},
    {WJ_V_PERMLANE64_B32, swap_halves},      {0},
};
