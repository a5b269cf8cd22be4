// The function around a unit's blocks.
#include "compiler/x86/generate.h"

#include "compiler/plan/sharing.h"
#include "compiler/x86/emitter.h"

#include <stdlib.h>

static const wj_gpr saved[] = {RBX, RBP, R12, R13, R14, R15};

// Where numbers go that are known only at the end.
typedef struct {
    uint32_t after_frame_size, after_constants;
} blanks;

static blanks enter(wj_quick *q) {
    wj_bytes *code = &q->code;
    blanks left;
    for (unsigned i = 0; i < WJ_COUNT(saved); i++)
        WJ_PUT(code, (uint8_t)(0x40 + saved[i] / 8), (uint8_t)(0x50 + saved[i] % 8)); // push
    wj_x86(code, MOV | WIDE, RAX, wj_in(RSP));
    wj_x86_k(code, SUB_K | WIDE, wj_in(RSP), 0);
    left.after_frame_size = code->size;
    wj_x86_k(code, AND_K | WIDE, wj_in(RSP), -WJ_STRIP_BYTES);
    WJ_PUT(code, 0x4c, 0x8d, 0x35, 0, 0, 0, 0); // lea r14, [rip + ...]
    left.after_constants = code->size;
    wj_x86(code, STORE | WIDE, RAX, WJ_IN_FRAME(caller_stack));
    wj_x86(code, STORE | WIDE, RSI, WJ_IN_FRAME(place));
    wj_x86(code, STORE | WIDE, RDX, WJ_IN_FRAME(cohort));
    wj_x86(code, MOV | WIDE, LEADER, wj_in(RDI));
    wj_x86(code, MOV | WIDE, WAVE, wj_in(RDI));
    wj_x86(code, XOR, WAVE_INDEX, wj_in(WAVE_INDEX));
    wj_x86(code, MOV, RAX, wj_from(RSI, offsetof(wj_unit_place, first_site)));
    wj_x86(code, IMUL | WIDE, RAX, wj_constant(q, sizeof(wj_region)));
    wj_x86(code, ADD | WIDE, RAX, wj_from(RDX, offsetof(wj_cohort, sites)));
    wj_x86(code, STORE | WIDE, RAX, WJ_IN_FRAME(sites));
    wj_x86_k(code, MOV_K | WIDE, WJ_IN_FRAME(outcome.value), 0);
    wj_x86_k(code, MOV_K | WIDE, WJ_IN_FRAME(outcome.status), WJ_OUTCOME_MISSED);
    return left;
}

static void leave(wj_quick *q) {
    wj_bytes *code = &q->code;
    wj_x86(code, MOV | WIDE, RAX, WJ_IN_FRAME(outcome.value));
    wj_x86(code, MOV | WIDE, RDX, WJ_IN_FRAME(outcome.status));
    wj_x86(code, MOV | WIDE, RSP, WJ_IN_FRAME(caller_stack));
    for (unsigned i = WJ_COUNT(saved); i-- > 0;)
        WJ_PUT(code, (uint8_t)(0x40 + saved[i] / 8), (uint8_t)(0x58 + saved[i] % 8)); // pop
    WJ_PUT(code, 0xc5, 0xf8, 0x77, 0xc3); // vzeroupper; ret
}

static void guard_agreement(wj_quick *q, const wj_registers *scalars) {
    if (!wj_registers_any(scalars, 0, WJ_SCALAR_REGISTERS))
        return;
    wj_quick_loop loop = wj_begin_waves(q, 1);
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++) {
        if (!wj_registers_any(scalars, i, 1))
            continue;
        wj_x86(&q->code, MOV, RAX, wj_from(LEADER, wj_scalar_offset(i)));
        wj_x86(&q->code, CMP, RAX, wj_from(WAVE, wj_scalar_offset(i)));
        wj_jump_if(&q->code, NOT_EQUAL, q->miss);
    }
    wj_end_waves(q, &loop);
}

