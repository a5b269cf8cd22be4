// Prints the scalar immediates that have a notation of their own.
#include "isa/text.h"
#include "util/util.h"

#define TO_GFX10 (WJ_GROUP_GFX9 | WJ_GROUP_GFX10)
#define TO_GFX11 (TO_GFX10 | WJ_GROUP_GFX11)

typedef struct {
    uint8_t number;
    wj_target_set targets;
    char name[24];
} named_number;

static const named_number hardware_registers[] = {
    {1, TO_GFX11, "MODE"},
    {2, TO_GFX11, "STATUS"},
    {3, TO_GFX11, "TRAPSTS"},
    {5, TO_GFX11, "GPR_ALLOC"},
    {6, TO_GFX11, "LDS_ALLOC"},
    {15, TO_GFX11, "SH_MEM_BASES"},
    {4, WJ_GROUP_GFX9, "HW_ID"},
    {7, WJ_GROUP_ALL, "IB_STS"},
    {16, TO_GFX10, "TBA_LO"},
    {17, TO_GFX10, "TBA_HI"},
    {18, TO_GFX10, "TMA_LO"},
    {19, TO_GFX10, "TMA_HI"},
    {20, WJ_GROUP_CDNA3_ON, "XCC_ID"},
    {21, WJ_GROUP_CDNA3_ON, "SQ_PERF_SNAPSHOT_DATA"},
    {22, WJ_GROUP_CDNA3_ON, "SQ_PERF_SNAPSHOT_DATA1"},
    {23, WJ_GROUP_CDNA3_ON, "SQ_PERF_SNAPSHOT_PC_LO"},
    {24, WJ_GROUP_CDNA3_ON, "SQ_PERF_SNAPSHOT_PC_HI"},
    {20, WJ_GROUP_GFX10 | WJ_GROUP_GFX11, "FLAT_SCR_LO"},
    {21, WJ_GROUP_GFX10 | WJ_GROUP_GFX11, "FLAT_SCR_HI"},
    {23, WJ_GROUP_GFX10 | WJ_GROUP_GFX11, "HW_ID1"},
    {24, WJ_GROUP_GFX10 | WJ_GROUP_GFX11, "HW_ID2"},
    {29, WJ_GROUP_RDNA2 | WJ_GROUP_GFX11, "SHADER_CYCLES"},
    {22, WJ_GROUP_RDNA1, "XNACK_MASK"},
    {25, WJ_GROUP_GFX10, "POPS_PACKER"},
    {18, WJ_GROUP_GFX11, "PERF_SNAPSHOT_PC_LO"},
    {19, WJ_GROUP_GFX11, "PERF_SNAPSHOT_PC_HI"},
    {27, WJ_GROUP_GFX11, "PERF_SNAPSHOT_DATA"},
    {1, WJ_GROUP_GFX12, "WAVE_MODE"},
    {2, WJ_GROUP_GFX12, "WAVE_STATUS"},
    {4, WJ_GROUP_GFX12, "WAVE_STATE_PRIV"},
    {5, WJ_GROUP_GFX12, "WAVE_GPR_ALLOC"},
    {6, WJ_GROUP_GFX12, "WAVE_LDS_ALLOC"},
    {10, WJ_GROUP_GFX12, "PERF_SNAPSHOT_DATA"},
    {11, WJ_GROUP_GFX12, "PERF_SNAPSHOT_PC_LO"},
    {12, WJ_GROUP_GFX12, "PERF_SNAPSHOT_PC_HI"},
    {15, WJ_GROUP_GFX12, "PERF_SNAPSHOT_DATA1"},
    {16, WJ_GROUP_GFX12, "PERF_SNAPSHOT_DATA2"},
    {17, WJ_GROUP_GFX12, "WAVE_EXCP_FLAG_PRIV"},
    {18, WJ_GROUP_GFX12, "WAVE_EXCP_FLAG_USER"},
    {19, WJ_GROUP_GFX12, "WAVE_TRAP_CTRL"},
    {20, WJ_GROUP_GFX12, "WAVE_SCRATCH_BASE_LO"},
    {21, WJ_GROUP_GFX12, "WAVE_SCRATCH_BASE_HI"},
    {23, WJ_GROUP_GFX12, "WAVE_HW_ID1"},
    {24, WJ_GROUP_GFX12, "WAVE_HW_ID2"},
    {26, WJ_GROUP_GFX12, "WAVE_SCHED_MODE"},
    {29, WJ_GROUP_GFX12, "SHADER_CYCLES_LO"},
    {30, WJ_GROUP_GFX12, "SHADER_CYCLES_HI"},
    {31, WJ_GROUP_GFX12, "WAVE_DVGPR_ALLOC_LO"},
    {32, WJ_GROUP_GFX12, "WAVE_DVGPR_ALLOC_HI"},
};

