// Decodes and disassembles AMD GPU machine code.
//
// A decoded instruction is normalised: every form of a mnemonic (e32, e64, SDWA, DPP) gives the
// same opcode and the same operand positions, so that no user needs to look at encoding bits.
// An instruction that was renamed keeps the opcode of its oldest name: gfx11's global_load_b32 is
// WJ_GLOBAL_LOAD_DWORD, v_add_nc_u32 is WJ_V_ADD_U32, and gfx12's v_min_num_f32 is WJ_V_MIN_F32.
#pragma once

#include "isa/image_form.h"
#include "isa/opcodes.h" // Generated: wj_opcode (WJ_V_ADD_F32, ...) and WJ_OPCODE_COUNT.
#include "target/target.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WJ_MAX_INSTRUCTION_WORDS = 5,
    WJ_MAX_DESTINATIONS = 2,
    WJ_MAX_SOURCES = 5,
    WJ_DISASSEMBLY_SIZE = 256, // Holds the text of any instruction.
};

// Scalar registers have gfx9's numbers on every target. From gfx10 on, 102 to 105 are plain ones.
enum {
    WJ_REG_FLAT_SCRATCH = 102,
    WJ_REG_XNACK_MASK = 104,
    WJ_REG_VCC = 106,
    WJ_REG_TTMP0 = 108,
    WJ_REG_M0 = 124,
    WJ_REG_NULL = 125, // Reads as zero and ignores writes, at any width.
    WJ_REG_EXEC = 126,
    WJ_REG_AGPR0 = 256, // Accumulation registers are vector registers 256 to 511.
};

// Read-only scalar sources.
typedef enum {
    WJ_SPECIAL_SHARED_BASE = 235,
    WJ_SPECIAL_SHARED_LIMIT = 236,
    WJ_SPECIAL_PRIVATE_BASE = 237,
    WJ_SPECIAL_PRIVATE_LIMIT = 238,
    WJ_SPECIAL_POPS_EXITING_WAVE_ID = 239,
    WJ_SPECIAL_VCCZ = 251,
    WJ_SPECIAL_EXECZ = 252,
    WJ_SPECIAL_SCC = 253,
} wj_special_source;

typedef enum __attribute__((packed)) {
    WJ_OPERAND_NONE,
    WJ_OPERAND_SGPR,     // `reg + dwords` is at most 128, unless it is NULL.
    WJ_OPERAND_VGPR,     // `reg + dwords` is at most 512.
    WJ_OPERAND_CONSTANT, // An inline constant, a literal or an immediate field, in `value`.
    WJ_OPERAND_SPECIAL,  // `reg` is a wj_special_source.
} wj_operand_kind;

// What an operand holds. B is plain bits; operands wider than one element repeat it.
typedef enum __attribute__((packed)) {
    WJ_DATA_NONE,
    WJ_DATA_B16,
    WJ_DATA_I16,
    WJ_DATA_U16,
    WJ_DATA_BF16,
    WJ_DATA_F16,
    WJ_DATA_B32,
    WJ_DATA_I32,
    WJ_DATA_U32,
    WJ_DATA_F32,
    WJ_DATA_B64,
    WJ_DATA_I64,
    WJ_DATA_U64,
    WJ_DATA_F64,
    WJ_DATA_PK_I16, // Two elements, chosen by `half`.
    WJ_DATA_PK_U16,
    WJ_DATA_PK_BF16,
    WJ_DATA_PK_F16,
    WJ_DATA_PK_B32,
    WJ_DATA_PK_F32,
    WJ_DATA_MASK, // One bit per lane in scalar registers: two dwords in wave64, one in wave32.
} wj_data_type;

static inline bool wj_is_16_bit(wj_data_type type) {
    return type >= WJ_DATA_B16 && type <= WJ_DATA_F16;
}

static inline bool wj_is_64_bit(wj_data_type type) {
    return type >= WJ_DATA_B64 && type <= WJ_DATA_F64;
}

