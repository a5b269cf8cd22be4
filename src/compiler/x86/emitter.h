// What the parts of the quick tier share.
//
// Every uniform value and constant has a home in memory, and scalar code goes from homes to a home
// through RAX, RCX and RDX. A uniform condition there is 64 equal bits, and a per-lane one has a
// bit for each lane. In a strip, a value is a vector for each dword, and a condition is a vector of
// 0 and -1.
#pragma once

#include "compiler/plan/calls.h"
#include "compiler/x86/strip.h"
#include "exec/request.h"

// These survive calls. R10 and R11 serve code that makes a home, which may come at any time.
#define LEADER R15
#define CONSTANTS R14
#define WAVE_INDEX R13
#define STRIP_INDEX R12
#define WAVE RBX
#define STRIP RBP // The wave, plus the strip's offset in a row.

// The start of the stack frame. Homes and spills follow.
typedef struct {
    uint8_t lanes[4 * WJ_STRIP_BYTES]; // What a store takes apart.
    uint64_t caller_stack, place, cohort, sites;
    wj_outcome outcome;
    uint64_t has_run, needs_leave; // Of a loop.
} wj_frame;
#define WJ_IN_FRAME(member) wj_from(RSP, offsetof(wj_frame, member))
#define WJ_IN_WAVE(wave, member) wj_from(wave, offsetof(wj_wave, member))

typedef struct {
    wj_rm home;      // In a value's first slot.
    unsigned epoch;  // The home of an ITEM_RANGE lasts only for one.
    wj_vector lanes; // If the strip has it.
} wj_quick_slot;

typedef struct {
    wj_vector value;  // As later nodes read it.
    wj_vector stored; // As the wave has it.
} wj_quick_row;

enum { WJ_KNOWN_CONSTANTS = 512 };

typedef struct {
    const wj_unit *unit;
    wj_bytes code, constants;
    uint32_t known_constants[WJ_KNOWN_CONSTANTS]; // Offsets, by a hash of the bytes.
    uint32_t frame_bytes, most_frame_bytes;
    unsigned site_count;
    wj_label *miss, fault;

    // Of the block.
    const wj_block *block;
    const wj_plan *plan;
    wj_quick_slot *slots;
    wj_registers leaders_scalars; // Only the first wave has these while a loop runs.
    uint32_t next_scalar;         // The offset of the first scalar temporary that is free.
    bool overflows;               // A wave has too few temporaries.
    unsigned epoch;               // It changes with the wave at hand.

    // Of the stage.
    const wj_stage *stage;
    wj_strip strip;
    wj_vector active;
    wj_rm bracket_result;
    wj_value addressed_form, addressed_base; // What R9 and R8 were last worked out from.
    wj_quick_row rows[WJ_VECTOR_REGISTERS];
} wj_quick;

static inline const wj_node *wj_quick_node(const wj_quick *q, wj_value value) {
    return &q->block->nodes[value];
}

static inline wj_quick_slot *wj_quick_slot_of(const wj_quick *q, wj_piece piece) {
    return &q->slots[q->plan->nodes[piece.value].slot + piece.dword];
}

// homes.c
wj_rm wj_constant_bytes(wj_quick *q, const void *bytes, size_t size);
wj_rm wj_constant(wj_quick *q, uint64_t bits);
wj_rm wj_frame_room(wj_quick *q, unsigned bytes);
wj_rm wj_give_home(wj_quick *q, wj_value value);
wj_rm wj_home_of_piece(wj_quick *q, wj_piece piece, bool pair);
wj_rm wj_home_of(wj_quick *q, wj_value value); // Of at most two dwords, or of a condition's bits.
bool wj_piece_is_constant(const wj_quick *q, wj_piece piece, uint32_t *constant);
void wj_copy_to_wave(wj_quick *q, wj_value value, uint32_t offset);
void wj_copy_to_home(wj_quick *q, wj_value value, wj_rm from);

// waves.c: code between these two runs for each wave from `first` on.
typedef struct {
    wj_label top, next;
    bool is_open;
    bool has_twins; // It ends after the cohort's distinct waves.
} wj_quick_loop;