static const named_number messages[] = {
    {1, WJ_GROUP_ALL, "INTERRUPT"},
    {9, WJ_GROUP_ALL, "GS_ALLOC_REQ"},
    {2, TO_GFX10, "GS"},
    {3, TO_GFX10, "GS_DONE"},
    {4, TO_GFX10, "SAVEWAVE"},
    {7, TO_GFX10, "ORDERED_PS_DONE"},
    {8, TO_GFX10, "EARLY_PRIM_DEALLOC"},
    {10, TO_GFX10, "GET_DOORBELL"},
    {15, TO_GFX10, "SYSMSG"},
    {5, TO_GFX11, "STALL_WAVE_GEN"},
    {6, TO_GFX11, "HALT_WAVES"},
    {11, WJ_GROUP_GFX10, "GET_DDID"},
    {2, WJ_GROUP_GFX11_ON, "HS_TESSFACTOR"},
    {3, WJ_GROUP_GFX11_ON, "DEALLOC_VGPRS"},
    {128, WJ_GROUP_GFX11_ON, "RTN_GET_DOORBELL"},
    {129, WJ_GROUP_GFX11_ON, "RTN_GET_DDID"},
    {130, WJ_GROUP_GFX11_ON, "RTN_GET_TMA"},
    {131, WJ_GROUP_GFX11_ON, "RTN_GET_REALTIME"},
    {132, WJ_GROUP_GFX11_ON, "RTN_SAVE_WAVE"},
    {133, WJ_GROUP_GFX11_ON, "RTN_GET_TBA"},
    {134, WJ_GROUP_GFX11_ON, "RTN_GET_TBA_TO_PC"},
    {135, WJ_GROUP_GFX12, "RTN_GET_SE_AID_ID"},
};

static const char *name_of(const named_number *names, size_t count, wj_target target,
                           unsigned number) {
    for (size_t i = 0; i < count; i++) {
        if (names[i].number == number && wj_target_in(target, names[i].targets))
            return names[i].name;
    }
    return NULL;
}

void wj_print_counters(wj_text *text, const wj_instruction *instruction) {
    const struct {
        const char *name;
        unsigned count, most;
    } counters[] = {
        {"vmcnt", instruction->wait.vm, 63},
        {"expcnt", instruction->wait.exp, 7},
        {"lgkmcnt", instruction->wait.lgkm,
         (unsigned)wj_low_bits(wj_facts[text->target].lgkm_bits)},
    };
    bool waits_for_nothing =
        (instruction->wait.vm & instruction->wait.exp & instruction->wait.lgkm) == WJ_NO_WAIT;
    const char *separator = "";
    for (size_t i = 0; i < WJ_COUNT(counters); i++) {
        if (counters[i].count == WJ_NO_WAIT && !waits_for_nothing)
            continue;
        wj_text_add(text, "%s%s(%u)", separator, counters[i].name,
                    WJ_MIN(counters[i].count, counters[i].most));
        separator = " ";
    }
}

void wj_print_hwreg(wj_text *text, const wj_instruction *instruction) {
    const char *name = name_of(hardware_registers, WJ_COUNT(hardware_registers), text->target,
                               instruction->hwreg.id);
    if (name)
        wj_text_add(text, "hwreg(HW_REG_%s", name);
    else
        wj_text_add(text, "hwreg(%u", instruction->hwreg.id);
    if (instruction->hwreg.offset != 0 || instruction->hwreg.size != 32)
        wj_text_add(text, ", %u, %u", instruction->hwreg.offset, instruction->hwreg.size);
    wj_text_add(text, ")");
}

void wj_print_message(wj_text *text, unsigned bits) {
    enum { GS = 2, GS_DONE = 3, SYSTEM = 15 };
    static const char gs_operations[8][12] = {"NOP", "CUT", "EMIT", "EMIT_CUT"};
    static const char system_operations[8][20] = {
        [1] = "ECC_ERR_INTERRUPT", [2] = "REG_RD", [4] = "TTRACE_PC"};
    bool has_operation = !wj_facts[text->target].wide_messages;
    unsigned known_bits = has_operation ? 0x37f : 0xff, known = bits & known_bits;
    unsigned id = has_operation ? wj_field(known, 0, 4) : known;
    unsigned operation = has_operation ? wj_field(known, 4, 3) : 0, stream = wj_field(known, 8, 2);
    const char *name = name_of(messages, WJ_COUNT(messages), text->target, id);
    bool is_gs = has_operation && (id == GS || id == GS_DONE);
    if (is_gs && operation != 0 && *gs_operations[operation])
        wj_text_add(text, "sendmsg(MSG_%s, GS_OP_%s, %u)", name, gs_operations[operation], stream);
    else if (is_gs && id == GS_DONE && operation == 0 && stream == 0)
        wj_text_add(text, "sendmsg(MSG_GS_DONE, GS_OP_NOP)");
    else if (id == SYSTEM && *system_operations[operation] && stream == 0)
        wj_text_add(text, "sendmsg(MSG_SYSMSG, SYSMSG_OP_%s)", system_operations[operation]);
    else if (name && !is_gs && id != SYSTEM && operation == 0 && stream == 0)
        wj_text_add(text, "sendmsg(MSG_%s)", name);
    else if (bits == known)
        wj_text_add(text, "sendmsg(%u, %u, %u)", id, operation, stream);
    else
        wj_text_add(text, "%u", bits);
}