// The part of a register that is read or written, from SDWA, op_sel or a register's .l or .h.
typedef enum __attribute__((packed)) {
    WJ_SELECT_DWORD, // No selection: a 16-bit source is the low half.
    WJ_SELECT_BYTE0,
    WJ_SELECT_BYTE1,
    WJ_SELECT_BYTE2,
    WJ_SELECT_BYTE3,
    WJ_SELECT_WORD0,
    WJ_SELECT_WORD1,
} wj_select;

// What happens to the bits of a destination outside its selection.
typedef enum __attribute__((packed)) {
    WJ_UNUSED_ZERO,
    WJ_UNUSED_SIGN_EXTEND, // Bits above take the sign, bits below are zero.
    WJ_UNUSED_PRESERVE,
} wj_unused_bits;

typedef struct {
    // A constant's bits as a register would hold them, before `select`, `half` and modifiers:
    // 1.0 is 0x3c00 for F16 and PK_F16, and a literal is in the high dword for F64. A matrix
    // operand has this value in every element.
    uint64_t value;
    uint16_t reg;
    wj_operand_kind kind;
    wj_data_type type;
    uint8_t dwords;
    bool is_literal;       // The constant came from the word after the instruction.
    wj_select select;      // A 16-bit ALU destination always has a selection, even without SDWA.
    wj_unused_bits unused; // Destinations only.
    uint8_t half[2];       // Packed sources: the half that feeds the low and the high result.
    bool sext;             // Sign-extend the selection; otherwise zero-extend it.
    bool abs;              // Applied before `neg`.
    bool neg;              // For packed sources, applies to the input of the low result...
    bool neg_hi;           // ...and this to the input of the high result.
} wj_operand;

// The kind of instruction, whatever form it came in.
typedef enum __attribute__((packed)) {
    WJ_FAMILY_SALU,    // SOP1, SOP2, SOPC and SOPK
    WJ_FAMILY_CONTROL, // SOPP
    WJ_FAMILY_SMEM,
    WJ_FAMILY_VALU,    // VOP1, VOP2 and VOP3
    WJ_FAMILY_COMPARE, // VOPC
    WJ_FAMILY_PACKED,  // VOP3P, except matrix instructions
    WJ_FAMILY_MATRIX,
    WJ_FAMILY_DS,
    WJ_FAMILY_FLAT,
    WJ_FAMILY_GLOBAL,
    WJ_FAMILY_SCRATCH,
    WJ_FAMILY_BUFFER,
    WJ_FAMILY_TYPED_BUFFER,
    WJ_FAMILY_IMAGE,    // With ray tracing. Only what is emulated has its operands decoded.
    WJ_FAMILY_GRAPHICS, // Exports and interpolation. Only named: no operands are decoded.
} wj_family;

typedef enum __attribute__((packed)) {
    WJ_OMOD_NONE,
    WJ_OMOD_MUL2,
    WJ_OMOD_MUL4,
    WJ_OMOD_DIV2,
} wj_omod;

typedef enum __attribute__((packed)) {
    WJ_DPP_NONE,
    WJ_DPP_QUAD_PERM, // `argument` holds four 2-bit lane numbers.
    WJ_DPP_ROW_SHL,   // `argument` is the distance, for all shifts and rotations.
    WJ_DPP_ROW_SHR,
    WJ_DPP_ROW_ROR,
    WJ_DPP_WAVE_SHL,
    WJ_DPP_WAVE_ROL,
    WJ_DPP_WAVE_SHR,
    WJ_DPP_WAVE_ROR,
    WJ_DPP_ROW_MIRROR,
    WJ_DPP_ROW_HALF_MIRROR,
    WJ_DPP_ROW_BCAST15,
    WJ_DPP_ROW_BCAST31,
    WJ_DPP_ROW_SHARE,  // row_newbcast: every lane reads lane `argument` of its row.
    WJ_DPP_ROW_XMASK,  // Every lane reads the lane of its row whose number differs by `argument`.
    WJ_DPP_OCTET_PERM, // DPP8: `argument` holds eight 3-bit lane numbers. Both masks are full.
} wj_dpp_kind;

