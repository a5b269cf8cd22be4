// Decides when each node of a block runs, and where its value is kept.
//
// A wave is too wide for the host's registers, so a block runs in stages. A stage is a prologue of
// uniform work and calls, and then a loop that takes a strip of lanes at a time through all its
// per-lane work. It ends where lanes could see one another: through a mask that scalar code reads,
// a call, or memory. All guards come before the first stage.
//
// With several waves, the stages are grouped in phases, and each phase is a loop over the waves.
// What a workgroup shares is worked out once, with the guards.
#pragma once

#include "exec/twins.h"
#include "ir/passes/specialise/specialise.h"

typedef enum {
    WJ_ROLE_VIEW,    // Only names other values, or a constant.
    WJ_ROLE_UNIFORM, // These two run in prologues.
    WJ_ROLE_CALL,    // The interpreter's handler does the work.
    WJ_ROLE_LANES,   // Runs in a loop.
} wj_role;

// Guards are at position 0. The prologue of stage n is at 2n + 1, and its loop at 2n + 2.
typedef struct {
    uint8_t role;
    uint8_t use;     // A set of wj_lane_use.
    bool kept;       // Its value is needed outside its own region, so it has a home.
    bool needs_bits; // A condition that is kept as a mask, and not as a row.
    bool is_twin;    // It is in a stretch that the first wave may run for all.
    wj_value direct; // For a call, the SET_VECTOR whose registers it writes itself.
    wj_value range;  // An ITEM_RANGE outside which it does not matter, if there is one.
    uint32_t position;
    uint32_t slot;   // Of its first dword, among those of the block.
    uint32_t stored; // For SET_VECTOR, a bit for each dword that must reach its register.
    uint32_t home;   // Of kept rows, as an offset in the wave.
    int32_t instruction;
    uint32_t last_position;
    uint16_t phase, last_phase; // The latter is that of its last use.
} wj_planned;

typedef struct {
    unsigned width; // Lanes in a strip, or 0 if the stage has no loop.
    bool skips;     // Nothing matters in inactive lanes, so writes merge only when they are stored.
    wj_value range; // That of its nodes.
    unsigned region; // Stages that take the whole wave at once can share host registers.
    bool continues;  // The next stage has the same region.
} wj_stage;

typedef struct {
    const wj_block *block;
    wj_planned *nodes;
    // By slot: the SET_VECTOR that last wrote a dword which GET_VECTOR reads or SET_VECTOR
    // replaces.
    wj_value *writers;
    unsigned slot_count;
    wj_stage *stages;
    unsigned stage_count;
    wj_value *order; // The nodes other than views, by position.
    unsigned order_count;
    wj_value exec; // As the block starts, if it is read.
    unsigned phase_count;
    uint32_t spare_rows; // The offset of rows for the arguments of one call.
    bool fits;           // A wave has enough temporary rows. If not, the plan is of no use.
    wj_scope scope;
    wj_registers scalar_writes, own_scalars; // The second is as in wj_sharing.
    wj_registers lone_writes;                // Scalar registers that are written one at a time.
    unsigned memory_writes;                  // As in wj_footprint.
} wj_plan;

typedef struct {
    unsigned lanes; // In one vector.
    unsigned registers;
    bool has_masks;      // Registers with a bit for each lane.
    bool has_vnni;       // Dot products of bytes.
    bool has_one_vector; // In every strip.
} wj_host;

// The nodes of a phase, as indexes into the plan's order.
typedef struct {
    unsigned first, end;
    bool has_work, has_calls;
    bool parts;     // It ends the block, and each wave has an exit value of its own.
    bool has_twins; // The first wave may run it for all.
    wj_value range; // Waves outside it have nothing to do.
} wj_phase_work;

typedef struct {
    wj_row_set compared, copied;
} wj_twin_rows;

wj_plan wj_plan_block(const wj_block *block, const wj_registers *live, const wj_unit *unit,
                      wj_host host);
void wj_plan_free(wj_plan *plan);

// The steps of planning, in their order.
void wj_plan_ranges(wj_plan *plan);
void wj_plan_positions(wj_plan *plan);
void wj_plan_twins(wj_plan *plan, const wj_registers *alike_rows);
void wj_plan_phases(wj_plan *plan);
void wj_plan_stages(wj_plan *plan, bool full, wj_host host);
void wj_plan_storage(wj_plan *plan, const wj_registers *live, wj_host host);

static inline bool wj_is_direct(const wj_node *node) {
    return (node->op == WJ_OP_LOAD || node->op == WJ_OP_STORE) &&
           node->access.flags & WJ_ACCESS_DIRECT;
}

// The dwords that a node gives, or for SET_VECTOR writes.
static inline unsigned wj_dwords_of(const wj_block *block, const wj_node *node) {
    return node->op == WJ_OP_SET_VECTOR ? block->nodes[node->arg[0]].dwords : node->dwords;
}

// A dword of a value.
typedef struct {
    wj_value value;
    unsigned dword;
} wj_piece;

static inline wj_piece wj_past_parts(const wj_block *block, wj_piece piece) {
    for (; block->nodes[piece.value].op == WJ_OP_PART;
         piece.value = block->nodes[piece.value].arg[0])
        piece.dword += (unsigned)block->nodes[piece.value].imm;
    return piece;
}

// Of a node that runs in a loop.
static inline wj_stage *wj_stage_of(const wj_plan *plan, wj_value value) {
    return &plan->stages[plan->nodes[value].position / 2 - 1];
}

// The region of a node that runs in a loop, and otherwise 0.
static inline unsigned wj_region_of_node(const wj_plan *plan, wj_value value) {
    return plan->nodes[value].role == WJ_ROLE_LANES ? wj_stage_of(plan, value)->region : 0;
}

// These take an ITEM_RANGE or WJ_NONE. The first says whether its bounds are constant.
bool wj_fixed_items(const wj_block *block, wj_value range, wj_items *items);
bool wj_has_whole_waves(const wj_block *block, wj_value range);
// A range of the block that has the items of both, or WJ_NONE.
wj_value wj_join_ranges(const wj_block *block, wj_value a, wj_value b);

// Whether a condition holds in every lane that a stage visits.
bool wj_holds_in_stage(const wj_plan *plan, const wj_stage *stage, wj_value condition);

// Whether SET_VECTOR needs what the register held before.
bool wj_write_merges(const wj_plan *plan, wj_value write);

// Sees through PART and PACK, which make no code for uniform values.
wj_piece wj_scalar_source(const wj_block *block, wj_piece piece);

// The offset in the wave of a per-lane dword, once it is stored.
uint32_t wj_row_of(const wj_plan *plan, wj_piece piece);

// How many lanes a GATHER_LANES by a table must see at once.
unsigned wj_reach_of(const wj_block *block, const wj_node *gather);

// Such a write waits until the block's end.
bool wj_is_shared_write(const wj_plan *plan, wj_value value);

// Whether the waves may leave the block by different ways.
bool wj_may_part(const wj_plan *plan);

// These take an index into the plan's order. A piece is a stage's loop, or any other one node.
unsigned wj_end_of_piece(const wj_plan *plan, unsigned first);
wj_phase_work wj_work_of_phase(const wj_plan *plan, unsigned phase, unsigned first);
wj_twin_rows wj_rows_of_twins(const wj_plan *plan, wj_phase_work work);
