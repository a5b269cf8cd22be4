#include "isa/flow.h"

#include <string.h>

static bool is_named(const wj_instruction *in, const char *start) {
    return strncmp(wj_opcode_name(in->opcode), start, strlen(start)) == 0;
}

static bool is_exec(const wj_operand *operand) {
    return operand->kind == WJ_OPERAND_SGPR && operand->reg / 2 == WJ_REG_EXEC / 2;
}

bool wj_jumps_through_register(const wj_instruction *in) {
    return in->opcode == WJ_S_SETPC_B64 || in->opcode == WJ_S_SWAPPC_B64;
}

bool wj_is_call(const wj_instruction *in) {
    return in->opcode == WJ_S_SWAPPC_B64 || in->opcode == WJ_S_CALL_B64;
}

void wj_ways_from(const wj_instruction *in, uint64_t pc, uint64_t ways[2]) {
    uint64_t next = pc + UINT64_C(4) * in->word_count;
    bool jumps = in->opcode == WJ_S_BRANCH;
    bool branches = jumps || in->opcode == WJ_S_CALL_B64 ||
                    (in->family == WJ_FAMILY_CONTROL && is_named(in, "s_cbranch_"));
    ways[0] = jumps || wj_ends_path(in) || in->opcode == WJ_S_CODE_END ? 0 : next;
    ways[1] = branches ? next + (uint64_t)in->offset : 0;
}

bool wj_writes_exec(const wj_instruction *in) {
    if (in->family == WJ_FAMILY_COMPARE && is_named(in, "v_cmpx_"))
        return true;
    return is_exec(&in->dst[0]) ||
           (in->family == WJ_FAMILY_SALU && strstr(wj_opcode_name(in->opcode), "exec"));
}

wj_branch_kind wj_branch_kind_of(const wj_instruction *in, const wj_instruction *next) {
    if (in->family == WJ_FAMILY_CONTROL)
        return is_named(in, "s_cbranch_scc") || is_named(in, "s_cbranch_vcc") ? WJ_BRANCH_OF_WAVES
                                                                              : WJ_NO_BRANCH;
    if (!wj_writes_exec(in))
        return WJ_NO_BRANCH;
    bool narrows = in->family == WJ_FAMILY_COMPARE || is_named(in, "s_and_saveexec") ||
                   (is_named(in, "s_and") && is_exec(&in->src[0]));
    // Unoptimised code works the mask out first.
    bool skips = is_named(in, "s_mov") && next && next->opcode == WJ_S_CBRANCH_EXECZ;
    return narrows || skips ? WJ_BRANCH_OF_LANES : WJ_NO_BRANCH;
}