// A lane permutation of src[0]. v_permlane* have kind NONE, and use the two flags alone.
typedef struct {
    wj_dpp_kind kind;
    uint8_t row_mask;
    uint8_t bank_mask;
    bool bound_ctrl;     // A lane with no valid source reads zero; otherwise it is not written.
    bool fetch_inactive; // A lane that EXEC disables is a valid source.
    uint32_t argument;
} wj_dpp;

enum { WJ_NO_WAIT = 0xff };

// Operand positions follow the VOP3 form, with implicit operands made explicit:
//   compare                 dst[0] mask; v_cmpx also writes EXEC, which from gfx10 on is dst[0]
//   v_addc_co_u32 and kin   dst[1] carry out, src[2] carry in; v_div_scale and v_mad_u64_u32 too
//   v_cndmask_b32           src[2] mask             v_div_fmas   src[3] VCC
//   v_mac, v_fmac, v_dot*c  src[2] is dst[0]        v_swap_b32   dst[1] is src[0], src[1] dst[0]
//   *madmk, *fmaak and kin  src[0] * src[1] + src[2], with the literal in its place
//   v_dot* (VOP3P)          `half` moves the halves of factors of any type. A float sum has `abs`
//   v_*_mix*                each source is F32, or F16 with a `select`
//   fp8 and fp4 conversions the byte or half that is read or written is the operand's `select`
//   v_bitop3                src[3] truth table      s_fmac       src[2] is dst[0]
//   v_dot*_iu*, v_wmma_*iu* a source's `sext` says that its elements are signed
//   matrix                  src[0] A, src[1] B, src[2] C, which for a sparse one is dst[0]. `neg`,
//                           `neg_hi` and `abs` apply to the elements. gfx11's 16-bit C and result
//                           have a `select`. `dwords` follows the wave size and the formats.
//   v_smfmac, v_swmmac      src[3] indices          v_mfma_scale src[3], src[4] scale bytes
//   s_movk, s_cmovk         src[0] immediate, extended by its type
//   s_cmpk, s_addk, s_mulk  src[0] register, src[1] immediate
//   s_setreg*               src[0] value; the register is in `hwreg`, as for s_getreg
//   s_waitcnt_*cnt          src[0] register, src[1] immediate; `wait` takes the immediate alone
//   other SOPP              src[0] immediate, if it has one; branches and s_call use `offset`
// SCC, EXEC, M0 and the old value of a partly written destination are not listed.
typedef struct {
    wj_opcode opcode;
    wj_family family;
    uint8_t word_count; // Including any literal. Of the whole pair, if `dual`.
    bool dual;          // One of a VOPD pair: see wj_decode_second.
    uint8_t destination_count;
    uint8_t source_count; // Both counts include operands of kind NONE in between.

    // For memory, dst[0] is what a load or atomic returns, and NONE if it returns nothing.
    wj_operand dst[WJ_MAX_DESTINATIONS];
    union {
        wj_operand src[WJ_MAX_SOURCES];
        struct {
            // Per lane. Flat: 64 bits. Global: 64 bits, or a 32-bit offset from `base`. DS and
            // scratch: 32 bits. Buffer: the index, then the offset, as `idxen` and `offen` say.
            // From gfx942 and gfx11 on, scratch may have both this and `base`, or neither.
            wj_operand address;
            wj_operand base;          // Scalar: an address, or a buffer's or image's descriptor.
            wj_operand scalar_offset; // SMEM and buffers. For images, the sampler.
            wj_operand data;          // Stores and atomics; cmpswap has {new, compare} here.
            wj_operand data2;         // DS only. ds_cmpst compares with `data` and stores this.
        };
    };

    bool clamp;
    wj_omod omod;
    // A modifier is set that fits no other field here, such as op_sel on a 32-bit operand.
    bool has_stray_modifier;
    wj_dpp dpp;
    struct {
        uint8_t cbsz, abid, blgp; // For *_f8f6f4, `cbsz` and `blgp` are the formats of A and B.
        uint8_t index_key;        // v_swmmac: which part of src[3] holds the indices.
    } matrix;

    // Memory: bytes. Branch: bytes from the end of this instruction. ds_swizzle: the pattern.
    // DS with two addresses: `offset` and `offset1` count elements (64 of them for st64).
    int32_t offset;
    int32_t offset1;
    // An atomic returns a value, or another access is coherent beyond its compute unit: glc, sc0,
    // sc1 or a scope above the unit's.
    bool glc;
    bool slc; // The data is not expected to be used again: slc, nt or such a temporal hint.
    bool dlc;
    bool has_scope; // The encoding gives one, in sc0 and sc1 or in a field.
    uint8_t scope;  // 0 to 3: the wave or its unit, the workgroup, the GPU, or the system.
    bool tfe;       // dst[0] ends in an extra dword, which says whether the buffer access failed.
    bool gds;
    bool lds; // The load writes to LDS, as global_load_lds_* do. dst[0] is NONE, but has a size.
    bool idxen, offen;
    uint8_t data_format, number_format; // Typed buffers. From gfx10 on, the first holds both.
    struct {
        wj_image_form form;
        // The vector register of each dword of the address. On gfx9, all that it might have.
        uint8_t address[WJ_MAX_IMAGE_ADDRESS], address_count;
    } image;

    struct {
        // s_waitcnt and s_wait_*: how many may stay outstanding, or WJ_NO_WAIT. gfx10 counts
        // stores apart from `vm`. gfx12 calls `vm` loadcnt, and splits `lgkm` into `ds` and `km`.
        // It also counts samples apart from loads.
        uint8_t vm, exp, lgkm, store, ds, km, sample;
    } wait;
    struct {
        uint8_t id, offset, size; // `size` is 1 to 32 bits.
    } hwreg;

    // For the disassembler.
    wj_target target;
    uint16_t form;
    uint32_t words[WJ_MAX_INSTRUCTION_WORDS];
} wj_instruction;

