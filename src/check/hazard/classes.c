#include "check/hazard/classes.h"

#include "util/pattern.h"
#include "util/util.h"

#include <pthread.h>
#include <string.h>

// By the oldest mnemonic.
static const struct {
    const char *patterns;
    uint64_t classes;
} named[] = {
    {"^v_dot\n", WJ_IS(DOT)},
    {"^v_exp_\n^v_log_\n^v_rcp_\n^v_rsq_\n^v_sqrt_\n^v_sin_\n^v_cos_\n", WJ_IS(TRANSCENDENTAL)},
    {"^v_cmpx_\n", WJ_IS(CMPX)},
    {"^v_div_fmas_\n", WJ_IS(DIV_FMAS)},
    {"^v_addc_\n^v_subb_\n^v_subbrev_\n^v_cndmask_\n", WJ_IS(TAKES_CARRY)},
    {"^v_fma_f64\n^v_fmac_f64\n", WJ_IS(FMA_F64)},
    {"^v_readlane_\n^v_writelane_\n", WJ_IS(SELECTS_LANE) | WJ_IS(USES_LANE)},
    {"^v_readlane_\n^v_readfirstlane_\n", WJ_IS(READS_LANE) | WJ_IS(USES_LANE)},
    {"^v_permlane*16\n^v_permlane32_swap\n", WJ_IS(PERMLANE)},
    {"^v_accvgpr_read\n", WJ_IS(ACC_READ)},
    {"^v_accvgpr_write\n", WJ_IS(ACC_WRITE) | WJ_IS(FEEDS_MATRIX)},
    {"^v_mfma_f64\n", WJ_IS(DGEMM)},
    {"^v_mfma_f64_4x4\n", WJ_IS(SMALL_DGEMM)},
    {"_atomic_f\n_atomic_*_f32\n_atomic_*_f64\n", WJ_IS(FLOAT_ATOMIC)},
    {"^s_setreg\n", WJ_IS(SETREG) | WJ_IS(USES_HWREG)},
    {"^s_getreg\n", WJ_IS(USES_HWREG)},
    {"^s_sendmsg\n^s_ttracedata\n^s_movrel\n^ds_*_addtid\n^ds_gws_\n", WJ_IS(USES_M0)},
    {"^s_denorm_mode\n", WJ_IS(DENORM_MODE)},
    {"^s_nop\n", WJ_IS(NOP)},
    {"^s_wait\n", WJ_IS(WAIT)},
};

#define VALU (WJ_IS(VALU) | WJ_IS(ALU) | WJ_IS(OTHER_VECTOR) | WJ_IS(VECTOR_WORK))
#define MEMORY (WJ_IS(MEMORY) | WJ_IS(OTHER_VECTOR))

static uint64_t classes_of_family(wj_family family) {
    switch (family) {
    case WJ_FAMILY_SALU: return WJ_IS(SALU) | WJ_IS(SCALAR_UNIT);
    case WJ_FAMILY_SMEM: return WJ_IS(SMEM) | WJ_IS(SCALAR_UNIT);
    case WJ_FAMILY_CONTROL:
    case WJ_FAMILY_GRAPHICS: return 0;
    case WJ_FAMILY_VALU:
    case WJ_FAMILY_COMPARE:
    case WJ_FAMILY_PACKED: return VALU;
    case WJ_FAMILY_MATRIX:
        return WJ_IS(MATRIX) | WJ_IS(ALU) | WJ_IS(FEEDS_MATRIX) | WJ_IS(VECTOR_WORK);
    case WJ_FAMILY_DS: return MEMORY;
    default: return MEMORY | WJ_IS(VMEM);
    }
}

static uint64_t by_opcode[WJ_OPCODE_COUNT];

static void classify_opcodes(void) {
    for (unsigned opcode = 0; opcode < WJ_OPCODE_COUNT; opcode++)
        for (size_t i = 0; i < WJ_COUNT(named); i++)
            if (wj_matches_any(named[i].patterns, wj_opcode_name((wj_opcode)opcode)))
                by_opcode[opcode] |= named[i].classes;
}

static uint64_t classes_of_wait(const wj_instruction *in) {
    enum { SA_SDST = 0x1, VM_VSRC = 0x1c, VA_VDST = 0xf000 };
    uint64_t fields = in->src[0].value;
    if (in->opcode == WJ_S_WAITCNT_DEPCTR)
        return (fields & SA_SDST ? 0 : WJ_IS(WAITS_FOR_SALU)) |
               (fields & VM_VSRC ? 0 : WJ_IS(WAITS_FOR_SOURCES)) |
               (fields & VA_VDST ? 0 : WJ_IS(WAITS_FOR_VALU));
    if (in->wait.lgkm)
        return 0;
    return WJ_IS(WAITS_FOR_SMEM) | (in->wait.vm ? 0 : WJ_IS(WAITS_FOR_SOURCES));
}

// A buffer's store has time enough if it adds a scalar register to its offset.
static bool is_wide_store(const wj_instruction *in) {
    return wj_is_vector_memory(in) && in->family != WJ_FAMILY_IMAGE && in->data.dwords > 2 &&
           in->data.kind && in->scalar_offset.kind != WJ_OPERAND_SGPR;
}

