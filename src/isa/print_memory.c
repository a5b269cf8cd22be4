// Prints the modifiers of memory instructions.
#include "isa/buffer_format.h"
#include "isa/text.h"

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

static void print_swizzle(wj_text *text, unsigned pattern) {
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
        wj_print_quad(text, pattern);
    } else {
        print_bitmask_swizzle(text, wj_field(pattern, 0, 5), wj_field(pattern, 5, 5),
                              wj_field(pattern, 10, 5));
    }
    wj_text_add(text, ")");
}

static void print_buffer_format(wj_text *text, const wj_instruction *instruction) {
    enum { DEFAULT_DATA = 1, DEFAULT_NUMBER = 0 };
    static const char data_formats[16][12] = {
        "INVALID",     "8",        "16",          "8_8",         "32",      "16_16",
        "10_11_11",    "11_11_10", "10_10_10_2",  "2_10_10_10",  "8_8_8_8", "32_32",
        "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
    };
    static const char number_formats[8][12] = {
        "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT",
    };
    if (wj_facts[text->target].unified_formats) {
        unsigned unified = instruction->data_format, data, number;
        if (unified == 0)
            wj_text_add(text, " format:[BUF_FMT_INVALID]");
        else if (!wj_format_split(text->target, unified, &data, &number))
            wj_text_add(text, " format:%u", unified);
        else if (data != DEFAULT_DATA || number != DEFAULT_NUMBER)
            wj_text_add(text, " format:[BUF_FMT_%s_%s]", data_formats[data],
                        number_formats[number]);
        return;
    }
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

static void print_offsets(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    if (wj_has_field(instruction, WJ_FIELD_OFFSET1)) {
        wj_print_number(text, "offset0", instruction->offset);
        wj_print_number(text, "offset1", instruction->offset1);
    } else if (row->flags & WJ_ROW_SWIZZLE && instruction->offset != 0) {
        wj_text_add(text, " offset:");
        print_swizzle(text, instruction->offset);
    } else if (row->family != WJ_FAMILY_SMEM) {
        wj_print_number(text, "offset", instruction->offset);
    }
}

// Returns NULL for a hint that has no name.
static const char *hint_name(unsigned hint, unsigned scope, bool is_atomic, bool is_store) {
    enum { LAST_USE = 3, CASCADE = 4, WRITE_BACK = 7, DEVICE = 2, SYSTEM = 3 };
    static const char atomic_hints[8][12] = {
        "", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "CASCADE_RT", "CASCADE_NT", "CASCADE_NT"};
    static const char hints[8][6] = {"", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "NT_WB"};
    if (is_atomic)
        return hint >= CASCADE && scope < DEVICE ? NULL : atomic_hints[hint];
    if (hint == LAST_USE && (scope == SYSTEM || is_store))
        return scope == SYSTEM ? "BYPASS" : "WB";
    return hint == WRITE_BACK && !is_store ? NULL : hints[hint];
}

static void print_hint_and_scope(wj_text *text, const wj_instruction *instruction,
                                 const wj_row *row) {
    static const char scopes[][4] = {"CU", "SE", "DEV", "SYS"};
    unsigned hint = wj_read_field(instruction, WJ_FIELD_HINT);
    unsigned scope = wj_read_field(instruction, WJ_FIELD_SCOPE);
    bool is_atomic = row->flags & WJ_ROW_ATOMIC, is_store = instruction->data.kind;
    const char *name = hint_name(hint, scope, is_atomic, is_store);
    const char *kind = is_store ? "STORE" : "LOAD";
    if (!name)
        wj_text_add(text, " th:%s0x%x", is_atomic ? "TH_ATOMIC_" : "", hint);
    else if (hint)
        wj_text_add(text, " th:TH_%s_%s", is_atomic ? "ATOMIC" : kind, name);
    if (scope)
        wj_text_add(text, " scope:SCOPE_%s", scopes[scope]);
}

// Decoding keeps only what these bits mean, so they come from the words.
static void print_cache_policy(wj_text *text, const wj_instruction *instruction,
                               const wj_row *row) {
    static const char names[][4] = {"glc", "slc", "dlc", "scc", "sc0", "nt", "sc1"};
    for (unsigned i = 0; i < WJ_COUNT(names); i++)
        wj_print_flag(text, names[i], wj_read_field(instruction, WJ_FIELD_GLC + i));
    print_hint_and_scope(text, instruction, row);
}

void wj_print_memory_modifiers(wj_text *text, const wj_instruction *instruction,
                               const wj_row *row) {
    if (row->family == WJ_FAMILY_TYPED_BUFFER)
        print_buffer_format(text, instruction);
    wj_print_flag(text, "idxen", instruction->idxen);
    wj_print_flag(text, "offen", instruction->offen);
    print_offsets(text, instruction, row);
    bool shows_lds = instruction->lds && row->flags & WJ_ROW_LDS; // Otherwise the name says it.
    bool reads_lds = shows_lds && !row->operands[0].is_destination;
    wj_print_flag(text, "lds", reads_lds);
    if (!(row->flags & WJ_ROW_NO_DATA))
        print_cache_policy(text, instruction, row);
    wj_print_flag(text, "lds", shows_lds && !reads_lds);
    wj_print_flag(text, "gds", instruction->gds);
    wj_print_flag(text, "tfe", instruction->tfe);
}
