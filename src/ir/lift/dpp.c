#include "ir/lift/operands.h"

enum { ROW = 16, BANK = 4, NO_LANE = -1 };

static int in_row(int lane, int column) {
    return column >= 0 && column < ROW ? lane / ROW * ROW + column : NO_LANE;
}

static int source_lane(const wj_dpp *dpp, int lane, int lanes) {
    int column = lane % ROW, argument = (int)dpp->argument;
    switch (dpp->kind) {
    case WJ_DPP_QUAD_PERM: return (lane & ~3) + (argument >> 2 * (lane & 3) & 3);
    case WJ_DPP_ROW_SHL: return in_row(lane, column + argument);
    case WJ_DPP_ROW_SHR: return in_row(lane, column - argument);
    case WJ_DPP_ROW_ROR: return in_row(lane, (column + ROW - argument) % ROW);
    case WJ_DPP_WAVE_SHL: return lane + 1 < lanes ? lane + 1 : NO_LANE;
    case WJ_DPP_WAVE_ROL: return (lane + 1) % lanes;
    case WJ_DPP_WAVE_SHR: return lane > 0 ? lane - 1 : NO_LANE;
    case WJ_DPP_WAVE_ROR: return (lane + lanes - 1) % lanes;
    case WJ_DPP_ROW_MIRROR: return lane ^ (ROW - 1);
    case WJ_DPP_ROW_HALF_MIRROR: return lane ^ (ROW / 2 - 1);
    case WJ_DPP_ROW_BCAST15: return lane >= ROW ? lane / ROW * ROW - 1 : NO_LANE;
    case WJ_DPP_ROW_BCAST31: return lane >= 2 * ROW ? 2 * ROW - 1 : NO_LANE;
    case WJ_DPP_ROW_SHARE: return in_row(lane, argument);
    case WJ_DPP_ROW_XMASK: return lane ^ argument;
    case WJ_DPP_OCTET_PERM: return (lane & ~7) + (argument >> 3 * (lane & 7) & 7);
    default: return lane;
    }
}

static wj_value among(wj_lifter *l, uint64_t lanes) {
    return wj_op1(l, WJ_OP_LANE_BIT, wj_ir_constant(l->ir, l->lanes / 32, lanes));
}

wj_value wj_move_lanes(wj_lifter *l, wj_value raw, wj_value sources, wj_value present) {
    const wj_dpp *dpp = &l->in->dpp;
    wj_take(l, WJ_DPP);
    bool gives_zero = dpp->bound_ctrl || dpp->kind == WJ_DPP_OCTET_PERM;
    wj_value valid = present, zero = wj_ir_u32(l->ir, 0), moved = WJ_NONE;
    if (!dpp->fetch_inactive) {
        wj_value active = wj_ir_select(l->ir, l->mask, wj_ir_u32(l->ir, 1), zero);
        valid = wj_op2(l, WJ_OP_AND, valid,
                       wj_is_nonzero(l, wj_op2(l, WJ_OP_GATHER_LANES, active, sources)));
    }
    for (unsigned i = 0; i < wj_ir_dwords(l->ir, raw); i++) {
        wj_value dword = wj_op2(l, WJ_OP_GATHER_LANES, wj_dword(l, raw, i), sources);
        if (gives_zero)
            dword = wj_ir_select(l->ir, valid, dword, zero);
        moved = wj_ir_join(l->ir, moved, dword);
    }
    if (!gives_zero)
        l->mask = wj_op2(l, WJ_OP_AND, l->mask, valid);
    return moved;
}

wj_value wj_apply_dpp(wj_lifter *l, wj_value raw) {
    const wj_dpp *dpp = &l->in->dpp;
    wj_lane_table table = {0};
    uint64_t sourced = 0, enabled = 0;
    for (unsigned lane = 0; lane < l->lanes; lane++) {
        int source = source_lane(dpp, (int)lane, (int)l->lanes);
        table.lane[lane] = (uint8_t)(source == NO_LANE ? (int)lane : source);
        sourced |= (uint64_t)(source != NO_LANE) << lane;
        enabled |= (uint64_t)(dpp->row_mask >> lane / ROW & dpp->bank_mask >> lane % ROW / BANK & 1)
                   << lane;
    }
    wj_value moved = wj_move_lanes(l, raw, wj_ir_lane_constant(l->ir, &table), among(l, sourced));
    l->mask = wj_op2(l, WJ_OP_AND, l->mask, among(l, enabled));
    return moved;
}
