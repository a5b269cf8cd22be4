// Encodes the x86-64 instructions that the quick tier uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    NO_INDEX = RSP,
} wj_gpr;

// An opcode has its last byte, and above that these fields.
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 10,
    PREFIX_F3 = 2 << 10,
    PREFIX_F2 = 3 << 10,
    WIDE = 1 << 12, // REX.W or VEX.W.
    VEX_128 = 1 << 13,
    VEX_256 = 1 << 14,
    HAS_BYTE = 1 << 15, // An immediate one follows. The caller adds it.
    DIGIT_SHIFT = 16,   // What some have in place of a register.
};
#define DIGIT(n) ((n) << DIGIT_SHIFT)

// A register and then an operand, in Intel's order, unless the name says otherwise.
enum {
    ADD = 0x03,
    OR = 0x0b,
    AND = 0x23,
    SUB = 0x2b,
    XOR = 0x33,
    CMP = 0x3b,
    OR_INTO = 0x09,
    AND_INTO = 0x21,
    SUB_FROM = 0x29,
    ADD_TO = 0x01,
    MOV = 0x8b,
    STORE = 0x89,
    STORE_BYTE = 0x88,
    STORE_WORD = PREFIX_66 | 0x89,
    MOVSXD = WIDE | 0x63,
    MOVZX_BYTE = MAP_0F | 0xb6,
    LEA = WIDE | 0x8d,
    IMUL = MAP_0F | 0xaf,
    SBB = 0x1b,
    CMOV = MAP_0F | 0x40,
    SET = MAP_0F | 0x90, // Plus a wj_cc.
    NOT = 0xf7 | DIGIT(2),
    NEG = 0xf7 | DIGIT(3),
    CALL = 0xff | DIGIT(2),
    PREFETCH = MAP_0F | 0x18 | DIGIT(1),
    SHLX = VEX_128 | PREFIX_66 | MAP_0F38 | 0xf7,
    SHRX = VEX_128 | PREFIX_F2 | MAP_0F38 | 0xf7,
    SARX = VEX_128 | PREFIX_F3 | MAP_0F38 | 0xf7,
    BZHI = VEX_128 | MAP_0F38 | 0xf5,
    VLDMXCSR = VEX_128 | MAP_0F | 0xae | DIGIT(2),
    // An operand and a constant.
    ADD_K = 0x81 | DIGIT(0),
    AND_K = 0x81 | DIGIT(4),
    SUB_K = 0x81 | DIGIT(5),
    CMP_K = 0x81 | DIGIT(7),
    MOV_K = 0xc7,
    CMP_BYTE_K = HAS_BYTE | 0x80 | DIGIT(7),
    TEST_BYTE_K = HAS_BYTE | 0xf6,
    SHL_K = HAS_BYTE | 0xc1 | DIGIT(4),
    SHR_K = HAS_BYTE | 0xc1 | DIGIT(5),
    SAR_K = HAS_BYTE | 0xc1 | DIGIT(7),
};

typedef enum {
    BELOW = 2,
    NOT_BELOW,
    EQUAL,
    NOT_EQUAL,
    NOT_ABOVE,
    ABOVE,
    NEGATIVE,
    LESS = 12,
    NOT_LESS,
    NOT_GREATER,
    GREATER,
    ALWAYS,
} wj_cc;

// A register, or memory at base + (index << scale) + offset.
typedef struct {
    uint8_t base, index, scale;
    bool is_register;
    int32_t offset;
} wj_rm;

static inline wj_rm wj_in(unsigned reg) {
    return (wj_rm){.base = (uint8_t)reg, .is_register = true};
}

static inline wj_rm wj_from(wj_gpr base, int64_t offset) {
    return (wj_rm){.base = (uint8_t)base, .index = NO_INDEX, .offset = (int32_t)offset};
}

static inline wj_rm wj_past(wj_rm memory, int64_t bytes) {
    memory.offset += (int32_t)bytes;
    return memory;
}

static inline wj_rm wj_indexed(wj_rm memory, wj_gpr index, unsigned size) {
    memory.index = (uint8_t)index;
    memory.scale = (uint8_t)__builtin_ctz(size);
    return memory;
}

typedef struct {
    uint8_t *bytes;
    uint32_t size, capacity;
} wj_bytes;

// Both are offsets in the code, or 0. Jumps that wait for the place are chained through their
// displacements.
typedef struct {
    uint32_t place, last_jump;
} wj_label;

void wj_put_bytes(wj_bytes *to, const void *bytes, size_t size);
#define WJ_PUT(to, ...)                                                                            \
    wj_put_bytes(to, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

// `third` is for VEX's further register.
void wj_encode(wj_bytes *to, uint32_t opcode, unsigned reg, wj_rm rm, unsigned third);

static inline void wj_x86(wj_bytes *to, uint32_t opcode, unsigned reg, wj_rm rm) {
    wj_encode(to, opcode, reg, rm, 0);
}

void wj_x86_k(wj_bytes *to, uint32_t opcode, wj_rm rm, int64_t constant);
void wj_jump_if(wj_bytes *to, wj_cc when, wj_label *label);
void wj_bind(wj_bytes *to, wj_label *label);