// The low half of a register is where a 16-bit result lies anyway.
static bool writes_part(const wj_instruction *in) {
    const wj_operand *result = &in->dst[0];
    return in->family == WJ_FAMILY_VALU && result->select != WJ_SELECT_DWORD &&
           result->select != WJ_SELECT_WORD0;
}

static uint64_t classes_of_operands(const wj_instruction *in) {
    enum { DEALLOC_VGPRS = 3 };
    bool deallocates = in->opcode == WJ_S_SENDMSG && wj_facts[in->target].wide_messages &&
                       in->src[0].value == DEALLOC_VGPRS;
    bool writes_scalar = in->dst[0].kind == WJ_OPERAND_SGPR || in->dst[1].kind == WJ_OPERAND_SGPR;
    return (in->dpp.kind != WJ_DPP_NONE ? WJ_IS(DPP) : 0) |
           (in->lds || in->gds ? WJ_IS(USES_M0) : 0) | (is_wide_store(in) ? WJ_IS(WIDE_STORE) : 0) |
           (writes_part(in) ? WJ_IS(PARTIAL_WRITE) : 0) | (deallocates ? WJ_IS(DEALLOCATES) : 0) |
           (writes_scalar ? WJ_IS(WRITES_SCALAR) : 0);
}

// As LLVM's scheduling models give them. Where the formats decide, this is the fewest.
static void classify_matrix(const wj_instruction *in, wj_classified *made) {
    const char *name = wj_opcode_name(in->opcode);
    bool is_later = wj_facts[in->target].two_matrix_rates;
    bool is_large = strstr(name, "_32x32x"), is_tiny = strstr(name, "_4x4x");
    bool is_single = in->src[0].type == WJ_DATA_F32 && in->src[0].dwords == 1;
    made->passes = is_large ? 16 : is_tiny ? 2 : 8;
    if (made->classes & WJ_IS(DGEMM)) {
        made->passes = is_tiny ? 4 : 8;
        return;
    }
    if (is_later && !is_single && !is_tiny && in->dst[0].dwords == (is_large ? 16 : 4))
        made->passes /= 2;
    made->classes |= is_later && is_single ? WJ_IS(SGEMM) : WJ_IS(XDL);
    made->classes |= is_tiny ? WJ_IS(TWO_PASSES) : 0;
}

static void add_use(wj_classified *made, unsigned first, unsigned count, unsigned role) {
    made->uses[made->use_count++] =
        (wj_register_use){(uint16_t)first, (uint16_t)(first + count), (uint8_t)role};
}

static void add_operand(wj_classified *made, const wj_operand *operand, unsigned role) {
    if (operand->kind == WJ_OPERAND_VGPR)
        add_use(made, WJ_FIRST_VGPR + operand->reg, operand->dwords, role);
    else if (operand->kind == WJ_OPERAND_SGPR && operand->reg != WJ_REG_NULL)
        add_use(made, operand->reg, operand->dwords, role);
}

static void add_operands(wj_classified *made, const wj_instruction *in) {
    enum { ALL_ROWS = 0xf };
    wj_dpp dpp = in->dpp;
    bool keeps = dpp.kind != WJ_DPP_NONE && (dpp.row_mask & dpp.bank_mask) != ALL_ROWS;
    for (unsigned i = 0; i < in->destination_count; i++)
        add_operand(made, &in->dst[i], WJ_AS_RESULT | (keeps ? WJ_AS_KEPT : 0));
    for (unsigned i = 0; i < in->source_count; i++)
        add_operand(made, &in->src[i], 1U << i);
}

wj_classified wj_classify(const wj_instruction *in) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, classify_opcodes);
    wj_classified made = {.classes = WJ_IS(ANY) | classes_of_family(in->family) |
                                     by_opcode[in->opcode] | classes_of_operands(in),
                          .opcode = in->opcode,
                          .wait_states = 1};
    if (made.classes & WJ_IS(WAIT))
        made.classes = (made.classes & ~WJ_IS(SALU)) | classes_of_wait(in);
    if (in->opcode == WJ_V_NOP)
        made.classes &= ~WJ_IS(VECTOR_WORK);
    if (in->opcode == WJ_S_NOP)
        made.wait_states += in->src[0].value % 16;
    if (in->family == WJ_FAMILY_MATRIX)
        classify_matrix(in, &made);
    add_operands(&made, in);
    if (in->dual) {
        wj_instruction second;
        wj_decode_second(in, &second);
        add_operands(&made, &second);
    }
    if (made.classes & WJ_IS(CMPX))
        add_use(&made, WJ_REG_EXEC, 2, WJ_AS_RESULT);
    if (made.classes & WJ_IS(USES_HWREG))
        add_use(&made, WJ_FIRST_HWREG + in->hwreg.id % 64, 1, WJ_AS_A);
    add_use(&made, WJ_REG_M0, 1, WJ_AS_IMPLIED);
    add_use(&made, WJ_REG_EXEC, 2, WJ_AS_IMPLIED);
    return made;
}
