// What the table of hazards needs to know of an instruction: its classes, and its registers.
#pragma once

#include "isa/isa.h"

// clang-format off
#define WJ_CLASSES(X)                                                                              \
    X(ANY) X(SALU) X(SMEM) X(SCALAR_UNIT) X(VALU) X(MATRIX) X(VMEM)                                \
    X(ALU)        /* VALU or MATRIX */                                                             \
    X(MEMORY)     /* VMEM or LDS */                                                                \
    X(OTHER_VECTOR) /* VALU or MEMORY */                                                           \
    X(XDL) X(SGEMM) X(DGEMM) X(TWO_PASSES) X(SMALL_DGEMM) /* Kinds of MATRIX. */                   \
    X(DOT) X(TRANSCENDENTAL) X(DPP) X(PARTIAL_WRITE) X(WRITES_SCALAR) X(CMPX) X(DIV_FMAS)          \
    X(TAKES_CARRY) X(FMA_F64) X(SELECTS_LANE) X(READS_LANE) X(USES_LANE) X(PERMLANE)               \
    X(ACC_READ) X(ACC_WRITE) X(FEEDS_MATRIX) /* MATRIX or ACC_WRITE */                             \
    X(WIDE_STORE) X(FLOAT_ATOMIC) X(SETREG) X(USES_HWREG) X(USES_M0) X(DENORM_MODE) X(DEALLOCATES) \
    X(NOP) X(VECTOR_WORK) /* ALU, but for v_nop */                                                 \
    X(WAIT) X(WAITS_FOR_SMEM) X(WAITS_FOR_SOURCES) X(WAITS_FOR_SALU) X(WAITS_FOR_VALU)
// clang-format on

enum {
#define X(name) WJ_CLASS_##name,
    WJ_CLASSES(X)
#undef X
};

#define WJ_IS(name) (UINT64_C(1) << WJ_CLASS_##name)

// What registers are to an instruction. The sources are in the order of wj_instruction's.
enum {
    WJ_AS_A = 1,
    WJ_AS_B = 2,
    WJ_AS_C = 4,
    WJ_AS_DATA = 8,
    WJ_AS_SOURCE = 31,
    WJ_AS_RESULT = 32,
    WJ_AS_KEPT = 64,     // A result of which some lanes stay as they were.
    WJ_AS_IMPLIED = 128, // EXEC and M0, for every instruction.
};

// The files are numbered one after the other.
enum {
    WJ_FIRST_VGPR = 128,
    WJ_FIRST_AGPR = WJ_FIRST_VGPR + WJ_REG_AGPR0,
    WJ_FIRST_HWREG = WJ_FIRST_AGPR + WJ_REG_AGPR0,
    WJ_PAST_HWREGS = WJ_FIRST_HWREG + 64,
};

typedef struct {
    uint16_t first, end;
    uint8_t role;
} wj_register_use;

typedef struct {
    uint64_t classes;
    wj_opcode opcode;
    uint8_t passes;      // Of a matrix instruction.
    uint8_t wait_states; // That it counts as.
    uint8_t use_count;
    wj_register_use uses[2 * (WJ_MAX_DESTINATIONS + WJ_MAX_SOURCES) + 4];
} wj_classified;

wj_classified wj_classify(const wj_instruction *in);