void wj_print_index_mode(wj_text *text, unsigned bits) {
    static const char names[][5] = {"SRC0", "SRC1", "SRC2", "DST"};
    if (bits >> WJ_COUNT(names)) {
        wj_text_add(text, "0x%x", bits);
        return;
    }
    wj_text_add(text, "gpr_idx(");
    for (unsigned i = 0; i < WJ_COUNT(names); i++) {
        if (bits >> i & 1)
            wj_text_add(text, "%s%s", bits & wj_low_bits(i) ? "," : "", names[i]);
    }
    wj_text_add(text, ")");
}

void wj_print_dependencies(wj_text *text, unsigned bits) {
    // hold_cnt came with RDNA 2.
    unsigned known_bits = wj_target_in(text->target, WJ_GROUP_RDNA1) ? 0xff1f : 0xff9f;
    static const struct {
        char name[10];
        uint8_t first, width;
    } counters[] = {
        {"hold_cnt", 7, 1}, {"sa_sdst", 0, 1}, {"va_vdst", 12, 4}, {"va_sdst", 9, 3},
        {"va_ssrc", 8, 1},  {"va_vcc", 1, 1},  {"vm_vsrc", 2, 3},
    };
    if (bits & ~known_bits) {
        wj_text_add(text, "0x%x", bits);
        return;
    }
    const char *separator = "";
    for (size_t i = 0; i < WJ_COUNT(counters); i++) {
        unsigned count = wj_field(bits, counters[i].first, counters[i].width);
        if (!(known_bits >> counters[i].first & 1) ||
            (count == wj_low_bits(counters[i].width) && bits != known_bits))
            continue;
        wj_text_add(text, "%sdepctr_%s(%u)", separator, counters[i].name, count);
        separator = " ";
    }
}

void wj_print_delay(wj_text *text, unsigned bits) {
    static const char causes[16][18] = {
        "",
        "VALU_DEP_1",
        "VALU_DEP_2",
        "VALU_DEP_3",
        "VALU_DEP_4",
        "TRANS32_DEP_1",
        "TRANS32_DEP_2",
        "TRANS32_DEP_3",
        "FMA_ACCUM_CYCLE_1",
        "SALU_CYCLE_1",
        "SALU_CYCLE_2",
        "SALU_CYCLE_3",
    };
    static const char skips[8][7] = {"", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
    const struct {
        const char *name, *value;
    } parts[] = {
        {"instid0", causes[wj_field(bits, 0, 4)]},
        {"instskip", skips[wj_field(bits, 4, 3)]},
        {"instid1", causes[wj_field(bits, 7, 4)]},
    };
    const char *separator = "";
    for (size_t i = 0; i < WJ_COUNT(parts); i++) {
        if (!*parts[i].value)
            continue;
        wj_text_add(text, "%s%s(%s)", separator, parts[i].name, parts[i].value);
        separator = " | ";
    }
    if (!*separator)
        wj_text_add(text, "0");
}

void wj_print_version(wj_text *text, unsigned bits) {
    enum { FIRST_FEATURE = 13, UNKNOWN_BITS = 0x1f00 };
    static const char versions[10][6] = {[0] = "GFX7", [4] = "GFX10", [6] = "GFX11", [9] = "GFX12"};
    static const char features[][4] = {"W64", "W32", "MDP"};
    if (bits & UNKNOWN_BITS) {
        wj_text_add(text, "0x%x", bits);
        return;
    }
    unsigned version = wj_field(bits, 0, 8), left = __builtin_popcount(bits >> FIRST_FEATURE);
    wj_text_add(text, "%.*s", left ? (int)left - 1 : 0, "((");
    if (version < WJ_COUNT(versions) && *versions[version])
        wj_text_add(text, "UC_VERSION_%s", versions[version]);
    else
        wj_text_add(text, "%u", version);
    for (unsigned i = 0; i < WJ_COUNT(features); i++) {
        if (bits >> (FIRST_FEATURE + i) & 1)
            wj_text_add(text, "|UC_VERSION_%s_BIT%s", features[i], --left ? ")" : "");
    }
}
