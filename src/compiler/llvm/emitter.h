// What the parts of the code generator share.
//
// A strip is one or more host vectors, its parts. A dword of a part is a vector of i32, and a
// condition one of i1. Two dwords can also be a vector of i64, and each is made from the other only
// when something asks for it. Uniform values are plain integers.
#pragma once

#include "compiler/plan/calls.h"
#include "compiler/plan/sharing.h"
#include "exec/request.h"

#include <llvm-c/Core.h>
#include <string.h>

enum { WJ_MAX_PARTS = 8 };
// AVX2's shuffles are quick only within each quad of dwords, of which a vector has two.
enum { WJ_QUAD = 4, WJ_AVX2_LANES = 2 * WJ_QUAD };

typedef LLVMValueRef wj_llvm;

// A value that is valid while `epoch` is current.
typedef struct {
    wj_llvm value;
    unsigned epoch;
} wj_cached;

// What is at hand of one dword of one node.
typedef struct {
    wj_llvm scalar, scalar_pair; // The pair starts with this dword.
    wj_llvm address;             // Of a copy of the scalar, or the pair, that will not change.
    wj_llvm pair_address;
    wj_llvm advance; // For a TRANSLATE in a loop, how far it has moved since the last round.
    wj_llvm bits;    // For a kept condition, the variable that collects its lanes.
    bool has_home;   // Each wave keeps a uniform value or a condition for later phases...
    uint32_t home;   // ...at this offset.
    wj_cached narrow[WJ_MAX_PARTS], wide[WJ_MAX_PARTS];
    wj_cached loaded[WJ_MAX_PARTS]; // For a direct load, the memory around its lanes.
} wj_slot;

typedef struct {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i1, i8, i32, i64, pointer;
    wj_llvm function, place, cohort, sites;
    wj_llvm leader, wave; // The cohort's first, and the one at hand.
    const wj_unit *unit;
    wj_host host;
    unsigned site_count;
    wj_llvm first_item; // Of the wave at hand among those that forms span, as an i64.
    LLVMBasicBlockRef entry, miss, fault;
    wj_llvm outcome_value, outcome_status; // Variables, for `miss`.

    // Of the block.
    const wj_block *block;
    const wj_plan *plan;
    wj_slot *slots;
    wj_registers leaders_scalars; // Only the first wave has these while a loop runs.
    uint32_t next_scalar;         // The offset of the first scalar temporary that is free.

    // Of the stage.
    const wj_stage *stage;
    unsigned parts;
    wj_llvm lane;                // The strip's first, as an i64.
    LLVMBasicBlockRef preheader; // NULL if the stage has no loop.
    wj_llvm range_bits;          // Of its range, if it has one.
    unsigned epoch, bracket_epoch, epochs;
    LLVMBasicBlockRef before_bracket, after_bracket;
} wj_emitter;

static inline const wj_node *wj_node_at(const wj_emitter *e, wj_value value) {
    return &e->block->nodes[value];
}

static inline wj_slot *wj_slot_of(const wj_emitter *e, wj_piece piece) {
    return &e->slots[e->plan->nodes[piece.value].slot + piece.dword];
}

static inline wj_llvm wj_recall(const wj_emitter *e, wj_cached cached) {
    bool valid = cached.epoch == e->epoch || (e->bracket_epoch && cached.epoch == e->bracket_epoch);
    return valid ? cached.value : NULL;
}

static inline wj_llvm wj_remember(const wj_emitter *e, wj_cached *cached, wj_llvm value) {
    *cached = (wj_cached){value, e->bracket_epoch ? e->bracket_epoch : e->epoch};
    return value;
}

