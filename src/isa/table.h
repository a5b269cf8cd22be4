// The generated tables, private to the decoder and the disassembler. generate.py fills these
// structures by position.
#pragma once

#include "base/util.h"
#include "isa/isa.h"

// The fields that encodings.toml may name. Those that end in a source's number are consecutive.
typedef enum __attribute__((packed)) {
    WJ_FIELD_NONE,
    WJ_FIELD_OPCODE,
    WJ_FIELD_SDST,
    WJ_FIELD_HAS_SDST,
    WJ_FIELD_VDST,
    WJ_FIELD_SRC0,
    WJ_FIELD_SRC1,
    WJ_FIELD_SRC2,
    WJ_FIELD_IMM,
    WJ_FIELD_ACC,
    WJ_FIELD_ACC0,
    WJ_FIELD_ACC1,

    WJ_FIELD_NEG0,
    WJ_FIELD_NEG1,
    WJ_FIELD_NEG2,
    WJ_FIELD_ABS0,
    WJ_FIELD_ABS1,
    WJ_FIELD_ABS2,
    WJ_FIELD_CLAMP,
    WJ_FIELD_OMOD,
    WJ_FIELD_OP_SEL,
    WJ_FIELD_OP_SEL_HI0,
    WJ_FIELD_OP_SEL_HI1,
    WJ_FIELD_OP_SEL_HI2,
    WJ_FIELD_NEG_LO,
    WJ_FIELD_NEG_HI,

    WJ_FIELD_SELECT0,
    WJ_FIELD_SELECT1,
    WJ_FIELD_SEXT0,
    WJ_FIELD_SEXT1,
    WJ_FIELD_SCALAR0,
    WJ_FIELD_SCALAR1,
    WJ_FIELD_DST_SELECT,
    WJ_FIELD_DST_UNUSED,

    WJ_FIELD_DPP_CONTROL,
    WJ_FIELD_BOUND_CTRL,
    WJ_FIELD_BANK_MASK,
    WJ_FIELD_ROW_MASK,

    WJ_FIELD_CBSZ,
    WJ_FIELD_ABID,
    WJ_FIELD_BLGP,

    WJ_FIELD_VADDR,
    WJ_FIELD_VDATA,
    WJ_FIELD_VDATA2,
    WJ_FIELD_SBASE,
    WJ_FIELD_SOFFSET,
    WJ_FIELD_HAS_SOFFSET,
    WJ_FIELD_OFFSET,
    WJ_FIELD_HAS_OFFSET,
    WJ_FIELD_OFFSET1,
    WJ_FIELD_GLC,
    WJ_FIELD_SLC,
    WJ_FIELD_SCC,
    WJ_FIELD_GDS,
    WJ_FIELD_LDS,
    WJ_FIELD_IDXEN,
    WJ_FIELD_OFFEN,
    WJ_FIELD_DATA_FORMAT,
    WJ_FIELD_NUMBER_FORMAT,
    WJ_FIELD_COUNT,
} wj_field_name;

// How a field's value becomes an operand.
typedef enum __attribute__((packed)) {
    WJ_READ_SCALAR,
    WJ_READ_OPTIONAL_SCALAR,
    WJ_READ_VECTOR,
    WJ_READ_ACCUMULATOR,
    WJ_READ_SOURCE,        // Any register or constant.
    WJ_READ_SCALAR_SOURCE, // Any but a vector register.
    WJ_READ_VECTOR_OR_CONSTANT,
    WJ_READ_VCC,
    WJ_READ_LITERAL,

    // Immediates that differ only in how they are printed.
    WJ_READ_IMMEDIATE,
    WJ_READ_HEX_IMMEDIATE,
    WJ_READ_EXIT_CODE,
    WJ_READ_MESSAGE,
    WJ_READ_INDEX_MODE,

    WJ_READ_COUNTERS,
    WJ_READ_BRANCH,
    WJ_READ_HWREG,

    // Addresses whose size depends on other fields.
    WJ_READ_GLOBAL_ADDRESS,
    WJ_READ_SCRATCH_ADDRESS,
    WJ_READ_BUFFER_ADDRESS,
    WJ_READ_SMEM_OFFSET,
} wj_reading;

