// The AVX2 code for one strip of a stage. It is first listed on as many values as it likes, with
// scalar code between. One pass backwards then drops what nothing uses and notes each value's next
// use, and one forwards gives out registers, taking that of the value which is needed last.
//
//     v1 = in memory [rbp + 256]
//     v2 = VADDPS v1, v1        ->     vmovdqu ymm0, [rbp + 256];  vaddps ymm0, ymm0, ymm0
//     v3 = VMULPS v2, v2               (nothing uses v3)
//     store v2 to [rbp + 512]          vmovdqu [rbp + 512], ymm0
#pragma once

#include "compiler/x86/assembler.h"

enum { WJ_STRIP_LANES = 8, WJ_STRIP_BYTES = 32, WJ_SPARE_VECTOR_REGISTER = 15 };

// Most instructions put their result in ModRM's register, and take `a` from VEX and `b` from
// ModRM's operand. These say otherwise, above an opcode's other fields.
enum {
    RESULT_IN_VEX = 1 << 20,
    RESULT_IN_OPERAND = 2 << 20,
    REPLACES_C = 3 << 20,
    C_IN_BYTE = 4 << 20,
    STORES_B = 5 << 20, // These and the rest have no result. A store overwrites the home of `c`.
    B_TO_RCX = 6 << 20,
    SKIPS_UNLESS_B = 7 << 20,
    ENDS_SKIP = 8 << 20,
    OPERAND_ORDER = 15 << 20,
};

enum {
    FLOATS = VEX_256 | MAP_0F,
    V0F = VEX_256 | PREFIX_66 | MAP_0F,
    V38 = VEX_256 | PREFIX_66 | MAP_0F38,
    V3A = VEX_256 | PREFIX_66 | MAP_0F3A | HAS_BYTE,
    SHIFT_K = V0F | HAS_BYTE | RESULT_IN_VEX,

    VLOAD = VEX_256 | PREFIX_F3 | MAP_0F | 0x6f,
    VLOAD_HALF = VEX_128 | PREFIX_F3 | MAP_0F | 0x6f,
    VSTORE = VEX_256 | PREFIX_F3 | MAP_0F | STORES_B | 0x7f,
    VSTORE_HALF = VEX_128 | PREFIX_F3 | MAP_0F | STORES_B | 0x7f,
    VPMASKMOVD = V38 | STORES_B | 0x8e,
    VMOVD = VEX_128 | PREFIX_66 | MAP_0F | 0x6e,
    VMOVMSKPS = FLOATS | B_TO_RCX | 0x50,
    VTESTPS = V38 | SKIPS_UNLESS_B | 0x0e,
    VPBROADCASTB = V38 | 0x78,
    VPBROADCASTW = V38 | 0x79,
    VPBROADCASTD = V38 | 0x58,
    VPBROADCASTQ = V38 | 0x59,
    VPMOVSXBD = V38 | 0x21,
    VPMOVSXWD = V38 | 0x23,
    VPMOVZXBD = V38 | 0x31,
    VPMOVZXWD = V38 | 0x33,

    VPADDB = V0F | 0xfc,
    VPADDD = V0F | 0xfe,
    VPSUBD = V0F | 0xfa,
    VPSUBUSW = V0F | 0xd9,
    VPMULLD = V38 | 0x40,
    VPMULUDQ = V0F | 0xf4,
    VPMULDQ = V38 | 0x28,
    VPMADDUBSW = V38 | 0x04,
    VPMADDWD = V0F | 0xf5,
    VPAND = V0F | 0xdb,
    VPANDN = V0F | 0xdf,
    VPOR = V0F | 0xeb,
    VPXOR = V0F | 0xef,
    VPCMPEQB = V0F | 0x74,
    VPCMPGTB = V0F | 0x64,
    VPCMPEQD = V0F | 0x76,
    VPCMPGTD = V0F | 0x66,
    VPMINUB = V0F | 0xda,
    VPMINUD = V38 | 0x3b,
    VPMINSD = V38 | 0x39,
    VPMAXUD = V38 | 0x3f,
    VPMAXSD = V38 | 0x3d,
    VPSLLVD = V38 | 0x47,
    VPSRLVD = V38 | 0x45,
    VPSRAVD = V38 | 0x46, // With WIDE, two have quads.
    VPSLLW = SHIFT_K | 0x71 | DIGIT(6),
    VPSRLW = SHIFT_K | 0x71 | DIGIT(2),
    VPSRAW = SHIFT_K | 0x71 | DIGIT(4),
    VPSLLD = SHIFT_K | 0x72 | DIGIT(6),
    VPSRLD = SHIFT_K | 0x72 | DIGIT(2),
    VPSRAD = SHIFT_K | 0x72 | DIGIT(4),
    VPSLLQ = SHIFT_K | 0x73 | DIGIT(6),
    VPSRLQ = SHIFT_K | 0x73 | DIGIT(2),