// llvm.c: shorthand. Types and constants follow the shape of `like`, a scalar or a vector.
unsigned wj_count_of(wj_llvm vector);
LLVMTypeRef wj_shaped(wj_llvm like, LLVMTypeRef element);
wj_llvm wj_k(wj_llvm like, uint64_t bits);
wj_llvm wj_i64(const wj_emitter *e, uint64_t bits);
wj_llvm wj_binary(wj_emitter *e, LLVMOpcode op, wj_llvm a, wj_llvm b);
wj_llvm wj_binary_k(wj_emitter *e, LLVMOpcode op, wj_llvm a, uint64_t bits);
wj_llvm wj_test(wj_emitter *e, wj_llvm a, LLVMIntPredicate predicate, wj_llvm b);
wj_llvm wj_nonzero(wj_emitter *e, wj_llvm a);
wj_llvm wj_choose(wj_emitter *e, wj_llvm when, wj_llvm a, wj_llvm b);
wj_llvm wj_resize(wj_emitter *e, wj_llvm value, LLVMTypeRef element, bool is_signed);
wj_llvm wj_pair_of(wj_emitter *e, wj_llvm low, wj_llvm high);         // Two i32 as an i64.
wj_llvm wj_recast(wj_emitter *e, wj_llvm value, LLVMTypeRef element); // The same bits.
wj_llvm wj_splat(wj_emitter *e, wj_llvm scalar, unsigned count);
wj_llvm wj_numbers(const wj_emitter *e, const uint32_t *numbers, unsigned count);
wj_llvm wj_shuffle(wj_emitter *e, wj_llvm a, wj_llvm b, const uint32_t *indexes, unsigned count);
wj_llvm wj_slice(wj_emitter *e, wj_llvm vector, unsigned first, unsigned count, unsigned stride);
wj_llvm wj_concatenate(wj_emitter *e, const wj_llvm *vectors, unsigned count);
wj_llvm wj_intrinsic(wj_emitter *e, const char *name, wj_llvm *arguments, unsigned count);
// Inline assembly with no effect but its result.
wj_llvm wj_assembly(wj_emitter *e, const char *text, const char *constraints, LLVMTypeRef result,
                    wj_llvm *arguments, unsigned count);
// The same host vector, which LLVM cannot see through to join the shuffles before and after it.
wj_llvm wj_opaque(wj_emitter *e, wj_llvm vector);
wj_llvm wj_offset(wj_emitter *e, wj_llvm pointer, wj_llvm bytes);
wj_llvm wj_in_wave(wj_emitter *e, uint32_t offset);
wj_llvm wj_member(wj_emitter *e, wj_llvm record, size_t offset); // Its address.
wj_llvm wj_load(wj_emitter *e, LLVMTypeRef type, wj_llvm pointer);
wj_llvm wj_load_member(wj_emitter *e, wj_llvm record, size_t offset, LLVMTypeRef type);
void wj_store(wj_emitter *e, wj_llvm value, wj_llvm pointer);
// Other threads rely on data arriving before the flag that announces it.
void wj_store_in_order(wj_emitter *e, wj_llvm value, wj_llvm pointer);
void wj_store_masked(wj_emitter *e, wj_llvm value, wj_llvm pointer, wj_llvm mask);
void wj_prefetch(wj_emitter *e, wj_llvm pointer);
wj_llvm wj_variable(wj_emitter *e, LLVMTypeRef type);
wj_llvm wj_data(wj_emitter *e, const void *bytes, size_t size); // Gives its address.
LLVMBasicBlockRef wj_new_block(wj_emitter *e);
void wj_branch_seldom(wj_emitter *e, wj_llvm when, LLVMBasicBlockRef seldom,
                      LLVMBasicBlockRef usual);
void wj_leave_unless(wj_emitter *e, wj_llvm holds, LLVMBasicBlockRef otherwise);

// scalars.c: uniform values.
wj_llvm wj_scalar(wj_emitter *e, wj_value value); // Of at most two dwords.
wj_llvm wj_scalar_piece(wj_emitter *e, wj_piece piece, bool pair);
wj_llvm wj_broadcast(wj_emitter *e, wj_piece piece, bool pair);
wj_llvm wj_lane_bits(wj_emitter *e, wj_value condition); // As an i64.
void wj_read_scalars(wj_emitter *e, wj_value value, wj_llvm address, bool stays);
void wj_write_scalars(wj_emitter *e, wj_value value, uint32_t offset);

// ranges.c: the start or the end of an ITEM_RANGE, in the unit and in the wave at hand, and its
// mask there. Each is an i64.
wj_llvm wj_range_item(wj_emitter *e, wj_value range, bool end);
wj_llvm wj_range_lane(wj_emitter *e, wj_value range, bool end);
wj_llvm wj_range_bits(wj_emitter *e, wj_value range);

// uniform.c
void wj_emit_uniform(wj_emitter *e, wj_value value);

// guards.c
wj_llvm wj_translate(wj_emitter *e, const wj_node *node);
wj_llvm wj_test_row(wj_emitter *e, const wj_node *node);

// vectors.c: per-lane values, in one part of the current strip.
wj_llvm wj_narrow(wj_emitter *e, wj_piece piece, unsigned part);
wj_llvm wj_wide(wj_emitter *e, wj_piece piece, unsigned part);
bool wj_is_wide_already(wj_emitter *e, wj_piece piece);
wj_llvm wj_condition_in(wj_emitter *e, wj_value condition, unsigned part);
wj_llvm wj_active_in(wj_emitter *e, unsigned part);
wj_llvm wj_first_lane(wj_emitter *e, unsigned part);
uint32_t wj_rows_of(const wj_emitter *e, wj_value value); // Their offset, once they are stored.
void wj_emit_write(wj_emitter *e, wj_value write);
void wj_keep(wj_emitter *e, wj_value value);

