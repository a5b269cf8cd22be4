// Moves values into rows, between rows and between lanes.
#include "backend/cpu/handlers/simd/vector.h"

WJ_INLINE void copy_row(uint32_t *to, const uint32_t *from, uint64_t mask) {
    if (mask == UINT64_MAX) {
        FOR_ALL_VECTORS (lane)
            store(to + lane, load(from + lane));
    } else if (mask == UINT32_MAX) { // As in a whole wave32.
#pragma GCC unroll 8
        FOR_VECTORS (lane, WJ_MAX_LANES / 2)
            store(to + lane, load(from + lane));
    } else {
        FOR_ALL_VECTORS (lane)
            store(to + lane, blend_at(mask, lane, load(from + lane), load(to + lane)));
    }
}

static const wj_step *copy(wj_wave *wave, const wj_step *step) {
    wj_row *to = wj_at(wave, step->result), *from = wj_at(wave, step->arg[0]);
    uint64_t mask = wj_lanes_of(wave, step->mask);
    for (unsigned i = 0, count = step->dwords; i < count; i++) {
        unsigned row = to > from ? count - 1 - i : i; // The two may overlap.
        copy_row(to[row], from[row], mask);
    }
    return step + 1;
}

static const wj_step *spread(wj_wave *wave, const wj_step *step) {
    wj_row *to = wj_at(wave, step->result);
    const uint32_t *from = wj_at(wave, step->arg[0]);
    uint64_t mask = wj_lanes_of(wave, step->mask);
    for (unsigned row = 0, count = step->dwords; row < count; row++) {
        vu32 value = splat(wj_read32(from + row));
        if (mask == UINT64_MAX) {
            FOR_ALL_VECTORS (lane)
                store(to[row] + lane, value);
        } else {
            FOR_ALL_VECTORS (lane)
                store_lanes(to[row] + lane, group_of(mask, lane), value);
        }
    }
    return step + 1;
}

WJ_INLINE const wj_step *give_row(wj_wave *wave, const wj_step *step, const uint32_t *row) {
    copy_row(wj_at(wave, step->result), row, wj_lanes_of(wave, step->mask));
    return step + 1;
}

static const wj_step *lane_constant(wj_wave *wave, const wj_step *step) {
    wj_row row;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        row[lane] = step->table->lane[lane];
    return give_row(wave, step, row);
}

static const wj_step *gather(wj_wave *wave, const wj_step *step) {
    const uint32_t *from = wj_at(wave, step->arg[0]), *index = wj_at(wave, step->arg[1]);
    unsigned lanes = wave->lanes;
    wj_row row;
    FOR_ALL_VECTORS (lane)
        store(row + lane,
              lane < lanes ? permute(from, load(index + lane) & (lanes - 1)) : splat(0));
    return give_row(wave, step, row);
}

static const wj_step *scatter(wj_wave *wave, const wj_step *step) {
    const uint32_t *from = wj_at(wave, step->arg[0]), *index = wj_at(wave, step->arg[1]);
    wj_row row = {0};
    WJ_FOR_LANES (lane, wj_lanes_of(wave, step->arg[2]))
        row[index[lane] & (wave->lanes - 1)] = from[lane];
    return give_row(wave, step, row);
}

static const wj_row_handlers handlers[] = {
    {WJ_OP_SET_VECTOR, copy, NULL},
    {WJ_STEP_SPLAT, spread, NULL},
    {WJ_OP_LANE_CONSTANT, lane_constant, NULL},
    {WJ_OP_GATHER_LANES, gather, NULL},
    {WJ_OP_SCATTER_LANES, scatter, NULL},
};

void WJ_FOR_THIS_SIMD(wj_add_move_handlers)(wj_handler *table) {
    add_handlers(table, handlers, WJ_COUNT(handlers));
}