typedef enum {
    WJ_ROW_E64 = 1 << 0,             // Has a VOP3 form too, so its name takes a suffix.
    WJ_ROW_CLAMP = 1 << 1,           // Its VOP3 form may clamp.
    WJ_ROW_OMOD = 1 << 2,            // May scale its result.
    WJ_ROW_OP_SEL = 1 << 3,          // Chooses halves, and keeps the rest of a 16-bit result.
    WJ_ROW_FLOAT_MODIFIERS = 1 << 4, // Takes neg and abs although its sources are plain bits.
    WJ_ROW_MIX = 1 << 5,             // op_sel_hi chooses between f32 and f16; neg_hi means abs.
    WJ_ROW_KEEPS_HALF = 1 << 6,      // Keeps the rest of a 16-bit result without having op_sel.
    WJ_ROW_HIGH_HALF = 1 << 7,       // Writes the high half.
    WJ_ROW_ATOMIC = 1 << 8,          // Returns a value only with glc.
    WJ_ROW_LDS = 1 << 9,             // May move its data to or from LDS.
    WJ_ROW_SWIZZLE = 1 << 10,        // Its offset is a lane pattern.
    WJ_ROW_GDS = 1 << 11,            // May use the global data share.
    WJ_ROW_NO_DATA = 1 << 12,        // Moves nothing through a cache, so ignores cache bits.
} wj_row_flag;

enum { WJ_NO_SLOT = 0xff };

typedef struct {
    wj_reading reading;
    wj_field_name field, acc_field, scalar_field;
    wj_data_type type;
    uint8_t dwords;
    uint8_t slot;
    bool is_destination;
    bool hidden; // Implied: not printed, and takes no modifiers.
} wj_row_operand;

typedef struct {
    wj_opcode opcode;
    uint16_t flags;
    wj_family family;
    uint8_t operand_count;
    wj_row_operand operands[WJ_MAX_ROW_OPERANDS]; // In the order of the assembly text.
} wj_row;

// A field's value is its bits * scale + bias. One that the form lacks is all zero, and reads as 0.
typedef struct {
    uint8_t first, width, scale;
    bool is_signed;
    uint16_t bias;
} wj_field_layout;

typedef struct {
    uint32_t mask, match;
    uint32_t first_index; // Where its opcodes start in wj_row_index.
    uint8_t word_count;
    bool allows_literal;
    char suffix[10];
    wj_field_layout fields[WJ_FIELD_COUNT];
} wj_form;

typedef struct {
    uint16_t first, end;
} wj_form_range;

extern const char wj_mnemonics[WJ_OPCODE_COUNT][WJ_MNEMONIC_SIZE];
extern const wj_row wj_rows[];
extern const wj_form wj_forms[];
extern const wj_form_range wj_target_forms[WJ_TARGET_COUNT];
extern const uint16_t wj_row_index[]; // Into wj_rows; 0 for an opcode that does not exist.

static inline bool wj_has_field(const wj_instruction *instruction, wj_field_name name) {
    return wj_forms[instruction->form].fields[name].scale != 0;
}

static inline int32_t wj_read_field(const wj_instruction *instruction, wj_field_name name) {
    const wj_field_layout *field = &wj_forms[instruction->form].fields[name];
    int32_t bits = wj_field(instruction->words[field->first / 32], field->first % 32, field->width);
    if (field->is_signed && bits >> (field->width - 1))
        bits -= 1 << field->width;
    return bits * field->scale + field->bias;
}

// The row that the instruction's form and first word select, or NULL.
static inline const wj_row *wj_row_of(const wj_instruction *instruction) {
    uint32_t first_index = wj_forms[instruction->form].first_index;
    unsigned number = wj_row_index[first_index + wj_read_field(instruction, WJ_FIELD_OPCODE)];
    return number ? &wj_rows[number] : NULL;
}

// Fills in the modifiers of a vector instruction whose operands are decoded. Returns false if it
// has one that its row does not allow.
bool wj_decode_modifiers(wj_instruction *instruction, const wj_row *row);