wj_quick_loop wj_begin_waves(wj_quick *q, unsigned first);
void wj_end_waves(wj_quick *q, wj_quick_loop *loop);
void wj_find_wave(wj_quick *q, wj_gpr to, wj_gpr index);
// Runs what the strip has listed, in each strip that has a lane of `mask`, if that is given.
void wj_run_strips(wj_quick *q, const wj_rm *mask);

// uniform.c and calls.c
void wj_quick_uniform(wj_quick *q, wj_value value);
void wj_quick_call(wj_quick *q, wj_value value);
void wj_call_pointer(wj_quick *q, wj_rm pointer);

// guards.c. These leave the result in RAX.
void wj_quick_translate(wj_quick *q, const wj_node *node);
void wj_quick_row_test(wj_quick *q, const wj_node *node);

// vectors.c: shorthand, and finding per-lane values.
static inline wj_vector wj_v(wj_quick *q, uint32_t opcode, wj_vector a, wj_vector b) {
    return wj_strip_add(&q->strip, (wj_vector_op){opcode, .a = a, .b = b});
}

static inline wj_vector wj_v_byte(wj_quick *q, uint32_t opcode, wj_vector a, wj_vector b,
                                  unsigned byte) {
    return wj_strip_add(&q->strip, (wj_vector_op){opcode, a, b, .byte = (uint8_t)byte});
}

static inline wj_vector wj_v_shift(wj_quick *q, uint32_t opcode, wj_vector a, unsigned count) {
    return wj_v_byte(q, opcode, 0, a, count);
}

static inline wj_vector wj_v_load(wj_quick *q, uint32_t opcode, wj_rm from) {
    return wj_strip_add(&q->strip, (wj_vector_op){opcode, .operand = from});
}

static inline void wj_v_store(wj_quick *q, wj_vector value, wj_rm to) {
    wj_strip_add(&q->strip, (wj_vector_op){VSTORE, .b = value, .operand = to});
}

static inline wj_vector wj_v_select(wj_quick *q, wj_vector when, wj_vector a, wj_vector b) {
    return wj_strip_add(&q->strip, (wj_vector_op){VBLENDVPS, .a = b, .b = a, .c = when});
}

wj_vector wj_v_numbers(wj_quick *q, const uint32_t numbers[WJ_STRIP_LANES]);
wj_vector wj_v_quads(wj_quick *q, uint64_t bits);
wj_vector wj_v_dwords(wj_quick *q, uint32_t bits);

static inline wj_vector wj_v_k(wj_quick *q, uint32_t opcode, wj_vector a, uint32_t bits) {
    return wj_v(q, opcode, a, wj_v_dwords(q, bits));
}

wj_vector wj_lanes_in_mask(wj_quick *q, wj_rm bits);
wj_vector wj_table_lanes(wj_quick *q, uint64_t table);
wj_vector wj_active_lanes(wj_quick *q);
wj_vector wj_vector_of(wj_quick *q, wj_piece piece); // Also of a condition.
void wj_quick_registers(wj_quick *q, wj_value read_or_write);
void wj_quick_keep(wj_quick *q, wj_value value);

// forms.c
typedef struct {
    bool is_constant; // And small.
    int32_t constant;
    wj_piece piece;
} wj_quick_step;

wj_quick_step wj_step_of(const wj_quick *q, wj_value form, unsigned bit);
// Its value in the strip's first lane, in 64 bits. This also changes RCX and RDX.
void wj_form_in_strip(wj_quick *q, wj_value form, wj_gpr to);
wj_vector wj_form_lanes(wj_quick *q, wj_value form);

// integer.c and float.c. They take the dwords of each argument, and give those of the result.
typedef wj_vector wj_dwords[2];
wj_vector wj_v_compare(wj_quick *q, wj_vector a, unsigned relations, wj_vector b);
void wj_quick_integer(wj_quick *q, const wj_node *node, const wj_dwords *s, wj_dwords result);
void wj_quick_float(wj_quick *q, const wj_node *node, const wj_dwords *s, wj_dwords result);

// memory.c: direct accesses.
void wj_quick_load(wj_quick *q, const wj_node *node, wj_vector result[4]);
void wj_quick_store(wj_quick *q, const wj_node *node);

// stage.c
void wj_quick_stage(wj_quick *q, const wj_value *nodes, unsigned count);

// block.c. Says whether it has left the exit value in RAX, and not one in each wave.
bool wj_quick_block(wj_quick *q, const wj_block *block, const wj_registers *live);
