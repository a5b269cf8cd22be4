// The nodes of a prologue, apart from calls.
#include "compiler/x86/emitter.h"
#include "ir/evaluate.h"

static const uint32_t opcodes[WJ_OP_COUNT] = {
    [WJ_OP_ADD] = ADD,
    [WJ_OP_SUB] = SUB,
    [WJ_OP_MUL] = IMUL,
    [WJ_OP_AND] = AND,
    [WJ_OP_OR] = OR,
    [WJ_OP_XOR] = XOR,
    [WJ_OP_SHL] = SHLX,
    [WJ_OP_SHR_U] = SHRX,
    [WJ_OP_SHR_S] = SARX,
    [WJ_OP_MIN_U] = CMOV + ABOVE,
    [WJ_OP_MIN_S] = CMOV + GREATER,
    [WJ_OP_MAX_U] = CMOV + BELOW,
    [WJ_OP_MAX_S] = CMOV + LESS,
};

static void compare(wj_bytes *code, uint64_t relations) {
    static const wj_cc conditions[][2] = {
        [WJ_LESS] = {BELOW, LESS},
        [WJ_EQUAL] = {EQUAL, EQUAL},
        [WJ_GREATER] = {ABOVE, GREATER},
        [WJ_LESS | WJ_EQUAL] = {NOT_ABOVE, NOT_GREATER},
        [WJ_GREATER | WJ_EQUAL] = {NOT_BELOW, NOT_LESS},
        [WJ_LESS | WJ_GREATER] = {NOT_EQUAL, NOT_EQUAL},
    };
    wj_x86(code, SET + conditions[relations % WJ_SIGNED][relations / WJ_SIGNED], 0, wj_in(RAX));
    wj_x86(code, MOVZX_BYTE, RAX, wj_in(RAX));
    wj_x86(code, NEG | WIDE, 0, wj_in(RAX));
}

// A true condition is -1.
static void with_carry(wj_bytes *code, wj_op op, const wj_rm *s) {
    bool adds = op == WJ_OP_ADD_CARRY || op == WJ_OP_CARRY_OUT;
    wj_x86(code, MOV, RCX, s[1]);
    wj_x86(code, (adds ? ADD : SUB) | WIDE, RAX, wj_in(RCX));
    wj_x86(code, (adds ? SUB : ADD) | WIDE, RAX, s[2]);
    if (op == WJ_OP_CARRY_OUT)
        wj_x86_k(code, SHL_K | WIDE, wj_in(RAX), 31);
    if (op == WJ_OP_CARRY_OUT || op == WJ_OP_BORROW_OUT)
        wj_x86_k(code, SAR_K | WIDE, wj_in(RAX), 63);
}

static void multiply_wide(wj_bytes *code, wj_op op, const wj_rm *s) {
    wj_x86(code, op == WJ_OP_MUL_HIGH_S ? MOVSXD : MOV, RAX, s[0]);
    wj_x86(code, op == WJ_OP_MUL_HIGH_S ? MOVSXD : MOV, RCX, s[1]);
    wj_x86(code, IMUL | WIDE, RAX, wj_in(RCX));
    if (op != WJ_OP_MUL_WIDE_U)
        wj_x86_k(code, SHR_K | WIDE, wj_in(RAX), 32);
}

static uint64_t evaluate(const wj_node *node, uint32_t a, uint32_t b, uint32_t c) {
    return wj_evaluate(node->op, false, a, b, c, node->imm);
}

static void call_to_evaluate(wj_quick *q, const wj_node *node, const wj_rm *s) {
    static const wj_gpr registers[] = {RSI, RDX, RCX};
    wj_x86(&q->code, LEA, RDI, wj_constant_bytes(q, node, sizeof *node));
    for (unsigned i = 0; i < 3; i++)
        wj_x86(&q->code, MOV, registers[i], s[i]);
    wj_call_pointer(q, wj_constant(q, (uintptr_t)evaluate));
}

