// Loads and stores that lay their data out by lane or by register.
#include "ir/lift/memory.h"

enum { BLOCK_DWORDS = 32, TILE = 8, HALF_WAVE = 32 };

static wj_location by_lane(wj_lifter *l) {
    wj_location at = wj_location_of(l, 4);
    at.arg[WJ_ARG_ADDRESS] = wj_lane_offsets(l);
    return at;
}

static wj_value load_by_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_deliver(l, wj_load_from(l, by_lane(l)), 0);
}

static wj_value store_by_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_location to = by_lane(l);
    wj_store_to(l, to, wj_read_raw(l, &l->in->data));
    return WJ_NONE;
}

// M0 has a bit for each register. Those that it leaves out keep their places in memory.
static wj_value move_block(wj_lifter *l, const wj_value *s, uint32_t stores) {
    wj_value m0 = wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1);
    wj_location at = wj_location_of(l, 4);
    for (unsigned i = 0; i < BLOCK_DWORDS; i++, at.access.offset += 4) {
        wj_value chosen = wj_is_nonzero(l, wj_op_k(l, WJ_OP_AND, m0, 1U << i));
        wj_value mask = at.arg[WJ_ARG_MASK] = wj_op2(l, WJ_OP_AND, l->mask, chosen);
        if (mask == wj_ir_bool(l->ir, false))
            continue;
        if (stores)
            wj_store_to(l, at, wj_ir_get_vector(l->ir, l->in->data.reg + i, 1));
        else
            wj_write_vector(l, &l->in->dst[0], i, wj_load_from(l, at), mask);
    }
    return WJ_NONE;
}

// Of the dwords in `rows`, the one that `index` names in each lane.
static wj_value pick(wj_lifter *l, const wj_value *rows, unsigned count, wj_value index) {
    wj_value picked = rows[0];
    for (unsigned i = 1; i < count; i++)
        picked = wj_ir_select(l->ir, wj_compare_k(l, index, WJ_EQUAL, i), rows[i], picked);
    return picked;
}

// A lane's own element of the row that a lane of its tile has loaded.
static wj_value tile_element(wj_lifter *l, wj_value loaded, unsigned width, unsigned element) {
    wj_lane_table sources, places;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++) {
        unsigned row = lane / HALF_WAVE * TILE / 2 + element;
        sources.lane[lane] = (uint8_t)(lane % HALF_WAVE / TILE * TILE + row % TILE);
        places.lane[lane] = (uint8_t)(lane % TILE * width);
    }
    wj_value rows[4] = {WJ_NONE}, from = wj_ir_lane_constant(l->ir, &sources);
    wj_value place = wj_ir_lane_constant(l->ir, &places);
    for (unsigned i = 0; i < width / 4; i++)
        rows[i] = wj_op2(l, WJ_OP_GATHER_LANES, wj_dword(l, loaded, i), from);
    wj_value dword = pick(l, rows, width / 4, wj_op_k(l, WJ_OP_SHR_U, place, 5));
    return wj_bits(l, wj_op2(l, WJ_OP_SHR_U, dword, place), 0, width, false);
}

// Each eight of the first 32 lanes load the rows of a square tile, and get its columns. In wave64,
// the other lanes get the second half of each column. Any active lane makes all take part.
static wj_value load_transposed(wj_lifter *l, const wj_value *s, uint32_t width) {
    wj_value exec = wj_exec_bits(l), any = wj_is_nonzero(l, exec), columns = WJ_NONE;
    wj_location from = wj_location_of(l, width);
    from.arg[WJ_ARG_MASK] =
        wj_op1(l, WJ_OP_LANE_BIT, wj_ir_select(l->ir, any, wj_like(l, exec, UINT32_MAX), exec));
    l->mask =
        wj_op1(l, WJ_OP_LANE_BIT, wj_ir_select(l->ir, any, wj_like(l, exec, UINT64_MAX), exec));
    wj_value loaded = wj_load_from(l, from);
    for (unsigned i = 0; i < l->in->dst[0].dwords; i++) {
        wj_value dword = wj_ir_u32(l->ir, 0);
        for (unsigned bit = 0; bit < 32; bit += width) {
            wj_value element = tile_element(l, loaded, width, (32 * i + bit) / width);
            dword = wj_op2(l, WJ_OP_OR, dword, wj_op_k(l, WJ_OP_SHL, element, bit));
        }
        columns = wj_ir_join(l->ir, columns, dword);
    }
    return columns;
}

const wj_meaning wj_wave_transfers_meanings[] = {
    {WJ_GLOBAL_LOAD_DWORD_ADDTID, load_by_lane},
    {WJ_GLOBAL_STORE_DWORD_ADDTID, store_by_lane},
    {WJ_GLOBAL_LOAD_BLOCK, move_block, false},
    {WJ_GLOBAL_STORE_BLOCK, move_block, true},
    {WJ_SCRATCH_LOAD_BLOCK, move_block, false},
    {WJ_SCRATCH_STORE_BLOCK, move_block, true},
    {WJ_GLOBAL_LOAD_TR_B64, load_transposed, 8},
    {WJ_GLOBAL_LOAD_TR_B128, load_transposed, 16},
    {0},
};
