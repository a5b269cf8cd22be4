// Branches, calls, traps, messages, and instructions that have no effect here.
#include "ir/lift/lifter.h"

enum { DEBUG_TRAP = 3, WHEN_ZERO = 1 << 8 };
enum { MESSAGE_INTERRUPT = 1, MESSAGE_FREE_REGISTERS = 3, MESSAGE_GET_TIME = 131 };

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
    uint64_t message = l->in->src[0].value & (l->facts->wide_messages ? 0xff : 0xf);
    if (message == MESSAGE_FREE_REGISTERS && l->facts->wide_messages)
        return WJ_NONE;
    if (message != MESSAGE_INTERRUPT)
        return wj_unsupported(l);
    wj_ir_effect(l->ir, WJ_OP_INTERRUPT, wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1), 0);
    return WJ_NONE;
}

static wj_value send_and_halt(wj_lifter *l, const wj_value *s, uint32_t unused) {
    send_message(l, s, unused);
    return l->ended ? WJ_NONE : end_with(l, s, WJ_EXIT_HALT);
}

// A running wave is neither halted nor killed, so clearing either bit does nothing.
static wj_value end_if_set(wj_lifter *l, const wj_value *s, uint32_t kind) {
    return l->in->src[0].value & 1 ? end_with(l, s, kind) : WJ_NONE;
}

// The other questions are for trap handlers.
static wj_value ask(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (l->in->src[0].value != MESSAGE_GET_TIME)
        return wj_unsupported(l);
    wj_value time = wj_ir_effect(l->ir, WJ_OP_CLOCK, WJ_NONE, WJ_CLOCK_WALL);
    return wj_ir_part(l->ir, time, 0, l->in->dst[0].dwords);
}

// A wave can always reach every register.
static wj_value allocate_registers(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_write_scc(l, wj_ir_bool(l->ir, true));
    return WJ_NONE;
}

// This pair runs a loop's body for the low half of a wave64, then for the high one. The destination
// holds the half of EXEC that is switched off.
static wj_value begin_halves(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value exec = wj_ir_get_scalar(l->ir, WJ_SREG_EXEC, 2), zero = wj_ir_u32(l->ir, 0);
    wj_value high = wj_dword(l, exec, 1), has_low = wj_is_nonzero(l, wj_dword(l, exec, 0));
    wj_value none = wj_compare_k(l, exec, WJ_EQUAL, 0), old = wj_read_raw(l, &l->in->dst[0]);
    wj_write_scalar(l, WJ_SREG_EXEC + 1, wj_ir_select(l->ir, has_low, zero, high));
    wj_end_block(l, WJ_EXIT_BRANCH, none, l->in->offset);
    return wj_ir_select(l->ir, none, old, wj_ir_select(l->ir, has_low, high, zero));
}

static wj_value end_half(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value low = wj_ir_get_scalar(l->ir, WJ_SREG_EXEC, 1), saved = wj_read_raw(l, &l->in->dst[0]);
    wj_value high = wj_ir_get_scalar(l->ir, WJ_SREG_EXEC + 1, 1), in_high = wj_is_nonzero(l, high);
    wj_value again = wj_op2(l, WJ_OP_AND, wj_ir_not(l->ir, in_high), wj_is_nonzero(l, saved));
    wj_value new_low =
        wj_ir_select(l->ir, again, wj_like(l, low, 0), wj_ir_select(l->ir, in_high, saved, low));
    wj_write_scalar(l, WJ_SREG_EXEC,
                    wj_op2(l, WJ_OP_PACK, new_low, wj_ir_select(l->ir, again, saved, high)));
    wj_end_block(l, WJ_EXIT_BRANCH, again, l->in->offset);
    return wj_ir_select(l->ir, again, low, saved);
}

