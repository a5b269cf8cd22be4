// What the files that write a kernel's PTX share.
//
// A wave is a warp. Thread t has lane t, and in a wave64 lane t + 32 as well, which is its second
// half. Every thread works out the scalars for itself, so all branches are uniform, and EXEC is a
// predicate for each half. GPU registers are PTX registers: %s4, %m4 for the thread's own bit of
// that, and %v8 and %v9 for the halves of v4.
#pragma once

#include "compiler/ptx/demand.h"
#include "compiler/ptx/request.h"
#include "compiler/ptx/text.h"

// One dword of a value, or a condition.
typedef struct {
    wj_ptx half[2];
    wj_ptx own_bit;
} wj_ptx_slot;

typedef struct {
    wj_ptx_text *t;
    const wj_ptx_request *request;
    wj_ptx_needs *needs;
    const wj_kernel_ir *kernel;
    const wj_kernel_traits *kernel_traits;
    const wj_demand *demand;
    unsigned halves;
    bool takes_turns;
    FILE *hot, *cold; // What seldom runs goes after the rest.
    bool pads_lds;    // Some load takes zeros from past its end.
    // Of the block at hand. The three arrays go by the dwords of its nodes.
    const wj_kernel_block *block;
    const wj_traits *traits;
    const uint8_t *forms;
    wj_ptx_slot *slots;
    int64_t pc; // Of the instruction at hand, from the entry.
} wj_ptx_emitter;

static inline const wj_node *wj_ptx_node(const wj_ptx_emitter *e, wj_value value) {
    return &e->block->ir.nodes[value];
}

static inline wj_ptx_slot *wj_ptx_slots(const wj_ptx_emitter *e, wj_value value) {
    return e->slots + e->block->first_dword[value];
}

static inline const wj_traits *wj_ptx_traits(const wj_ptx_emitter *e, wj_value value) {
    return e->traits + e->block->first_dword[value];
}

// A condition, or a value of one or two dwords in one register.
static inline wj_ptx wj_ptx_whole(const wj_ptx_emitter *e, wj_value value, unsigned half) {
    const wj_ptx_slot *slots = wj_ptx_slots(e, value);
    return wj_ptx_node(e, value)->dwords == 2
               ? wj_ptx_pair(e->t, slots[0].half[half], slots[1].half[half])
               : slots->half[half];
}

// Code between these runs only when a branch leads to `label`, and then goes on at `back`.
static inline void wj_ptx_begin_cold(wj_ptx_emitter *e, wj_ptx label) {
    e->t->out = e->cold;
    e->t->is_conditional = true;
    wj_ptx_place(e->t, label);
}

// Adds 1 to a register, and begins cold code for when it reaches `count`. Gives the way back.
static inline wj_ptx wj_ptx_begin_cold_at_count(wj_ptx_emitter *e, wj_ptx counter, unsigned count) {
    wj_ptx_text *t = e->t;
    wj_ptx cold = wj_ptx_label(t), back = wj_ptx_label(t),
           is_due = wj_ptx_fresh(t, WJ_PTX_PREDICATE);
    wj_ptx_line(t, "add.u32 %s, %s, 1", counter, counter);
    wj_ptx_line(t, "setp.eq.u32 %s, %s, %u", is_due, counter, count);
    wj_ptx_line(t, "@%s bra.uni %s", is_due, cold);
    wj_ptx_place(t, back);
    wj_ptx_begin_cold(e, cold);
    return back;
}

static inline void wj_ptx_end_cold(wj_ptx_emitter *e, wj_ptx back) {
    wj_ptx_line(e->t, "bra.uni %s", back);
    e->t->out = e->hot;
    e->t->is_conditional = false;
}
