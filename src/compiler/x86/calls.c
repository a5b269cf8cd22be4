// Hands a node to the interpreter's handler for it.
#include "compiler/x86/emitter.h"

void wj_call_pointer(wj_quick *q, wj_rm pointer) {
    WJ_PUT(&q->code, 0xc5, 0xf8, 0x77); // vzeroupper
    wj_x86(&q->code, CALL, 0, pointer);
}

static void make_move(wj_quick *q, wj_move move) {
    if (move.kind == WJ_MOVE_MASK) {
        wj_x86(&q->code, MOV | (q->block->lanes == 64 ? WIDE : 0), RAX, wj_home_of(q, move.value));
        wj_x86(&q->code, STORE | WIDE, RAX, wj_from(WAVE, move.offset));
    } else if (move.kind == WJ_MOVE_SCALARS) {
        wj_copy_to_wave(q, move.value, move.offset);
    }
    for (unsigned i = 0; move.kind == WJ_MOVE_TO_ROWS && i < wj_quick_node(q, move.value)->dwords;
         i++) {
        wj_x86(&q->code, VPBROADCASTD, 0, wj_home_of_piece(q, (wj_piece){move.value, i}, false));
        for (unsigned bytes = 0; bytes < 4 * q->block->lanes; bytes += WJ_STRIP_BYTES)
            wj_x86(&q->code, VSTORE, 0, wj_from(WAVE, move.offset + i * WJ_ROW_BYTES + bytes));
    }
}

void wj_quick_call(wj_quick *q, wj_value value) {
    const wj_node *node = wj_quick_node(q, value);
    wj_bytes *code = &q->code;
    wj_call call = wj_plan_call(q->plan, value);
    wj_rm result = wj_from(WAVE, WJ_CALL_RESULT);
    wj_label after = {0};
    wj_value range = q->plan->nodes[value].range;
    for (unsigned i = 0; i < call.move_count; i++)
        make_move(q, call.moves[i]);
    if (node->op == WJ_OP_PROBE) {
        wj_x86_k(code, MOV_K, result, 0);
        wj_x86_k(code, CMP_K, wj_home_of(q, node->arg[0]), 0);
        wj_jump_if(code, EQUAL, &after);
    }
    if (range) {
        wj_x86_k(code, CMP_K | (q->block->lanes == 64 ? WIDE : 0), wj_home_of(q, range), 0);
        wj_jump_if(code, EQUAL, &after);
    }
    wj_x86(code, MOV | WIDE, RDI, wj_in(WAVE));
    wj_x86(code, LEA, RSI, wj_constant_bytes(q, &call.step, sizeof call.step));
    wj_x86(code, MOV | WIDE, RAX, WJ_IN_WAVE(WAVE, handlers));
    wj_call_pointer(q, wj_from(RAX, call.step.id * sizeof(wj_handler)));
    if (wj_op_accesses(node->op)) {
        wj_x86_k(code, CMP_K | WIDE, wj_in(RAX), 0);
        wj_jump_if(code, EQUAL, &q->fault);
    }
    wj_bind(code, &after);
    if (node->uniform && node->dwords) {
        wj_copy_to_home(q, value, result);
    } else if (node->uniform) {
        wj_x86(code, XOR, RAX, wj_in(RAX));
        wj_x86(code, CMP | WIDE, RAX, result);
        wj_x86(code, SBB | WIDE, RAX, wj_in(RAX));
        wj_x86(code, STORE | WIDE, RAX, wj_give_home(q, value));
    }
}
