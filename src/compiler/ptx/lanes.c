#include "compiler/ptx/lanes.h"

enum { THREAD_BITS = 5 };

static bool is_affine(const uint8_t values[WJ_WARP]) {
    for (unsigned thread = 1; thread < WJ_WARP; thread++)
        if (values[thread] + values[0] != values[thread & (thread - 1)] + values[thread & -thread])
            return false;
    return true;
}

// A run of bits whose steps double is one field of the thread's number.
static wj_ptx sum_steps(wj_ptx_text *t, const uint8_t values[WJ_WARP]) {
    wj_ptx sum = "0";
    for (unsigned bit = 0, count; bit < THREAD_BITS; bit += count) {
        int step = values[1 << bit] - values[0];
        for (count = 1; bit + count < THREAD_BITS &&
                        values[1 << (bit + count)] - values[0] == step * (1 << count);)
            count++;
        wj_ptx field = "%lane";
        if (step && count < THREAD_BITS)
            field = WJ_B32(t, "bfe.u32", field, wj_ptx_k(t, bit), wj_ptx_k(t, count));
        if (step)
            sum = WJ_B32(t, "mad.lo.u32", field, wj_ptx_k(t, (uint32_t)step), sum);
    }
    return WJ_B32(t, "add.u32", sum, wj_ptx_k(t, values[0]));
}

static uint32_t plane_of(const uint8_t values[WJ_WARP], unsigned bit) {
    uint32_t plane = 0;
    for (unsigned thread = 0; thread < WJ_WARP; thread++)
        plane |= (uint32_t)(values[thread] >> bit & 1) << thread;
    return plane;
}

static wj_ptx is_among(wj_ptx_text *t, uint32_t threads) {
    return WJ_TEST(t, "setp.ne.u32", WJ_B32(t, "and.b32", "%own", wj_ptx_k(t, threads)), "0");
}

wj_ptx wj_ptx_table(wj_ptx_text *t, const uint8_t values[WJ_WARP]) {
    if (is_affine(values))
        return sum_steps(t, values);
    wj_ptx sum = "0";
    for (unsigned bit = 0; bit < 8; bit++)
        if (plane_of(values, bit))
            sum = WJ_B32(t, "or.b32", sum,
                         WJ_B32(t, "selp.u32", wj_ptx_k(t, 1U << bit), "0",
                                is_among(t, plane_of(values, bit))));
    return sum;
}

wj_ptx wj_ptx_gather(wj_ptx_emitter *e, const wj_ptx_slot *value, const uint8_t lanes[WJ_WARP]) {
    uint8_t threads[WJ_WARP];
    bool stays = true;
    for (unsigned thread = 0; thread < WJ_WARP; thread++) {
        threads[thread] = lanes[thread] % WJ_WARP;
        stays &= threads[thread] == thread;
    }
    uint32_t high = e->halves == 2 ? plane_of(lanes, THREAD_BITS) : 0;
    wj_ptx from[2] = {NULL};
    for (unsigned half = 0; half < 2; half++)
        if (half ? high : ~high)
            from[half] = stays
                             ? value->half[half]
                             : wj_ptx_shuffle(e->t, value->half[half], wj_ptx_table(e->t, threads));
    if (!from[0] || !from[1])
        return from[high != 0];
    return WJ_B32(e->t, "selp.b32", from[1], from[0], is_among(e->t, high));
}

static wj_ptx is_in_high_half(wj_ptx_text *t, wj_ptx lane) {
    return WJ_TEST(t, "setp.ne.u32", WJ_B32(t, "and.b32", lane, "32"), "0");
}

static wj_ptx gather_any(wj_ptx_emitter *e, const wj_ptx_slot *value, wj_ptx lane,
                         bool is_uniform) {
    wj_ptx_text *t = e->t;
    if (e->halves == 1 || value->half[0] == value->half[1])
        return wj_ptx_shuffle(t, value->half[0], lane);
    wj_ptx high = is_in_high_half(t, lane);
    if (is_uniform)
        return wj_ptx_shuffle(t, WJ_B32(t, "selp.b32", value->half[1], value->half[0], high), lane);
    return WJ_B32(t, "selp.b32", wj_ptx_shuffle(t, value->half[1], lane),
                  wj_ptx_shuffle(t, value->half[0], lane), high);
}

// The lanes send in turn, so that the highest wins.
static void scatter(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result) {
    wj_ptx_text *t = e->t;
    for (unsigned half = 0; half < e->halves; half++)
        result->half[half] = wj_ptx_copy(t, WJ_PTX_B32, "0");
    for (unsigned from = 0; from < e->halves; from++) {
        wj_ptx lane = WJ_B32(t, "and.b32", wj_ptx_whole(e, node->arg[1], from),
                             wj_ptx_k(t, e->request->lanes - 1));
        lane = WJ_B32(t, "selp.u32", lane, "255", wj_ptx_whole(e, node->arg[2], from));
        wj_ptx sender = wj_ptx_copy(t, WJ_PTX_B32, "0"), again = wj_ptx_label(t);
        wj_ptx_place(t, again);
        wj_ptx sent = wj_ptx_shuffle(t, wj_ptx_whole(e, node->arg[0], from), sender);
        wj_ptx distance = WJ_B32(t, "sub.u32", wj_ptx_shuffle(t, lane, sender), "%lane");
        for (unsigned half = 0; half < e->halves; half++)
            wj_ptx_line(t, "@%s mov.b32 %s, %s",
                        WJ_TEST(t, "setp.eq.u32", distance, wj_ptx_k(t, WJ_WARP * half)),
                        result->half[half], sent);
        wj_ptx_line(t, "add.u32 %s, %s, 1", sender, sender);
        wj_ptx_line(t, "@%s bra.uni %s", WJ_TEST(t, "setp.lt.u32", sender, "32"), again);
    }
}

void wj_ptx_move_lanes(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result) {
    const wj_ptx_slot *value = wj_ptx_slots(e, node->arg[0]);
    const wj_node *lanes = wj_ptx_node(e, node->arg[1]);
    if (node->op == WJ_OP_SCATTER_LANES) {
        scatter(e, node, result);
        return;
    }
    for (unsigned half = 0; half < e->halves; half++)
        result->half[half] =
            lanes->op == WJ_OP_LANE_CONSTANT
                ? wj_ptx_gather(e, value, e->block->ir.tables[lanes->imm].lane + WJ_WARP * half)
                : gather_any(e, value, wj_ptx_whole(e, node->arg[1], half), lanes->uniform);
}