static void spread_scalars(wj_quick *q, const wj_registers *scalars) {
    if (!wj_registers_any(scalars, 0, WJ_SCALAR_REGISTERS))
        return;
    wj_quick_loop loop = wj_begin_waves(q, 1);
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++) {
        if (!wj_registers_any(scalars, i, 1))
            continue;
        wj_x86(&q->code, MOV, RAX, wj_from(LEADER, wj_scalar_offset(i)));
        wj_x86(&q->code, STORE, RAX, wj_from(WAVE, wj_scalar_offset(i)));
    }
    wj_end_waves(q, &loop);
}

// The demand is raised only when the leader's own count wraps, lest threads slow one another down.
static void spend_budget(wj_quick *q) {
    wj_bytes *code = &q->code;
    wj_label counted = {0};
    wj_x86_k(code, MOV_K, wj_in(RCX), (int64_t)q->unit->instructions * q->unit->waves);
    if (q->unit->scope == WJ_SCOPE_COHORT) {
        wj_x86(code, MOV | WIDE, RDX, WJ_IN_FRAME(cohort));
        wj_x86(code, IMUL, RCX, wj_from(RDX, offsetof(wj_cohort, count)));
    }
    wj_x86(code, SUB_FROM, RCX, WJ_IN_WAVE(LEADER, budget));
    wj_x86(code, ADD, RCX, WJ_IN_WAVE(LEADER, uncounted));
    wj_x86(code, STORE, RCX, WJ_IN_WAVE(LEADER, uncounted));
    wj_x86_k(code, SHR_K, wj_in(RCX), WJ_DEMAND_BITS);
    wj_jump_if(code, EQUAL, &counted);
    wj_x86_k(code, AND_K, WJ_IN_WAVE(LEADER, uncounted), (1 << WJ_DEMAND_BITS) - 1);
    wj_x86(code, MOV | WIDE, RDX, WJ_IN_FRAME(place));
    wj_x86(code, MOV | WIDE, RDX, wj_from(RDX, offsetof(wj_unit_place, demand)));
    WJ_PUT(code, 0xf0); // lock
    wj_x86(code, ADD_TO, RCX, wj_from(RDX, 0));
    wj_bind(code, &counted);
}

static void finish(wj_quick *q, bool has_value) {
    if (has_value)
        wj_x86(&q->code, STORE | WIDE, RAX, WJ_IN_FRAME(outcome.value));
    wj_x86_k(&q->code, MOV_K | WIDE, WJ_IN_FRAME(outcome.status),
             has_value ? WJ_OUTCOME_DONE : WJ_OUTCOME_PARTED);
}

static void jump_if_zero(wj_quick *q, wj_rm dword, wj_label *label) {
    wj_x86_k(&q->code, CMP_K, dword, 0);
    wj_jump_if(&q->code, EQUAL, label);
}

static void stop_unless_all_repeat(wj_quick *q, bool each_decides, wj_label *stop) {
    uint32_t repeat = wj_scalar_offset(WJ_SREG_REPEAT);
    bool can_stall = wj_can_stall(&q->unit->body);
    wj_quick_loop loop = each_decides || can_stall ? wj_begin_waves(q, 0) : (wj_quick_loop){0};
    jump_if_zero(q, wj_from(each_decides ? WAVE : LEADER, repeat), stop);
    if (can_stall) {
        wj_x86_k(&q->code, CMP_BYTE_K, WJ_IN_WAVE(WAVE, stalled), 0);
        wj_jump_if(&q->code, NOT_EQUAL, stop);
    }
    wj_end_waves(q, &loop);
}

