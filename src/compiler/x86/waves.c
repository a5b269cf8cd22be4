// Loops over the waves of a cohort, and over the strips of a wave.
#include "compiler/x86/emitter.h"

void wj_find_wave(wj_quick *q, wj_gpr to, wj_gpr index) {
    wj_x86(&q->code, MOV | WIDE, to, WJ_IN_FRAME(cohort));
    wj_x86(&q->code, MOV | WIDE, to, wj_from(to, offsetof(wj_cohort, waves)));
    wj_x86(&q->code, MOV | WIDE, to, wj_indexed(wj_from(to, 0), index, sizeof(wj_wave *)));
}

wj_quick_loop wj_begin_waves(wj_quick *q, unsigned first) {
    wj_quick_loop loop = {.is_open = q->unit->scope != WJ_SCOPE_WAVE};
    if (!loop.is_open)
        return loop;
    q->epoch++;
    wj_x86_k(&q->code, MOV_K, wj_in(WAVE_INDEX), first);
    wj_bind(&q->code, &loop.top);
    wj_find_wave(q, WAVE, WAVE_INDEX);
    return loop;
}

void wj_end_waves(wj_quick *q, wj_quick_loop *loop) {
    if (!loop->is_open)
        return;
    q->epoch++;
    wj_bind(&q->code, &loop->next);
    wj_x86_k(&q->code, ADD_K, wj_in(WAVE_INDEX), 1);
    if (q->unit->scope == WJ_SCOPE_COHORT || loop->has_twins) {
        int32_t end = loop->has_twins ? offsetof(wj_cohort, distinct) : offsetof(wj_cohort, count);
        wj_x86(&q->code, MOV | WIDE, R10, WJ_IN_FRAME(cohort));
        wj_x86(&q->code, CMP, WAVE_INDEX, wj_from(R10, end));
    } else {
        wj_x86_k(&q->code, CMP_K, wj_in(WAVE_INDEX), q->unit->waves);
    }
    wj_jump_if(&q->code, BELOW, &loop->top);
    wj_x86(&q->code, XOR, WAVE_INDEX, wj_in(WAVE_INDEX));
    wj_x86(&q->code, MOV | WIDE, WAVE, wj_in(LEADER));
}

void wj_run_strips(wj_quick *q, const wj_rm *mask) {
    wj_label top = {0}, next = {0}, after = {0};
    if (mask) {
        wj_x86_k(&q->code, CMP_K | (q->block->lanes == 64 ? WIDE : 0), *mask, 0);
        wj_jump_if(&q->code, EQUAL, &after);
    }
    wj_x86(&q->code, XOR, STRIP_INDEX, wj_in(STRIP_INDEX));
    wj_x86(&q->code, MOV | WIDE, STRIP, wj_in(WAVE));
    wj_bind(&q->code, &top);
    if (mask) {
        wj_x86_k(&q->code, CMP_BYTE_K, wj_indexed(*mask, STRIP_INDEX, 1), 0);
        wj_jump_if(&q->code, EQUAL, &next);
    }
    uint32_t spills = (uint32_t)wj_round_up(q->frame_bytes, WJ_STRIP_BYTES);
    spills = wj_strip_finish(&q->strip, &q->code, spills);
    q->most_frame_bytes = WJ_MAX(q->most_frame_bytes, spills);
    q->addressed_form = q->addressed_base = WJ_NONE;
    wj_bind(&q->code, &next);
    wj_x86_k(&q->code, ADD_K | WIDE, wj_in(STRIP), WJ_STRIP_BYTES);
    wj_x86_k(&q->code, ADD_K, wj_in(STRIP_INDEX), 1);
    wj_x86_k(&q->code, CMP_K, wj_in(STRIP_INDEX), q->block->lanes / WJ_STRIP_LANES);
    wj_jump_if(&q->code, BELOW, &top);
    wj_bind(&q->code, &after);
}
