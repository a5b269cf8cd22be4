// The guards that look at more than scalars.
#include "compiler/x86/emitter.h"

// Both take the address of the window in RAX. They leave its offset there, the size of the memory
// in RCX, and its host address in RDX.
static void find_in_site(wj_quick *q, wj_window window) {
    wj_bytes *code = &q->code;
    unsigned index = q->site_count++;
    wj_rm site = wj_from(RSI, index * sizeof(wj_region));
    wj_label found = {0};
    wj_x86(code, MOV | WIDE, RSI, WJ_IN_FRAME(sites));
    wj_x86(code, MOV | WIDE, RDX, wj_in(RAX));
    wj_x86(code, SUB | WIDE, RAX, wj_past(site, offsetof(wj_region, base)));
    wj_x86(code, MOV | WIDE, RCX, wj_past(site, offsetof(wj_region, size)));
    wj_x86(code, CMP | WIDE, RAX, wj_in(RCX));
    wj_jump_if(code, BELOW, &found);
    wj_x86(code, STORE | WIDE, RDX, WJ_IN_FRAME(outcome.value));
    wj_x86_k(code, MOV_K | WIDE, WJ_IN_FRAME(outcome.status), WJ_OUTCOME_LOST + index);
    wj_jump_if(code, ALWAYS, q->miss);
    wj_bind(code, &found);
    if (window.write) {
        wj_x86_k(code, CMP_BYTE_K, wj_past(site, offsetof(wj_region, writable)), 0);
        wj_jump_if(code, EQUAL, q->miss);
    }
    wj_x86(code, MOV | WIDE, RDX, wj_past(site, offsetof(wj_region, host)));
}

static void find_in_wave(wj_quick *q, wj_window window) {
    wj_bytes *code = &q->code;
    bool lds = window.space == WJ_SPACE_LDS;
    wj_x86(code, MOV, RCX, lds ? WJ_IN_WAVE(WAVE, lds_bytes) : WJ_IN_WAVE(WAVE, private_bytes));
    wj_x86(code, MOV | WIDE, RDX, lds ? WJ_IN_WAVE(WAVE, lds) : WJ_IN_WAVE(WAVE, scratch));
    if (!lds) {
        wj_x86_k(code, SHL_K | WIDE, wj_in(RCX), __builtin_ctz(q->block->lanes));
    } else if (!window.write) {
        wj_x86_k(code, ADD_K | WIDE, wj_in(RAX), WJ_LDS_MARGIN);
        wj_x86_k(code, ADD_K | WIDE, wj_in(RCX), 2 * WJ_LDS_MARGIN);
        wj_x86_k(code, SUB_K | WIDE, wj_in(RDX), WJ_LDS_MARGIN);
    }
    wj_x86(code, CMP | WIDE, RAX, wj_in(RCX));
    wj_jump_if(code, NOT_BELOW, q->miss);
}

void wj_quick_translate(wj_quick *q, const wj_node *node) {
    wj_bytes *code = &q->code;
    wj_window window = node->window;
    wj_rm span = wj_home_of(q, node->arg[1]);
    wj_x86(code, MOV | WIDE, RAX, wj_home_of(q, node->arg[0]));
    wj_x86_k(code, ADD_K | WIDE, wj_in(RAX), window.first);
    (window.space == WJ_SPACE_GLOBAL ? find_in_site : find_in_wave)(q, window);
    wj_x86(code, LEA, RSI, wj_from(RAX, window.bytes));
    wj_x86(code, ADD | WIDE, RSI, span);
    wj_x86(code, CMP | WIDE, RSI, wj_in(RCX));
    wj_jump_if(code, ABOVE, q->miss);
    wj_x86(code, LEA, RAX, wj_indexed(wj_from(RAX, -window.first), RDX, 1));
}

void wj_quick_row_test(wj_quick *q, const wj_node *node) {
    wj_rm wrong = wj_frame_room(q, sizeof(uint64_t));
    wj_x86_k(&q->code, MOV_K, wrong, 0);
    wj_quick_loop loop = node->shared ? wj_begin_waves(q, 0) : (wj_quick_loop){0};
    bool has_form = node->op == WJ_OP_IS_LINEAR;
    wj_rm mask = has_form ? wj_home_of(q, node->arg[2]) : wj_constant(q, UINT64_MAX);
    wj_rm row = wj_from(STRIP, wj_row_of(q->plan, (wj_piece){node->arg[0], 0}));
    wj_vector expected = has_form ? wj_form_lanes(q, node->arg[1])
                                  : wj_v_shift(q, VPSLLD, wj_table_lanes(q, node->imm),
                                               (unsigned)wj_quick_node(q, node->arg[1])->imm);
    wj_v(q, VMOVMSKPS, 0, wj_v(q, VPCMPEQD, expected, wj_strip_home(&q->strip, VLOAD, row)));
    wj_bytes *code = &q->strip.scalar_code;
    wj_x86(code, MOVZX_BYTE, RAX, wj_indexed(mask, STRIP_INDEX, 1));
    wj_x86(code, NOT, 0, wj_in(RCX));
    wj_x86(code, AND, RAX, wj_in(RCX));
    wj_x86(code, OR_INTO, RAX, wrong);
    wj_run_strips(q, NULL);
    wj_end_waves(q, &loop);
    wj_x86_k(&q->code, CMP_K, wrong, 1);
    wj_x86(&q->code, SBB | WIDE, RAX, wj_in(RAX));
}