// However the loop ends, it writes back what it has kept, unless nothing will read that. RAX keeps
// the exit value from the body to the stop.
static void emit_loop(wj_quick *q, const wj_sharing *scalars) {
    const wj_unit *unit = q->unit;
    wj_bytes *code = &q->code;
    wj_label *end = q->miss, round = {0}, stop = {0}, ended = {0}, has_spread = {0};
    wj_quick_block(q, &unit->enter, NULL);
    wj_x86_k(code, MOV_K, WJ_IN_FRAME(has_run), 0);
    wj_x86_k(code, MOV_K, WJ_IN_FRAME(needs_leave), 1);
    q->miss = &ended;
    wj_bind(code, &round);
    wj_registers may_differ = scalars->shared_reads;
    wj_registers_intersect(&may_differ, &scalars->own_writes);
    guard_agreement(q, &may_differ);
    q->leaders_scalars = scalars->leaders;
    bool has_value = wj_quick_block(q, &unit->body, &unit->live_vectors);
    wj_x86_k(code, MOV_K, WJ_IN_FRAME(has_run), 1);
    spend_budget(q);
    stop_unless_all_repeat(q, wj_registers_any(&scalars->own_writes, WJ_SREG_REPEAT, 1), &stop);
    wj_x86_k(code, CMP_K, WJ_IN_WAVE(LEADER, budget), 0);
    wj_jump_if(code, GREATER, &round);

    wj_bind(code, &stop);
    finish(q, has_value);
    if (has_value && unit->final_exits) {
        wj_encode(code, SHRX, RAX, wj_constant(q, ~(uint64_t)unit->final_exits), RAX);
        wj_x86(code, AND_INTO, RAX, WJ_IN_FRAME(needs_leave));
    }
    wj_bind(code, &ended);
    q->miss = end;
    wj_x86(code, MOV | WIDE, WAVE,
           wj_in(LEADER)); // It may have come from within a loop over waves.
    wj_x86(code, XOR, WAVE_INDEX, wj_in(WAVE_INDEX));
    jump_if_zero(q, WJ_IN_FRAME(has_run), &has_spread);
    spread_scalars(q, &scalars->leaders);
    wj_bind(code, &has_spread);
    jump_if_zero(q, WJ_IN_FRAME(needs_leave), end);
    wj_quick_block(q, &unit->leave, NULL);
}

static void fill(wj_quick *q, uint32_t end, uint32_t number) {
    memcpy(q->code.bytes + end - sizeof number, &number, sizeof number);
}

uint8_t *wj_quick_generate(const wj_unit *unit, size_t *size) {
    wj_label end = {0};
    wj_quick *q = wj_allocate(1, sizeof *q);
    q->unit = unit;
    q->miss = &end;
    q->epoch = 1;
    q->most_frame_bytes = sizeof(wj_frame);
    blanks left = enter(q);
    wj_sharing scalars = wj_sharing_of(&unit->body);
    wj_registers unproved = scalars.shared_reads;
    wj_registers_remove(&unproved, &unit->agreed);
    guard_agreement(q, &unproved);
    if (unit->loops) {
        emit_loop(q, &scalars);
    } else {
        finish(q, wj_quick_block(q, &unit->body, &unit->live_vectors));
        spend_budget(q);
    }
    wj_bind(&q->code, &end);
    leave(q);
    wj_bind(&q->code, &q->fault);
    wj_x86_k(&q->code, MOV_K | WIDE, WJ_IN_FRAME(outcome.status), WJ_OUTCOME_FAULTED);
    wj_jump_if(&q->code, ALWAYS, &end);
    while (q->code.size % WJ_STRIP_BYTES)
        WJ_PUT(&q->code, 0xcc); // int3
    fill(q, left.after_frame_size, q->most_frame_bytes);
    fill(q, left.after_constants, q->code.size - left.after_constants);
    wj_put_bytes(&q->code, q->constants.bytes, q->constants.size);
    uint8_t *code = q->code.bytes;
    *size = q->code.size;
    if (q->overflows) {
        free(code);
        code = NULL;
    }
    free(q->constants.bytes);
    wj_strip_free(&q->strip);
    free(q);
    return code;
}