    VPBLENDD = V3A | 0x02,
    VBLENDVPS = V3A | C_IN_BYTE | 0x4a,
    VPBLENDVB = V3A | C_IN_BYTE | 0x4c,
    VPSHUFB = V38 | 0x00,
    VPERMD = V38 | 0x36,
    VPERMQ = V3A | WIDE | 0x00,
    VUNPCKLPS = FLOATS | 0x14,
    VUNPCKHPS = FLOATS | 0x15,
    VUNPCKLPD = V0F | 0x14,
    VUNPCKHPD = V0F | 0x15,
    VSHUFPS = FLOATS | HAS_BYTE | 0xc6,
    VINSERTI128 = V3A | 0x38,
    VEXTRACTI128 = V3A | RESULT_IN_OPERAND | 0x39,

    VSQRTPS = FLOATS | 0x51,
    VADDPS = FLOATS | 0x58,
    VMULPS = FLOATS | 0x59,
    VSUBPS = FLOATS | 0x5c,
    VMINPS = FLOATS | 0x5d,
    VDIVPS = FLOATS | 0x5e,
    VMAXPS = FLOATS | 0x5f,
    VCMPPS = FLOATS | HAS_BYTE | 0xc2,
    VROUNDPS = V3A | 0x08,
    VROUNDPD = V3A | 0x09,
    VFMADD213PS = V38 | REPLACES_C | 0xa8,
    VFMADD231PS = V38 | REPLACES_C | 0xb8,
    VCVTPH2PS = V38 | 0x13,
    VCVTPS2PH = V3A | RESULT_IN_OPERAND | 0x1d,
    VCVTPS2PD = FLOATS | 0x5a,
    VCVTPD2PS = V0F | 0x5a,
    VCVTDQ2PS = FLOATS | 0x5b,
    VCVTTPS2DQ = FLOATS | PREFIX_F3 | 0x5b,
    VCVTDQ2PD = FLOATS | PREFIX_F3 | 0xe6,
    VCVTTPD2DQ = V0F | 0xe6,
};

// A value of eight dwords. Numbers are never used twice, and 0 is none.
typedef uint32_t wj_vector;

typedef struct {
    uint32_t opcode;
    wj_vector a, b, c;
    wj_rm operand; // In place of b, or where it is stored.
    uint8_t byte;
} wj_vector_op;

// Eight lanes of 64 bits: lanes 0, 1, 4 and 5, and then the others.
typedef struct {
    wj_vector half[2];
} wj_zipped;

typedef struct wj_listed wj_listed;

typedef struct {
    wj_listed *list; // Each value is defined by the entry with its number, less `first`.
    uint32_t count, capacity;
    wj_vector first;
    wj_vector skip; // The last SKIPS_UNLESS_B.
    wj_bytes scalar_code;
} wj_strip;

wj_vector wj_strip_add(wj_strip *strip, wj_vector_op op);

// A value that can be had again at any time, by VLOAD or VPBROADCASTD.
wj_vector wj_strip_home(wj_strip *strip, uint32_t opcode, wj_rm home);

// Whether a value belongs to this strip, and not to code in it that may have been skipped.
bool wj_strip_has(const wj_strip *strip, wj_vector value);

// These remember one another's work.
wj_zipped wj_zip(wj_strip *strip, const wj_vector dwords[2]);
void wj_unzip(wj_strip *strip, wj_zipped zipped, wj_vector dwords[2]);

// Writes the code and starts a new strip. It spills to the stack from offset `spills`, and gives
// the end of those.
uint32_t wj_strip_finish(wj_strip *strip, wj_bytes *code, uint32_t spills);
void wj_strip_free(wj_strip *strip);
