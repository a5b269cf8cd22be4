// Prints the fields that have a notation of their own.
#include "base/util.h"
#include "isa/text.h"

void wj_print_counters(wj_text *text, const wj_instruction *instruction) {
    const struct {
        const char *name;
        unsigned count, most;
    } counters[] = {
        {"vmcnt", instruction->wait.vm, 63},
        {"expcnt", instruction->wait.exp, 7},
        {"lgkmcnt", instruction->wait.lgkm, 15},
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
    static const char names[64][16] = {
        [1] = "MODE",      [2] = "STATUS",    [3] = "TRAPSTS", [4] = "HW_ID",
        [5] = "GPR_ALLOC", [6] = "LDS_ALLOC", [7] = "IB_STS",  [15] = "SH_MEM_BASES",
        [16] = "TBA_LO",   [17] = "TBA_HI",   [18] = "TMA_LO", [19] = "TMA_HI",
    };
    const char *name = names[instruction->hwreg.id];
    if (*name)
        wj_text_add(text, "hwreg(HW_REG_%s", name);
    else
        wj_text_add(text, "hwreg(%u", instruction->hwreg.id);
    if (instruction->hwreg.offset != 0 || instruction->hwreg.size != 32)
        wj_text_add(text, ", %u, %u", instruction->hwreg.offset, instruction->hwreg.size);
    wj_text_add(text, ")");
}

void wj_print_message(wj_text *text, unsigned bits) {
    enum { GS = 2, GS_DONE = 3, SYSTEM = 15, KNOWN_BITS = 0x37f };
    static const char names[16][20] = {
        [1] = "INTERRUPT",       [GS] = "GS",
        [GS_DONE] = "GS_DONE",   [4] = "SAVEWAVE",
        [5] = "STALL_WAVE_GEN",  [6] = "HALT_WAVES",
        [7] = "ORDERED_PS_DONE", [8] = "EARLY_PRIM_DEALLOC",
        [9] = "GS_ALLOC_REQ",    [10] = "GET_DOORBELL",
        [SYSTEM] = "SYSMSG",
    };
    static const char gs_operations[8][12] = {"NOP", "CUT", "EMIT", "EMIT_CUT"};
    static const char system_operations[8][20] = {
        [1] = "ECC_ERR_INTERRUPT", [2] = "REG_RD", [4] = "TTRACE_PC"};
    unsigned id = wj_field(bits, 0, 4), operation = wj_field(bits, 4, 3);
    unsigned stream = wj_field(bits, 8, 2);
    bool is_gs = id == GS || id == GS_DONE;
    if (is_gs && operation != 0 && *gs_operations[operation])
        wj_text_add(text, "sendmsg(MSG_%s, GS_OP_%s, %u)", names[id], gs_operations[operation],
                    stream);
    else if (id == GS_DONE && operation == 0 && stream == 0)
        wj_text_add(text, "sendmsg(MSG_GS_DONE, GS_OP_NOP)");
    else if (id == SYSTEM && *system_operations[operation] && stream == 0)
        wj_text_add(text, "sendmsg(MSG_SYSMSG, SYSMSG_OP_%s)", system_operations[operation]);
    else if (*names[id] && !is_gs && id != SYSTEM && operation == 0 && stream == 0)
        wj_text_add(text, "sendmsg(MSG_%s)", names[id]);
    else if ((bits & ~KNOWN_BITS) == 0)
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

static void print_quad(wj_text *text, unsigned lanes) {
    wj_text_add(text, "%u,%u,%u,%u", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6 & 3);
}

static bool is_power_of_two(unsigned value) {
    return __builtin_popcount(value) == 1;
}

// Each lane reads lane ((its number & keep) | set) ^ flip.
static void print_bitmask_swizzle(wj_text *text, unsigned keep, unsigned set, unsigned flip) {
    unsigned group = 32 - keep;
    bool only_flips = keep == 31 && set == 0;
    if (only_flips && is_power_of_two(flip)) {
        wj_text_add(text, "SWAP,%u", flip);
    } else if (only_flips && flip != 0 && is_power_of_two(flip + 1)) {
        wj_text_add(text, "REVERSE,%u", flip + 1);
    } else if (group > 1 && is_power_of_two(group) && set < group && flip == 0) {
        wj_text_add(text, "BROADCAST,%u,%u", group, set);
    } else {
        unsigned from_zero = set ^ flip, from_one = (keep | set) ^ flip;
        wj_text_add(text, "BITMASK_PERM,\"");
        for (unsigned bit = 5; bit-- > 0;)
            wj_text_add(text, "%c", "0pi1"[(from_zero >> bit & 1) * 2 + (from_one >> bit & 1)]);
        wj_text_add(text, "\"");
    }
}

void wj_print_swizzle(wj_text *text, unsigned pattern) {
    enum { QUAD = 0x8000, QUAD_END = 0x8100, ROTATE = 0xc000, FFT = 0xe000 };
    if (pattern >= QUAD_END && pattern < ROTATE) {
        wj_text_add(text, "%u", pattern);
        return;
    }
    wj_text_add(text, "swizzle(");
    if (pattern >= FFT) {
        wj_text_add(text, "FFT,%u", wj_field(pattern, 0, 5));
    } else if (pattern >= ROTATE) {
        wj_text_add(text, "ROTATE,%u,%u", wj_field(pattern, 10, 1), wj_field(pattern, 5, 5));
    } else if (pattern >= QUAD) {
        wj_text_add(text, "QUAD_PERM,");
        print_quad(text, pattern);
    } else {
        print_bitmask_swizzle(text, wj_field(pattern, 0, 5), wj_field(pattern, 5, 5),
                              wj_field(pattern, 10, 5));
    }
    wj_text_add(text, ")");
}

void wj_print_buffer_format(wj_text *text, const wj_instruction *instruction) {
    enum { DEFAULT_DATA = 1, DEFAULT_NUMBER = 0 };
    static const char data_formats[16][12] = {
        "INVALID",     "8",        "16",          "8_8",         "32",      "16_16",
        "10_11_11",    "11_11_10", "10_10_10_2",  "2_10_10_10",  "8_8_8_8", "32_32",
        "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
    };
    static const char number_formats[8][12] = {
        "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT",
    };
    bool has_data = instruction->data_format != DEFAULT_DATA;
    bool has_number = instruction->number_format != DEFAULT_NUMBER;
    if (!has_data && !has_number)
        return;
    wj_text_add(text, " format:[");
    if (has_data)
        wj_text_add(text, "BUF_DATA_FORMAT_%s%s", data_formats[instruction->data_format],
                    has_number ? "," : "");
    if (has_number)
        wj_text_add(text, "BUF_NUM_FORMAT_%s", number_formats[instruction->number_format]);
    wj_text_add(text, "]");
}

void wj_print_dpp(wj_text *text, const wj_dpp *dpp) {
    static const struct {
        char name[16];
        bool has_number;
    } controls[] = {
        [WJ_DPP_QUAD_PERM] = {"quad_perm:[", false},
        [WJ_DPP_ROW_SHL] = {"row_shl", true},
        [WJ_DPP_ROW_SHR] = {"row_shr", true},
        [WJ_DPP_ROW_ROR] = {"row_ror", true},
        [WJ_DPP_WAVE_SHL] = {"wave_shl", true},
        [WJ_DPP_WAVE_ROL] = {"wave_rol", true},
        [WJ_DPP_WAVE_SHR] = {"wave_shr", true},
        [WJ_DPP_WAVE_ROR] = {"wave_ror", true},
        [WJ_DPP_ROW_MIRROR] = {"row_mirror", false},
        [WJ_DPP_ROW_HALF_MIRROR] = {"row_half_mirror", false},
        [WJ_DPP_ROW_BCAST15] = {"row_bcast:15", false},
        [WJ_DPP_ROW_BCAST31] = {"row_bcast:31", false},
        [WJ_DPP_ROW_SHARE] = {"row_newbcast", true},
    };
    wj_text_add(text, " %s", controls[dpp->kind].name);
    if (controls[dpp->kind].has_number)
        wj_text_add(text, ":%u", dpp->argument);
    if (dpp->kind == WJ_DPP_QUAD_PERM) {
        print_quad(text, dpp->argument);
        wj_text_add(text, "]");
    }
    wj_text_add(text, " row_mask:0x%x bank_mask:0x%x%s", dpp->row_mask, dpp->bank_mask,
                dpp->bound_ctrl ? " bound_ctrl:1" : "");
}
