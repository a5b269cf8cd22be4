#include "compiler/x86/strip.h"

#include "util/util.h"

#include <stdlib.h>

enum { REGISTERS = WJ_SPARE_VECTOR_REGISTER, NOWHERE = UINT8_MAX };

struct wj_listed {
    wj_vector_op op;
    uint32_t scalar_end; // Of the scalar code that comes before it.
    uint32_t later[3];   // The next uses of a, b and c. These count entries, and 0 is none.
    // Of its value.
    uint32_t next_use;
    uint32_t reload; // The opcode that fetches it from `home`, if it has one.
    wj_rm home;
    uint8_t reg;
    bool is_skipped;
    wj_vector high; // The dword that it was last zipped with.
    wj_zipped zipped;
};

static wj_listed *entry(const wj_strip *strip, wj_vector value) {
    return &strip->list[value - strip->first - 1];
}

static uint32_t order_of(const wj_listed *listed) {
    return listed->op.opcode & OPERAND_ORDER;
}

wj_vector wj_strip_add(wj_strip *strip, wj_vector_op op) {
    if (strip->count == strip->capacity) {
        strip->capacity = 2 * strip->capacity + 256;
        strip->list = wj_reallocate(strip->list, strip->capacity, sizeof *strip->list);
    }
    strip->list[strip->count++] =
        (wj_listed){.op = op, .scalar_end = strip->scalar_code.size, .reg = NOWHERE};
    wj_vector made = strip->first + strip->count;
    if (op.opcode == VTESTPS)
        strip->skip = made;
    for (wj_vector value = strip->skip; op.opcode == ENDS_SKIP && value < made; value++)
        entry(strip, value)->is_skipped = !entry(strip, value)->reload;
    return made;
}

wj_vector wj_strip_home(wj_strip *strip, uint32_t opcode, wj_rm home) {
    wj_vector made = wj_strip_add(strip, (wj_vector_op){0});
    entry(strip, made)->reload = opcode;
    entry(strip, made)->home = home;
    return made;
}

bool wj_strip_has(const wj_strip *strip, wj_vector value) {
    return value > strip->first && !entry(strip, value)->is_skipped;
}

static void remember(wj_strip *strip, const wj_vector dwords[2], wj_zipped zipped) {
    entry(strip, dwords[0])->high = dwords[1];
    entry(strip, dwords[0])->zipped = zipped;
}

wj_zipped wj_zip(wj_strip *strip, const wj_vector dwords[2]) {
    wj_zipped zipped = entry(strip, dwords[0])->zipped;
    if (entry(strip, dwords[0])->high == dwords[1] && wj_strip_has(strip, zipped.half[0]))
        return zipped;
    for (unsigned i = 0; i < 2; i++)
        zipped.half[i] = wj_strip_add(
            strip, (wj_vector_op){i ? VUNPCKHPS : VUNPCKLPS, .a = dwords[0], .b = dwords[1]});
    remember(strip, dwords, zipped);
    return zipped;
}

void wj_unzip(wj_strip *strip, wj_zipped zipped, wj_vector dwords[2]) {
    for (unsigned i = 0; i < 2; i++)
        dwords[i] = wj_strip_add(strip, (wj_vector_op){VSHUFPS, zipped.half[0], zipped.half[1],
                                                       .byte = i ? 0xdd : 0x88});
    remember(strip, dwords, zipped);
}

static void find_uses(wj_strip *strip) {
    for (uint32_t i = strip->count; i > 0; i--) {
        wj_listed *listed = &strip->list[i - 1];
        if (!listed->next_use && order_of(listed) < STORES_B)
            listed->op.opcode = 0;
        wj_vector used[] = {listed->op.a, listed->op.b, listed->op.c};
        for (unsigned k = 0; k < 3 && listed->op.opcode; k++)
            listed->later[k] = used[k] ? entry(strip, used[k])->next_use : 0;
        for (unsigned k = 0; k < (order_of(listed) == STORES_B ? 2U : 3U) && listed->op.opcode; k++)
            if (used[k])
                entry(strip, used[k])->next_use = i;
    }
}

typedef struct {
    wj_strip *strip;
    wj_bytes *code;
    uint32_t spills;
    wj_listed *holders[REGISTERS];
    unsigned taken, pinned; // Sets of registers. The instruction at hand needs the second.
    // As they were when a skip began.
    wj_listed *earlier_holders[REGISTERS];
    uint32_t earlier_reloads[REGISTERS];
    wj_label skipped;
} allocator;

static void release(allocator *a, wj_listed *value) {
    if (value->reg == NOWHERE)
        return;
    a->holders[value->reg] = NULL;
    a->taken &= ~(1U << value->reg);
    value->reg = NOWHERE;
}

static unsigned hold(allocator *a, wj_listed *value, unsigned reg) {
    a->holders[reg] = value;
    a->taken |= 1U << reg;
    a->pinned |= 1U << reg;
    return value->reg = (uint8_t)reg;
}

static unsigned free_registers(const allocator *a) {
    return ~(a->taken | a->pinned) & (unsigned)wj_low_bits(REGISTERS);
}

static unsigned find_register(allocator *a) {
    if (free_registers(a))
        return (unsigned)__builtin_ctz(free_registers(a));
    unsigned best = 0;
    uint64_t best_score = 0;
    for (unsigned reg = 0; reg < REGISTERS; reg++) {
        const wj_listed *value = a->holders[reg];
        uint64_t score = a->pinned >> reg & 1 ? 0 : value->next_use + (value->reload ? 32 : 0);
        best = score > best_score ? reg : best;
        best_score = WJ_MAX(score, best_score);
    }
    wj_listed *evicted = a->holders[best];
    if (!evicted->reload) {
        evicted->reload = VLOAD;
        evicted->home = wj_from(RSP, a->spills);
        a->spills += WJ_STRIP_BYTES;
        wj_x86(a->code, VSTORE, best, evicted->home);
    }
    release(a, evicted);
    return best;
}