static inline bool wj_is_vector_memory(const wj_instruction *in) {
    return in->family >= WJ_FAMILY_FLAT && in->family <= WJ_FAMILY_IMAGE;
}

// Whether `wait.sample` counts it, and not `wait.vm`.
bool wj_counts_as_sample(const wj_instruction *in);

static inline bool wj_waits_at_barrier(const wj_instruction *in) {
    return in->opcode == WJ_S_BARRIER || in->opcode == WJ_S_BARRIER_WAIT;
}

// It ends the wave, or jumps to an address in registers and does not come back.
static inline bool wj_ends_path(const wj_instruction *in) {
    return in->opcode == WJ_S_ENDPGM || in->opcode == WJ_S_ENDPGM_SAVED ||
           in->opcode == WJ_S_SETPC_B64 || in->opcode == WJ_S_RFE_B64;
}

// Decodes the instruction at `words`. Returns false if it is illegal or longer than `word_count`.
// Safe on any bytes.
bool wj_decode(wj_target target, unsigned wave_size, const uint32_t *words, size_t word_count,
               wj_instruction *instruction);

// A VOPD pair is two ordinary instructions in the same words, and both read their operands before
// either writes. wj_decode gives the first, with `dual` set, and this gives the second.
void wj_decode_second(const wj_instruction *first, wj_instruction *second);

// Writes the instruction in llvm-mc's syntax, cut to fit `size` and always terminated.
void wj_disassemble(const wj_instruction *instruction, char *text, size_t size);

// The oldest mnemonic, without a form suffix, such as "v_add_f32".
const char *wj_opcode_name(wj_opcode opcode);
