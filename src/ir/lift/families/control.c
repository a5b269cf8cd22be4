// Branches, calls, barriers, traps, and instructions that have no effect here.
#include "ir/lift/integers.h"

enum { DEBUG_TRAP = 3, MESSAGE_ID = 0xf, MESSAGE_INTERRUPT = 1, WHEN_ZERO = 1 << 8 };

static wj_value end_with(wj_lifter *l, const wj_value *s, uint32_t kind) {
    wj_end_block(l, kind, WJ_NONE, 0);
    return WJ_NONE;
}

static wj_value next_address(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_ir_pc(l->ir, l->next);
}

// Both kinds of jump give the return address, which only calls have a destination for.
static wj_value jump(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_end_block(l, WJ_EXIT_JUMP, WJ_NONE, l->in->offset);
    return wj_ir_pc(l->ir, l->next);
}

static wj_value jump_to_address(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_end_block(l, WJ_EXIT_INDIRECT, wj_op_k(l, WJ_OP_AND, s[0], ~UINT64_C(3)), 0);
    return wj_ir_pc(l->ir, l->next);
}

// `test` is a register, and perhaps WHEN_ZERO.
static wj_value branch(wj_lifter *l, const wj_value *s, uint32_t test) {
    unsigned reg = test & ~WHEN_ZERO;
    wj_value bits = wj_ir_get_scalar(l->ir, reg, reg == WJ_SREG_SCC ? 1 : l->lanes / 32);
    wj_value taken = test & WHEN_ZERO ? wj_compare_k(l, bits, WJ_EQUAL, 0) : wj_is_nonzero(l, bits);
    wj_end_block(l, WJ_EXIT_BRANCH, taken, l->in->offset);
    return WJ_NONE;
}

// With no debugger attached, ROCm's trap handler returns from a debug trap.
static wj_value trap(wj_lifter *l, const wj_value *s, uint32_t unused) {
    bool returns = (l->in->src[0].value & UINT8_MAX) == DEBUG_TRAP;
    return returns ? WJ_NONE : end_with(l, s, WJ_EXIT_TRAP);
}

static wj_value send_message(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if ((l->in->src[0].value & MESSAGE_ID) != MESSAGE_INTERRUPT)
        return wj_unsupported(l);
    wj_ir_effect(l->ir, WJ_OP_INTERRUPT, wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1), 0);
    return WJ_NONE;
}

const wj_meaning wj_control_meanings[] = {
    {WJ_S_BRANCH, jump},
    {WJ_S_CALL_B64, jump},
    {WJ_S_SETPC_B64, jump_to_address},
    {WJ_S_SWAPPC_B64, jump_to_address},
    {WJ_S_GETPC_B64, next_address},
    {WJ_S_CBRANCH_SCC0, branch, WJ_SREG_SCC | WHEN_ZERO},
    {WJ_S_CBRANCH_SCC1, branch, WJ_SREG_SCC},
    {WJ_S_CBRANCH_VCCZ, branch, WJ_SREG_VCC | WHEN_ZERO},
    {WJ_S_CBRANCH_VCCNZ, branch, WJ_SREG_VCC},
    {WJ_S_CBRANCH_EXECZ, branch, WJ_SREG_EXEC | WHEN_ZERO},
    {WJ_S_CBRANCH_EXECNZ, branch, WJ_SREG_EXEC},
    {WJ_S_ENDPGM, end_with, WJ_EXIT_END},
    {WJ_S_BARRIER, end_with, WJ_EXIT_BARRIER},
    {WJ_S_SLEEP, end_with, WJ_EXIT_SLEEP},
    {WJ_S_TRAP, trap},
    {WJ_S_SENDMSG, send_message},

    // No debugger is attached.
    {WJ_S_CBRANCH_CDBGSYS, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGUSER, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGSYS_OR_USER, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGSYS_AND_USER, wj_lift_nothing},

    {WJ_S_NOP, wj_lift_nothing},
    {WJ_S_WAITCNT, wj_lift_nothing},
    {WJ_S_WAKEUP, wj_lift_nothing},
    {WJ_S_SETPRIO, wj_lift_nothing},
    {WJ_S_ICACHE_INV, wj_lift_nothing},
    {WJ_S_INCPERFLEVEL, wj_lift_nothing},
    {WJ_S_DECPERFLEVEL, wj_lift_nothing},
    {WJ_S_TTRACEDATA, wj_lift_nothing},
    {WJ_V_NOP, wj_lift_nothing},
    {WJ_V_CLREXCP, wj_lift_nothing},
    {0},
};