static unsigned in_register(allocator *a, wj_listed *value) {
    if (value->reg == NOWHERE)
        wj_x86(a->code, value->reload, hold(a, value, find_register(a)), value->home);
    return value->reg;
}

static wj_rm operand_of(allocator *a, const wj_listed *listed) {
    if (!listed->op.b)
        return listed->op.operand;
    wj_listed *value = entry(a->strip, listed->op.b);
    uint32_t order = order_of(listed);
    bool may_stay = value->reg == NOWHERE && value->reload == VLOAD &&
                    (!order || order == REPLACES_C || order == C_IN_BYTE);
    return may_stay && !(listed->later[1] && free_registers(a)) ? value->home
                                                                : wj_in(in_register(a, value));
}

static void begin_skip(allocator *a) {
    for (unsigned reg = 0; reg < REGISTERS; reg++) {
        a->earlier_holders[reg] = a->holders[reg];
        a->earlier_reloads[reg] = a->holders[reg] ? a->holders[reg]->reload : 0;
    }
    a->skipped = (wj_label){0};
    wj_jump_if(a->code, EQUAL, &a->skipped);
}

// Puts everything back where the way that skipped has it.
static void end_skip(allocator *a) {
    for (unsigned reg = 0; reg < REGISTERS; reg++) {
        const wj_listed *earlier = a->earlier_holders[reg];
        if (earlier && earlier->next_use && earlier->reg != reg)
            wj_x86(a->code, earlier->reload, reg, earlier->home);
    }
    for (unsigned reg = 0; reg < REGISTERS; reg++)
        if (a->holders[reg])
            release(a, a->holders[reg]);
    for (unsigned reg = 0; reg < REGISTERS; reg++) {
        wj_listed *earlier = a->earlier_holders[reg];
        if (earlier && earlier->next_use) {
            hold(a, earlier, reg);
            earlier->reload = a->earlier_reloads[reg];
        }
    }
    wj_bind(a->code, &a->skipped);
}

static void pass_uses(allocator *a, const wj_listed *listed, wj_listed *const used[3]) {
    for (unsigned k = 0; k < 3; k++) {
        if (used[k] && !(used[k]->next_use = listed->later[k]))
            release(a, used[k]);
    }
}

static unsigned place_result(allocator *a, wj_listed *listed, unsigned c) {
    if (order_of(listed) != REPLACES_C) {
        a->pinned &= a->taken; // It may take the register of an argument that ends here.
        return hold(a, listed, find_register(a));
    }
    if (!a->holders[c])
        return hold(a, listed, c);
    wj_x86(a->code, VLOAD, hold(a, listed, find_register(a)), wj_in(c));
    return listed->reg;
}

static void write_instruction(allocator *a, wj_listed *listed) {
    wj_vector_op op = listed->op;
    uint32_t order = order_of(listed);
    wj_listed *used[3] = {op.a ? entry(a->strip, op.a) : NULL, op.b ? entry(a->strip, op.b) : NULL,
                          op.c ? entry(a->strip, op.c) : NULL};
    a->pinned = 0;
    for (unsigned k = 0; k < 3; k++)
        a->pinned |= used[k] && used[k]->reg != NOWHERE ? 1U << used[k]->reg : 0;
    unsigned first = used[0] ? in_register(a, used[0]) : 0;
    unsigned c = used[2] && (order != STORES_B || listed->later[2]) ? in_register(a, used[2]) : 0;
    wj_rm b = operand_of(a, listed);
    if (order == STORES_B && used[2])
        used[2]->reload = 0;
    pass_uses(a, listed, used);
    unsigned result = order < STORES_B ? place_result(a, listed, c) : 0;
    switch (order) {
    case RESULT_IN_VEX: wj_encode(a->code, op.opcode, 0, b, result); break;
    case RESULT_IN_OPERAND: wj_x86(a->code, op.opcode, b.base, wj_in(result)); break;
    case STORES_B: wj_encode(a->code, op.opcode, b.base, op.operand, first); break;
    case B_TO_RCX: wj_x86(a->code, op.opcode, RCX, b); break;
    case SKIPS_UNLESS_B:
        wj_x86(a->code, op.opcode, b.base, b);
        begin_skip(a);
        break;
    default: wj_encode(a->code, op.opcode, result, b, first);
    }
    if (op.opcode & HAS_BYTE)
        WJ_PUT(a->code, order == C_IN_BYTE ? (uint8_t)(c << 4) : op.byte);
}

uint32_t wj_strip_finish(wj_strip *strip, wj_bytes *code, uint32_t spills) {
    allocator a = {.strip = strip, .code = code, .spills = spills};
    find_uses(strip);
    uint32_t copied = 0;
    for (uint32_t i = 0; i <= strip->count; i++) {
        uint32_t end = i < strip->count ? strip->list[i].scalar_end : strip->scalar_code.size;
        if (end > copied)
            wj_put_bytes(code, strip->scalar_code.bytes + copied, end - copied);
        copied = end;
        if (i < strip->count && strip->list[i].op.opcode == ENDS_SKIP)
            end_skip(&a);
        else if (i < strip->count && strip->list[i].op.opcode)
            write_instruction(&a, &strip->list[i]);
    }
    strip->first += strip->count;
    strip->count = strip->scalar_code.size = 0;
    return a.spills;
}

void wj_strip_free(wj_strip *strip) {
    free(strip->list);
    free(strip->scalar_code.bytes);
}
