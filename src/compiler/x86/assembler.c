#include "compiler/x86/assembler.h"

#include "util/util.h"

#include <string.h>

enum { LONGEST_INSTRUCTION = 16 };

static uint8_t *room_for(wj_bytes *to, size_t size) {
    if (WJ_UNLIKELY(to->size + size >= to->capacity)) {
        to->capacity = (uint32_t)(2 * (to->size + size) + 4096);
        to->bytes = wj_reallocate(to->bytes, to->capacity, 1);
    }
    return to->bytes + to->size;
}

void wj_put_bytes(wj_bytes *to, const void *bytes, size_t size) {
    if (size)
        memcpy(room_for(to, size), bytes, size);
    to->size += (uint32_t)size;
}

static uint8_t *put_operands(uint8_t *next, unsigned reg, wj_rm rm) {
    unsigned mod = rm.is_register ? 3 : rm.offset == (int8_t)rm.offset ? 1 : 2;
    bool has_sib = !rm.is_register && (rm.index != NO_INDEX || rm.base % 8 == RSP);
    *next++ = (uint8_t)(mod << 6 | reg % 8 << 3 | (has_sib ? RSP : rm.base % 8));
    if (has_sib)
        *next++ = (uint8_t)(rm.scale << 6 | rm.index % 8 << 3 | rm.base % 8);
    memcpy(next, &rm.offset, sizeof rm.offset);
    return next + (mod == 3 ? 0 : mod == 1 ? 1 : sizeof rm.offset);
}

void wj_encode(wj_bytes *to, uint32_t opcode, unsigned reg, wj_rm rm, unsigned third) {
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    uint8_t *next = room_for(to, LONGEST_INSTRUCTION);
    unsigned map = wj_field(opcode, 8, 2), prefix = wj_field(opcode, 10, 2);
    unsigned wide = !!(opcode & WIDE), high_bits = reg / 8 << 2 | rm.index / 8 << 1 | rm.base / 8;
    if (opcode & (VEX_128 | VEX_256)) {
        *next++ = 0xc4;
        *next++ = (uint8_t)(~high_bits << 5 | map);
        *next++ = (uint8_t)(wide << 7 | ~third % 16 << 3 | !!(opcode & VEX_256) << 2 | prefix);
    } else {
        if (prefix)
            *next++ = prefixes[prefix];
        if (wide || high_bits)
            *next++ = (uint8_t)(0x40 | wide << 3 | high_bits);
        if (map)
            *next++ = 0x0f;
    }
    *next++ = (uint8_t)opcode;
    next = put_operands(next, reg | wj_field(opcode, DIGIT_SHIFT, 3), rm);
    to->size = (uint32_t)(next - to->bytes);
}

void wj_x86_k(wj_bytes *to, uint32_t opcode, wj_rm rm, int64_t constant) {
    wj_x86(to, opcode, 0, rm);
    wj_put_bytes(to, &constant, opcode & HAS_BYTE ? 1 : 4);
}

void wj_jump_if(wj_bytes *to, wj_cc when, wj_label *label) {
    if (when == ALWAYS)
        WJ_PUT(to, 0xe9);
    else
        WJ_PUT(to, 0x0f, (uint8_t)(0x80 + when));
    uint32_t end = to->size + 4, field = label->place ? label->place - end : label->last_jump;
    wj_put_bytes(to, &field, sizeof field);
    if (!label->place)
        label->last_jump = end;
}

void wj_bind(wj_bytes *to, wj_label *label) {
    label->place = to->size;
    for (uint32_t end = label->last_jump, earlier; end; end = earlier) {
        memcpy(&earlier, to->bytes + end - 4, 4);
        memcpy(to->bytes + end - 4, &(uint32_t){to->size - end}, 4);
    }
}
