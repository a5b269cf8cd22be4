// Prints registers and constants.
#include "isa/constants.h"
#include "isa/text.h"
#include "util/util.h"

#include <inttypes.h>

static const struct {
    uint8_t reg;
    char name[16];
} register_pairs[] = {
    {WJ_REG_FLAT_SCRATCH, "flat_scratch"},
    {WJ_REG_XNACK_MASK, "xnack_mask"},
    {WJ_REG_VCC, "vcc"},
    {WJ_REG_EXEC, "exec"},
};

static void print_range(wj_text *text, const char *prefix, unsigned first, unsigned count) {
    if (count == 1)
        wj_text_add(text, "%s%u", prefix, first);
    else
        wj_text_add(text, "%s[%u:%u]", prefix, first, first + count - 1);
}

static void print_scalar(wj_text *text, unsigned reg, unsigned dwords) {
    bool is_plain = !wj_facts[text->target].flat_scratch_sgprs && reg < WJ_REG_VCC;
    for (size_t i = 0; i < WJ_COUNT(register_pairs) && !is_plain; i++) {
        if (reg / 2 == register_pairs[i].reg / 2u && dwords <= 2) {
            const char *half = reg % 2 ? "_hi" : "_lo";
            wj_text_add(text, "%s%s", register_pairs[i].name, dwords == 1 ? half : "");
            return;
        }
    }
    if (reg == WJ_REG_M0 || reg == WJ_REG_NULL)
        wj_text_add(text, "%s", reg == WJ_REG_M0 ? "m0" : "null");
    else if (reg >= WJ_REG_TTMP0)
        print_range(text, "ttmp", reg - WJ_REG_TTMP0, dwords);
    else
        print_range(text, "s", reg, dwords);
}

static const char *special_name(wj_special_source source) {
    switch (source) {
    case WJ_SPECIAL_SHARED_BASE: return "shared_base";
    case WJ_SPECIAL_SHARED_LIMIT: return "shared_limit";
    case WJ_SPECIAL_PRIVATE_BASE: return "private_base";
    case WJ_SPECIAL_PRIVATE_LIMIT: return "private_limit";
    case WJ_SPECIAL_POPS_EXITING_WAVE_ID: return "pops_exiting_wave_id";
    case WJ_SPECIAL_VCCZ: return "vccz";
    case WJ_SPECIAL_EXECZ: return "execz";
    case WJ_SPECIAL_SCC: return "scc";
    }
    return "unknown";
}

static bool is_inline_integer(int64_t number) {
    return number >= WJ_INLINE_MIN && number <= WJ_INLINE_MAX;
}

void wj_print_integer(wj_text *text, uint32_t value) {
    wj_text_add(text, is_inline_integer((int32_t)value) ? "%d" : "0x%x", value);
}

static void print_constant(wj_text *text, const wj_operand *operand, unsigned style) {
    wj_data_type type = operand->type;
    if (type == WJ_DATA_MASK && operand->dwords == 2)
        type = WJ_DATA_B64;
    bool is_half = type == WJ_DATA_F16 || type == WJ_DATA_BF16;
    uint64_t value = is_half ? (uint16_t)operand->value : operand->value;
    int64_t number = wj_is_64_bit(type) ? (int64_t)value
                     : is_half          ? (int16_t)value
                                        : (int32_t)value;
    bool is_bare = is_half && operand->is_literal && style & WJ_SHOW_BARE_F16;
    const char *float_text = is_bare ? NULL : wj_inline_float_text(value, type);
    uint32_t word = type == WJ_DATA_F64 ? value >> 32 : operand->value;
    if (operand->is_literal && (is_inline_integer(number) || float_text))
        wj_text_add(text, "lit(0x%x)", word);
    else if (is_inline_integer(number))
        wj_text_add(text, "%" PRId64, number);
    else if (float_text)
        wj_text_add(text, "%s", float_text);
    else
        wj_text_add(text, "0x%x", wj_is_16_bit(type) ? (uint16_t)word : word);
}

static void print_value(wj_text *text, const wj_operand *operand, unsigned style) {
    switch (operand->kind) {
    case WJ_OPERAND_NONE: wj_text_add(text, "off"); break;
    case WJ_OPERAND_SGPR: print_scalar(text, operand->reg, operand->dwords); break;
    case WJ_OPERAND_VGPR:
        print_range(text, operand->reg < WJ_REG_AGPR0 ? "v" : "a", operand->reg % WJ_REG_AGPR0,
                    operand->dwords);
        break;
    case WJ_OPERAND_CONSTANT: print_constant(text, operand, style); break;
    case WJ_OPERAND_SPECIAL: wj_text_add(text, "src_%s", special_name(operand->reg)); break;
    }
}

void wj_print_operand(wj_text *text, const wj_operand *operand, unsigned style) {
    bool with_modifiers = style & WJ_SHOW_MODIFIERS;
    const char *before = "", *after = "";
    if (with_modifiers && operand->sext) {
        before = "sext(", after = ")";
    } else if (with_modifiers && operand->abs) {
        before = operand->neg ? "-|" : "|", after = "|";
    } else if (with_modifiers && operand->neg) {
        // A minus sign before a number would read as another constant.
        bool is_number = operand->kind == WJ_OPERAND_CONSTANT;
        before = is_number ? "neg(" : "-", after = is_number ? ")" : "";
    }
    wj_text_add(text, "%s", before);
    print_value(text, operand, style);
    if (style & WJ_SHOW_HALF && operand->kind == WJ_OPERAND_VGPR)
        wj_text_add(text, operand->select == WJ_SELECT_WORD1 ? ".h" : ".l");
    wj_text_add(text, "%s", after);
}
