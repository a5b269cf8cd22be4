// Instructions that move values between lanes through the LDS crossbar, and touch no memory.
#include "ir/lift/lifter.h"
#include "util/util.h"

// The first pattern of each mode of ds_swizzle. Below them, it applies three masks.
enum { QUAD_MODE = 0x8000, ROTATE_MODE = 0xc000, FFT_MODE = 0xe000 };
enum { GROUP_BITS = 5, GROUP_LANES = 1 << GROUP_BITS, ROTATE_RIGHT = 1 << 10 };

// An inactive lane supplies zero.
static wj_value gather(wj_lifter *l, const wj_operand *source, wj_value lanes) {
    wj_value data = wj_ir_select(l->ir, l->mask, wj_read_raw(l, source), wj_ir_u32(l->ir, 0));
    return wj_op2(l, WJ_OP_GATHER_LANES, data, lanes);
}

static wj_value addressed_lanes(wj_lifter *l) {
    wj_value address =
        wj_op_k(l, WJ_OP_ADD, wj_read_raw(l, &l->in->address), (uint32_t)l->in->offset);
    wj_value lanes = wj_op_k(l, WJ_OP_SHR_U, address, 2);
    if (l->lanes == GROUP_LANES || !l->facts->permutes_within_halves)
        return lanes;
    // Each half of the wave keeps to itself.
    wj_value half = wj_op_k(l, WJ_OP_AND, wj_ir_lane_id(l->ir), GROUP_LANES);
    return wj_op2(l, WJ_OP_OR, half, wj_op_k(l, WJ_OP_AND, lanes, GROUP_LANES - 1));
}

static wj_value pull(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return gather(l, &l->in->data, addressed_lanes(l));
}

static wj_value pull_from_any(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_GATHER_LANES, wj_read_raw(l, &l->in->data), addressed_lanes(l));
}

static wj_value push(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value lanes = addressed_lanes(l);
    return wj_ir_op(l->ir, WJ_OP_SCATTER_LANES, wj_read_raw(l, &l->in->data), lanes, l->mask, 0);
}

static unsigned reversed(unsigned lane) {
    unsigned result = 0;
    for (unsigned bit = 0; bit < GROUP_BITS; bit++)
        result = result << 1 | (lane >> bit & 1);
    return result;
}

// Lanes count from the start of their group of 32.
static unsigned swizzle_source(uint32_t pattern, unsigned lane) {
    unsigned mask = wj_field(pattern, 0, GROUP_BITS);
    unsigned second = wj_field(pattern, GROUP_BITS, GROUP_BITS);
    if (pattern >= FFT_MODE)
        return reversed(lane) >> __builtin_popcount(mask) | (lane & mask);
    if (pattern >= ROTATE_MODE)
        return (lane & mask) | ((pattern & ROTATE_RIGHT ? lane - second : lane + second) & ~mask);
    if (pattern >= QUAD_MODE)
        return (lane & ~3U) | wj_field(pattern, lane % 4 * 2, 2);
    return ((lane & mask) | second) ^ wj_field(pattern, 2 * GROUP_BITS, GROUP_BITS);
}

static wj_value swizzle(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_lane_table sources;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++) {
        unsigned source = swizzle_source((uint32_t)l->in->offset, lane % GROUP_LANES);
        sources.lane[lane] = (uint8_t)((lane & GROUP_LANES) + source % GROUP_LANES);
    }
    return gather(l, &l->in->address, wj_ir_lane_constant(l->ir, &sources));
}

const wj_meaning wj_lds_permute_meanings[] = {
    {WJ_DS_BPERMUTE_B32, pull},
    {WJ_DS_BPERMUTE_FI_B32, pull_from_any},
    {WJ_DS_PERMUTE_B32, push},
    {WJ_DS_SWIZZLE_B32, swizzle},
    {0},
};