// forms.c
typedef struct {
    wj_llvm base, step[WJ_FORM_BITS]; // Each an i32.
} wj_llvm_form;

wj_llvm_form wj_form_in(wj_emitter *e, wj_value encoded);
// Its value in an item, whose number is an i64 and a multiple of that power of two.
wj_llvm wj_form_at(wj_emitter *e, const wj_llvm_form *form, wj_llvm item, unsigned multiple,
                   LLVMTypeRef type);
// Its value in the strip's first lane, and how much more it is so many lanes into the strip.
wj_llvm wj_form_at_strip(wj_emitter *e, const wj_llvm_form *form, LLVMTypeRef type);
wj_llvm wj_form_ahead(wj_emitter *e, const wj_llvm_form *form, unsigned lanes, LLVMTypeRef type);
// Its values in a part of the strip whose first lane has `start`.
wj_llvm wj_form_vector(wj_emitter *e, const wj_llvm_form *form, wj_llvm start, unsigned part);

// integer.c and float.c: the arguments are all scalars or all vectors. Of floats, only sums,
// products and comparisons may be scalars.
wj_llvm wj_integer(wj_emitter *e, const wj_node *node, const wj_llvm *arguments);
// For dwords that are apart. Says whether the operation is better done so.
bool wj_integer_on_halves(wj_emitter *e, const wj_node *node, unsigned part, wj_llvm result[2]);
wj_llvm wj_float(wj_emitter *e, const wj_node *node, const wj_llvm *arguments);

// lanes.c
void wj_emit_lanes(wj_emitter *e, wj_value value);

// loads.c and stores.c: direct accesses.
wj_llvm wj_direct_address(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                          wj_llvm ahead);
wj_llvm wj_loaded(wj_emitter *e, wj_piece piece, unsigned part, bool wide);
void wj_emit_store(wj_emitter *e, const wj_node *node);

// prefetch.c. The first takes each TRANSLATE, and the second each run of 2^run_bits adjacent lanes.
void wj_note_advance(wj_emitter *e, wj_value translate, wj_llvm host);
void wj_prefetch_after(wj_emitter *e, const wj_node *node, const wj_llvm_form *form,
                       unsigned run_bits, unsigned lane, wj_llvm address);

// calls.c
void wj_emit_call(wj_emitter *e, wj_value value);

// waves.c: code between these two runs for each wave from `first` on, with `wave` set to it.
typedef struct {
    LLVMBasicBlockRef header;
    LLVMBasicBlockRef after;
    wj_llvm index, end;
    wj_llvm outer_wave, outer_first_item;
} wj_wave_loop;

wj_wave_loop wj_open_wave_loop(wj_emitter *e, unsigned first);
// Likewise for the waves of a whole workgroup that have an item in an ITEM_RANGE.
wj_wave_loop wj_open_range_loop(wj_emitter *e, wj_value range);
// Likewise for the first wave, and for the others unless they have the same in these rows.
wj_wave_loop wj_open_twin_loop(wj_emitter *e, const wj_row_set *compared);
void wj_spread_rows(wj_emitter *e, const wj_row_set *copied); // To those that it left out.
void wj_close_wave_loop(wj_emitter *e, const wj_wave_loop *loop);
wj_llvm wj_wave_at(wj_emitter *e, wj_llvm index);
wj_llvm wj_wave_count(wj_emitter *e); // As an i32.
// These pass a wave's own values from the phase that makes them to later ones.
void wj_put_aside(wj_emitter *e, wj_value value);
void wj_take_up(wj_emitter *e, unsigned phase);
// Gives the other waves the first one's values of these scalar registers.
void wj_spread_scalars(wj_emitter *e, const wj_registers *scalars);
// Misses unless all waves have the same in these scalar registers.
void wj_guard_agreement(wj_emitter *e, const wj_registers *scalars);

// serial.c. If the loop suits that, it runs a lane at a time, sets `outcome_value` and goes to
// `done`, or else changes nothing and goes to `lockstep`. Says whether it has emitted that.
bool wj_emit_serial(wj_emitter *e, const wj_unit *unit, LLVMBasicBlockRef lockstep,
                    LLVMBasicBlockRef done);

// block.c. Gives the exit value, as an i64, or NULL if each wave has its own in `exit_value`.
wj_llvm wj_emit_block(wj_emitter *e, const wj_block *block, const wj_registers *live);