static void arithmetic(wj_quick *q, const wj_node *node) {
    wj_bytes *code = &q->code;
    wj_op op = node->op;
    wj_rm s[3];
    for (unsigned i = 0; i < 3; i++)
        s[i] = node->arg[i] ? wj_home_of(q, node->arg[i]) : s[0];
    unsigned first = op == WJ_OP_SELECT;
    uint32_t size = wj_quick_node(q, node->arg[first])->dwords == 1 ? 0 : WIDE;
    wj_x86(code, MOV | size, RAX, s[first]);
    if (wj_op_shifts(op)) {
        wj_x86(code, MOV, RCX, s[1]);
        wj_encode(code, opcodes[op] | size, RAX, wj_in(RAX), RCX);
    } else if (op == WJ_OP_COMPARE) {
        wj_x86(code, CMP | size, RAX, s[1]);
        compare(code, node->imm);
    } else if (op == WJ_OP_SELECT) {
        wj_x86_k(code, CMP_BYTE_K, s[0], 0);
        wj_x86(code, (CMOV + EQUAL) | size, RAX, s[2]);
    } else if (op >= WJ_OP_MUL_HIGH_U && op <= WJ_OP_MUL_WIDE_U) {
        multiply_wide(code, op, s);
    } else if (op >= WJ_OP_ADD_CARRY && op <= WJ_OP_BORROW_OUT) {
        with_carry(code, op, s);
    } else if (opcodes[op]) {
        if (op >= WJ_OP_MIN_U)
            wj_x86(code, CMP, RAX, s[1]);
        wj_x86(code, opcodes[op] | size, RAX, s[1]);
    } else {
        call_to_evaluate(q, node, s);
    }
}

static void read_lane(wj_quick *q, const wj_node *node) {
    uint32_t row = wj_row_of(q->plan, (wj_piece){node->arg[0], 0});
    if (node->op == WJ_OP_READ_LANE) {
        wj_x86(&q->code, MOV, RAX, wj_home_of(q, node->arg[1]));
        wj_x86_k(&q->code, AND_K, wj_in(RAX), q->block->lanes - 1);
        wj_x86(&q->code, MOV, RAX, wj_indexed(wj_from(WAVE, row), RAX, 4));
        return;
    }
    unsigned wave = (unsigned)node->imm / q->block->lanes;
    if (wave) {
        wj_x86_k(&q->code, MOV_K, wj_in(RCX), wave);
        wj_find_wave(q, RAX, RCX);
    }
    wj_x86(&q->code, MOV, RAX, wj_from(wave ? RAX : WAVE, row + 4 * (node->imm % q->block->lanes)));
}

static void compute(wj_quick *q, const wj_node *node) {
    switch (node->op) {
    case WJ_OP_PC:
        wj_x86(&q->code, MOV | WIDE, RAX, WJ_IN_FRAME(place));
        wj_x86(&q->code, MOV | WIDE, RAX, wj_from(RAX, offsetof(wj_unit_place, pc)));
        wj_x86(&q->code, ADD | WIDE, RAX, wj_constant(q, node->imm));
        break;
    case WJ_OP_BALLOT:
        wj_x86(&q->code, MOV | (node->dwords == 2 ? WIDE : 0), RAX, wj_home_of(q, node->arg[0]));
        break;
    case WJ_OP_READ_LANE:
    case WJ_OP_READ_ITEM: read_lane(q, node); break;
    case WJ_OP_IS_LINEAR:
    case WJ_OP_IS_TABLE: wj_quick_row_test(q, node); break;
    case WJ_OP_TRANSLATE: wj_quick_translate(q, node); break;
    default: arithmetic(q, node);
    }
}

// A register that the block leaves alone is its own home.
static void read_scalars(wj_quick *q, wj_value value) {
    const wj_node *node = wj_quick_node(q, value);
    wj_rm registers = wj_from(node->shared ? LEADER : WAVE, wj_scalar_offset((unsigned)node->imm));
    if (wj_registers_any(&q->plan->scalar_writes, (unsigned)node->imm, node->dwords))
        wj_copy_to_home(q, value, registers);
    else
        wj_quick_slot_of(q, (wj_piece){value, 0})->home = registers;
}

void wj_quick_uniform(wj_quick *q, wj_value value) {
    const wj_node *node = wj_quick_node(q, value);
    switch (node->op) {
    case WJ_OP_PACK: break;
    case WJ_OP_GET_SCALAR: read_scalars(q, value); break;
    case WJ_OP_SET_SCALAR:
        wj_copy_to_wave(q, node->arg[0], wj_scalar_offset((unsigned)node->imm));
        break;
    case WJ_OP_LOAD:
        wj_x86(&q->code, MOV | WIDE, RAX, wj_home_of(q, node->arg[WJ_ARG_BASE]));
        wj_copy_to_home(q, value, wj_from(RAX, node->access.offset));
        break;
    case WJ_OP_FENCE: WJ_PUT(&q->code, 0xf0, 0x83, 0x0c, 0x24, 0); break; // lock or [rsp], 0
    case WJ_OP_GUARD:
        wj_x86_k(&q->code, CMP_BYTE_K, wj_home_of(q, node->arg[0]), 0);
        wj_jump_if(&q->code, EQUAL, q->miss);
        break;
    default:
        compute(q, node);
        wj_x86(&q->code, STORE | (node->dwords == 1 ? 0 : WIDE), RAX, wj_give_home(q, value));
    }
}