const wj_meaning wj_control_meanings[] = {
    {WJ_S_BRANCH, jump},
    {WJ_S_CALL_B64, jump},
    {WJ_S_SETPC_B64, jump_to_address},
    {WJ_S_RFE_B64, jump_to_address},
    {WJ_S_RFE_RESTORE_B64, jump_to_address},
    {WJ_S_SWAPPC_B64, jump_to_address},
    {WJ_S_GETPC_B64, next_address},
    {WJ_S_CBRANCH_SCC0, branch, WJ_SREG_SCC | WHEN_ZERO},
    {WJ_S_CBRANCH_SCC1, branch, WJ_SREG_SCC},
    {WJ_S_CBRANCH_VCCZ, branch, WJ_SREG_VCC | WHEN_ZERO},
    {WJ_S_CBRANCH_VCCNZ, branch, WJ_SREG_VCC},
    {WJ_S_CBRANCH_EXECZ, branch, WJ_SREG_EXEC | WHEN_ZERO},
    {WJ_S_CBRANCH_EXECNZ, branch, WJ_SREG_EXEC},
    {WJ_S_ENDPGM, end_with, WJ_EXIT_END},
    {WJ_S_ENDPGM_SAVED, end_with, WJ_EXIT_END},
    {WJ_S_SETKILL, end_if_set, WJ_EXIT_END},
    {WJ_S_SETHALT, end_if_set, WJ_EXIT_HALT},
    {WJ_V_ILLEGAL, end_with, WJ_EXIT_ILLEGAL},
    {WJ_S_CODE_END, end_with, WJ_EXIT_ILLEGAL},
    {WJ_S_SLEEP_VAR, end_with, WJ_EXIT_SLEEP},
    {WJ_S_SLEEP, end_with, WJ_EXIT_SLEEP},
    {WJ_S_TRAP, trap},
    {WJ_S_SENDMSG, send_message},
    {WJ_S_SENDMSGHALT, send_and_halt},
    {WJ_S_SENDMSG_RTN_B32, ask},
    {WJ_S_SENDMSG_RTN_B64, ask},
    {WJ_S_ALLOC_VGPR, allocate_registers},
    {WJ_S_SUBVECTOR_LOOP_BEGIN, begin_halves},
    {WJ_S_SUBVECTOR_LOOP_END, end_half},

    // No debugger is attached.
    {WJ_S_CBRANCH_CDBGSYS, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGUSER, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGSYS_OR_USER, wj_lift_nothing},
    {WJ_S_CBRANCH_CDBGSYS_AND_USER, wj_lift_nothing},

    {WJ_S_NOP, wj_lift_nothing},
    {WJ_S_WAITCNT_EXPCNT, wj_lift_nothing},
    {WJ_S_WAITCNT_DEPCTR, wj_lift_nothing},
    {WJ_S_WAIT_EVENT, wj_lift_nothing},
    {WJ_S_WAIT_SAMPLECNT, wj_lift_nothing},
    {WJ_S_WAIT_BVHCNT, wj_lift_nothing},
    {WJ_S_WAIT_EXPCNT, wj_lift_nothing},
    {WJ_S_DELAY_ALU, wj_lift_nothing},
    {WJ_S_CLAUSE, wj_lift_nothing},
    {WJ_S_INST_PREFETCH, wj_lift_nothing},
    {WJ_S_VERSION, wj_lift_nothing},
    {WJ_S_TTRACEDATA_IMM, wj_lift_nothing},
    {WJ_V_PIPEFLUSH, wj_lift_nothing},
    {WJ_S_WAKEUP, wj_lift_nothing},
    {WJ_S_SETPRIO, wj_lift_nothing},
    {WJ_S_ICACHE_INV, wj_lift_nothing},
    {WJ_S_INCPERFLEVEL, wj_lift_nothing},
    {WJ_S_DECPERFLEVEL, wj_lift_nothing},
    {WJ_S_TTRACEDATA, wj_lift_nothing},
    {WJ_V_NOP, wj_lift_nothing},
    {WJ_V_CLREXCP, wj_lift_nothing},
    {WJ_V_MFMA_LD_SCALE_B32, wj_lift_nothing}, // The decoder joins it to an MFMA that takes scales.
    {0},
};
