// The generated tables, private to the decoder and the disassembler. generate.py fills these
// structures by position.
#pragma once

#include "isa/isa.h"
#include "util/util.h"

// The fields that forms.toml may name. Those that end in a source's number are consecutive.
typedef enum __attribute__((packed)) {
    WJ_FIELD_NONE,
    WJ_FIELD_OPCODE,
    WJ_FIELD_EXTRA_WORDS,
    WJ_FIELD_PREFIX,    // Its first words are also an instruction, which it takes precedence over.
    WJ_FIELD_DUAL,      // One of a pair...
    WJ_FIELD_IS_SECOND, // ...whose result register is odd if the first's is even.
    WJ_FIELD_HALVES,    // For a 16-bit operand, the top bit of a vector register chooses the half.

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
    WJ_FIELD_VMCNT,
    WJ_FIELD_EXPCNT,
    WJ_FIELD_LGKMCNT,

    WJ_FIELD_NEG0,
    WJ_FIELD_NEG1,
    WJ_FIELD_NEG2,
    WJ_FIELD_ABS0,
    WJ_FIELD_ABS1,
    WJ_FIELD_ABS2,
    WJ_FIELD_CLAMP,
    WJ_FIELD_OMOD,
    WJ_FIELD_OP_SEL,
    WJ_FIELD_OP_SEL_HI,
    WJ_FIELD_NEG_LO,
    WJ_FIELD_NEG_HI,
    WJ_FIELD_SOURCE_BYTE,
    WJ_FIELD_RESULT_BYTE,
    WJ_FIELD_STRAY, // Modifiers that the manuals show, and no compiler sets.

    WJ_FIELD_SELECT0,
    WJ_FIELD_SELECT1,
    WJ_FIELD_SEXT0,
    WJ_FIELD_SEXT1,
    WJ_FIELD_SCALAR0,
    WJ_FIELD_SCALAR1,
    WJ_FIELD_DST_SELECT,
    WJ_FIELD_DST_UNUSED,

    WJ_FIELD_DPP_CONTROL,
    WJ_FIELD_DPP_LANES,
    WJ_FIELD_BOUND_CTRL,
    WJ_FIELD_FETCH_INACTIVE,
    WJ_FIELD_BANK_MASK,
    WJ_FIELD_ROW_MASK,

    WJ_FIELD_CBSZ,
    WJ_FIELD_ABID,
    WJ_FIELD_BLGP,
    WJ_FIELD_INDEX_KEY,
    WJ_FIELD_SCALE0,
    WJ_FIELD_SCALE1,
    WJ_FIELD_SCALE_BYTE0,
    WJ_FIELD_SCALE_BYTE1,

    WJ_FIELD_VADDR,
    WJ_FIELD_HAS_ADDRESS,
    WJ_FIELD_VDATA,
    WJ_FIELD_VDATA2,
    WJ_FIELD_SBASE,
    WJ_FIELD_NO_BASE, // The value of SBASE that means none.
    WJ_FIELD_SOFFSET,
    WJ_FIELD_HAS_SOFFSET,
    WJ_FIELD_OFFSET,
    WJ_FIELD_HAS_OFFSET,
    WJ_FIELD_OFFSET1,
    WJ_FIELD_GLC,
    WJ_FIELD_SLC,
    WJ_FIELD_DLC,
    WJ_FIELD_SCC,
    WJ_FIELD_SC0,
    WJ_FIELD_NT,
    WJ_FIELD_SC1,
    WJ_FIELD_HINT,
    WJ_FIELD_SCOPE,
    WJ_FIELD_TFE,
    WJ_FIELD_GDS,
    WJ_FIELD_HAS_GDS, // Any instruction may use the global data share.
    WJ_FIELD_LDS,
    WJ_FIELD_IDXEN,
    WJ_FIELD_OFFEN,
    WJ_FIELD_DATA_FORMAT,
    WJ_FIELD_NUMBER_FORMAT,

    WJ_FIELD_DMASK,
    WJ_FIELD_DIM,
    WJ_FIELD_LAYERED,
    WJ_FIELD_UNORM,
    WJ_FIELD_A16,
    WJ_FIELD_D16,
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
    WJ_READ_DEPENDENCIES,
    WJ_READ_DELAY,
    WJ_READ_VERSION,

    WJ_READ_COUNTERS,
    WJ_READ_BRANCH,
    WJ_READ_HWREG,
    WJ_READ_PREFETCH_OFFSET,

    // Addresses whose size depends on other fields.
    WJ_READ_GLOBAL_ADDRESS,
    WJ_READ_SCRATCH_ADDRESS,
    WJ_READ_BUFFER_ADDRESS,
    WJ_READ_SMEM_OFFSET,
} wj_reading;

typedef enum {
    WJ_ROW_SUFFIX = 1 << 0,          // Its name says which form it is in. e64 implies this.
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
    WJ_ROW_GDS = 1 << 11,            // May use the global data share, even where no others can.
    WJ_ROW_NO_DATA = 1 << 12,        // Moves nothing through a cache, so ignores cache bits.
    WJ_ROW_SWAPPED = 1 << 13,        // Encodes its two data operands in the other order than gfx9.
    WJ_ROW_BYTE_SOURCE = 1 << 14,    // op_sel chooses a byte of its first source...
    WJ_ROW_BYTE_RESULT = 1 << 15,    // ...or of its result.
    WJ_ROW_LANE_CONTROLS = 1 << 16,  // op_sel holds fetch_inactive and bound_ctrl.
    WJ_ROW_SIGNS = 1 << 17,          // neg_lo says which sources hold signed elements.
    WJ_ROW_NEGATES = 1 << 18,        // blgp says which sources to negate.
    WJ_ROW_FORMATS = 1 << 19, // cbsz and blgp are the formats, and so give the sizes, of A and B.
    WJ_ROW_SPREAD = 1 << 20,  // Its data is spread over the wave. The row has gfx12's wave32 sizes.
    WJ_ROW_WRITES_EXEC = 1 << 21,  // Its result goes to EXEC alone, and is not in the text.
    WJ_ROW_WHOLE_RESULT = 1 << 22, // Its SDWA form cannot choose a part of the result.
} wj_row_flag;

enum { WJ_NO_SLOT = 0xff, WJ_MATCHED_WORDS = 3 };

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
    uint16_t name; // Into wj_mnemonics.
    uint32_t flags;
    wj_family family;
    uint8_t operand_count;
    wj_row_operand operands[WJ_MAX_ROW_OPERANDS]; // In the order of the assembly text.
} wj_row;

// A field's value is its bits * scale + bias. One that the form lacks is all zero, and reads as 0.
typedef struct {
    struct {
        uint8_t first, width;
    } parts[3]; // From the low bits up.
    uint8_t scale;
    bool is_signed;
    uint16_t bias;
} wj_field_layout;

typedef struct {
    uint32_t mask[WJ_MATCHED_WORDS], match[WJ_MATCHED_WORDS];
    uint32_t first_index; // Where its opcodes start in wj_row_index.
    uint8_t word_count;
    bool allows_literal;
    char suffix[10];
    wj_field_layout fields[WJ_FIELD_COUNT];
} wj_form;

typedef struct {
    uint16_t first_form, end_form;
} wj_target_entry;

extern const char wj_mnemonics[][WJ_MNEMONIC_SIZE]; // By opcode, and then the later names.
extern const wj_row wj_rows[];
extern const wj_form wj_forms[];
extern const wj_target_entry wj_targets[WJ_TARGET_COUNT];
extern const uint16_t wj_row_index[]; // Into wj_rows; 0 for an opcode that does not exist.

static inline bool wj_has_field(const wj_instruction *instruction, wj_field_name name) {
    return wj_forms[instruction->form].fields[name].scale != 0;
}

static inline int32_t wj_read_field(const wj_instruction *instruction, wj_field_name name) {
    const wj_field_layout *field = &wj_forms[instruction->form].fields[name];
    int32_t bits = 0;
    unsigned width = 0;
    for (size_t i = 0; i < WJ_COUNT(field->parts) && field->parts[i].width; i++) {
        unsigned first = field->parts[i].first;
        bits |= wj_field(instruction->words[first / 32], first % 32, field->parts[i].width)
                << width;
        width += field->parts[i].width;
    }
    if (field->is_signed && width && bits >> (width - 1))
        bits -= 1 << width;
    return bits * field->scale + field->bias;
}

// The row that the instruction's form and opcode select, or NULL.
static inline const wj_row *wj_row_of(const wj_instruction *instruction) {
    uint32_t first_index = wj_forms[instruction->form].first_index;
    unsigned number = wj_row_index[first_index + wj_read_field(instruction, WJ_FIELD_OPCODE)];
    return number ? &wj_rows[number] : NULL;
}

static inline unsigned wj_slot_of(const wj_row *row, const wj_row_operand *spec) {
    enum { DATA = 3, DATA2 = 4 };
    bool swaps = row->flags & WJ_ROW_SWAPPED && spec->slot >= DATA;
    return swaps ? DATA + DATA2 - spec->slot : spec->slot;
}

static inline unsigned wj_scalar_number(wj_target target, unsigned encoded) {
    bool swaps = wj_facts[target].swaps_m0_and_null && encoded / 2 == WJ_REG_M0 / 2;
    return swaps ? encoded ^ 1 : encoded;
}

// The steps of decoding, in their order. Each returns false if the instruction is illegal.
bool wj_decode_memory_fields(wj_instruction *instruction, const wj_row *row);
bool wj_decode_operands(wj_instruction *instruction, const wj_row *row, unsigned wave_size,
                        size_t words_available);
bool wj_decode_modifiers(wj_instruction *instruction, const wj_row *row);

void wj_read_cache_policy(wj_instruction *instruction, bool is_atomic);
void wj_decode_image(wj_instruction *in);
