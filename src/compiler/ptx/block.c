#include "compiler/ptx/block.h"

#include "compiler/ptx/calls.h"
#include "compiler/ptx/memory.h"
#include "compiler/ptx/start.h"
#include "compiler/ptx/turns.h"
#include "compiler/ptx/values.h"
#include "exec/exits.h"
#include "util/futex.h"
#include "util/util.h"

#include <stdlib.h>

// Looking at the host's memory takes as long as a thousand short rounds.
enum { ROUNDS_BETWEEN_STOPS = 1 << 14, SLEEP_NANOSECONDS = 100 };

// A kernel that works by itself need not heed a stop, unless it has a time limit. The driver ends
// it with its process.
static void count_round(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    wj_ptx back = wj_ptx_begin_cold_at_count(e, "%rounds", ROUNDS_BETWEEN_STOPS);
    wj_ptx_heed_stop(t);
    wj_ptx_line(t, "mov.u32 %%rounds, 0");
    wj_ptx_end_cold(e, back);
}

// Ticks are nanoseconds times a rate in fixed point, with 64 bits after the point.
static void read_clock(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result) {
    wj_ptx_text *t = e->t;
    uint64_t hz =
        node->imm == WJ_CLOCK_WALL ? e->request->wall_clock_hz : e->request->shader_clock_hz;
    uint64_t fraction = (uint64_t)(((unsigned __int128)(hz % WJ_SECOND) << 64) / WJ_SECOND);
    wj_ptx now = WJ_B64(t, "add.u64", wj_ptx_copy(t, WJ_PTX_B64, "%globaltimer"),
                        wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_CLOCK_SHIFT));
    wj_ptx ticks = WJ_B64(t, "mad.lo.u64", now, wj_ptx_k(t, hz / WJ_SECOND),
                          WJ_B64(t, "mul.hi.u64", now, wj_ptx_k(t, fraction)));
    for (unsigned i = 0; i < 2; i++)
        result[i].half[0] = result[i].half[1] = wj_ptx_shuffle(t, wj_ptx_dword(t, ticks, i), "0");
}

// The usual value stands unless some lane takes the rare one.
static void begin_rare(wj_ptx_emitter *e, wj_value begin, wj_ptx *past) {
    wj_value end = begin;
    while (wj_ptx_node(e, end)->op != WJ_OP_RARE_END)
        end++;
    const wj_node *node = wj_ptx_node(e, end);
    wj_ptx_slot *when = wj_ptx_slots(e, begin), *result = wj_ptx_slots(e, end);
    *when = *wj_ptx_slots(e, wj_ptx_node(e, begin)->arg[0]);
    wj_ptx any = wj_ptx_no;
    for (unsigned half = 0; half < e->halves; half++) {
        any = wj_ptx_or(e->t, any, when->half[half]);
        for (unsigned i = 0; i < WJ_MAX(node->dwords, 1U); i++)
            result[i].half[half] = wj_ptx_copy(e->t, node->dwords ? WJ_PTX_B32 : WJ_PTX_PREDICATE,
                                               wj_ptx_slots(e, node->arg[2])[i].half[half]);
    }
    wj_ptx cold = wj_ptx_label(e->t);
    *past = wj_ptx_label(e->t);
    wj_ptx_line(e->t, "@%s bra.uni %s", wj_ptx_any(e->t, any), cold);
    wj_ptx_place(e->t, *past);
    wj_ptx_begin_cold(e, cold);
}

static void end_rare(wj_ptx_emitter *e, const wj_node *node, const wj_ptx_slot *result,
                     wj_ptx past) {
    for (unsigned half = 0; half < e->halves; half++)
        for (unsigned i = 0; i < WJ_MAX(node->dwords, 1U); i++)
            wj_ptx_line(e->t, "@%s mov.%s %s, %s", wj_ptx_slots(e, node->arg[0])->half[half],
                        node->dwords ? "b32" : "pred", result[i].half[half],
                        wj_ptx_slots(e, node->arg[1])[i].half[half]);
    wj_ptx_end_cold(e, past);
}

static bool is_needed(const wj_ptx_emitter *e, wj_value value) {
    unsigned forms = 0;
    for (unsigned at = e->block->first_dword[value]; at < e->block->first_dword[value + 1]; at++)
        forms |= e->forms[at];
    return forms;
}

// The assembler orders one thread's accesses only where they may overlap, and lanes see one
// another's. So it is told of each phase. The card keeps a warp's accesses in order by itself.
static void access_memory(wj_ptx_emitter *e, wj_value value, wj_precaution first,
                          wj_footprint *phase) {
    wj_ptx_text *t = e->t;
    const wj_node *node = wj_ptx_node(e, value);
    wj_space space = wj_ptx_space_of(e->request, e->block, e->traits, node);
    bool releases = first.releases;
    bool starts_phase = space != WJ_SPACE_SCRATCH && wj_starts_phase(phase, node);
    if (first.meeting)
        wj_ptx_meet(e, first.meeting);
    else if (starts_phase)
        wj_ptx_line(t, "bar.warp.sync -1");
    if (releases)
        wj_ptx_line(
            t, "@%s fence.acq_rel.gpu",
            WJ_TEST(t, "setp.ne.u32", wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_IS_OBSERVED), "0"));
    e->needs->releases |= releases;
    e->needs->observes |=
        wj_ptx_is_coherent(node) ||
        (node->op == WJ_OP_ATOMIC && space != WJ_SPACE_LDS && is_needed(e, value));
    (node->op == WJ_OP_ATOMIC ? wj_ptx_atomic : wj_ptx_transfer)(e, node, releases,
                                                                 wj_ptx_slots(e, value));
    wj_ptx_complete(e, value);
}

// ordering.h deals with waits. The waves of a workgroup share one cache, which keeps them in order.
static void fence(wj_ptx_emitter *e, wj_fence how) {
    if (how.is_wait || how.scope < WJ_AT_AGENT)
        return;
    e->needs->observes |= (how.order & WJ_ACQUIRE) != 0;
    wj_ptx_line(e->t, "fence.acq_rel.%s", how.scope == WJ_AT_SYSTEM ? "sys" : "gpu");
}

static void note_arguments(wj_ptx_emitter *e, wj_value value) {
    unsigned end = 4U * wj_ptx_traits(e, value)->parameter + wj_ptx_node(e, value)->access.bytes;
    e->needs->argument_bytes = WJ_MAX(e->needs->argument_bytes, end - WJ_PTX_ARGUMENTS);
}

static void write_nodes(wj_ptx_emitter *e, const wj_precaution *precautions) {
    wj_footprint phase = {~0U, ~0U};
    wj_ptx past_rare = NULL;
    for (unsigned i = 1; i < e->block->ir.node_count; i++) {
        const wj_node *node = wj_ptx_node(e, i);
        bool is_argument = node->op == WJ_OP_LOAD && wj_ptx_traits(e, i)->parameter;
        if (is_argument)
            note_arguments(e, i);
        if (wj_op_accesses(node->op) && !is_argument) {
            access_memory(e, i, precautions[i], &phase);
            continue;
        }
        switch (node->op) {
        case WJ_OP_INSTRUCTION: e->pc = e->block->place.offset + (int64_t)node->imm; break;
        case WJ_OP_FENCE: fence(e, node->fence); break;
        case WJ_OP_CLOCK: read_clock(e, node, wj_ptx_slots(e, i)); break;
        case WJ_OP_INTERRUPT: wj_ptx_interrupt(e, wj_ptx_whole(e, node->arg[0], 0)); break;
        case WJ_OP_RARE_BEGIN:
            if (is_needed(e, i))
                begin_rare(e, i, &past_rare);
            break;
        case WJ_OP_RARE_END:
            if (is_needed(e, i))
                end_rare(e, node, wj_ptx_slots(e, i), past_rare);
            break;
        default: wj_ptx_value(e, i); break;
        }
        wj_ptx_complete(e, i);
    }
}

static void go_to(wj_ptx_emitter *e, wj_ptx when, bool to_target) {
    wj_place place;
    wj_successor(&e->block->ir, e->block->place.offset, to_target, &place);
    const uint32_t *next = e->block->successors.blocks;
    while (!wj_same_place(e->kernel->blocks[*next].place, place))
        next++;
    wj_ptx_line(e->t, "%sbra.uni B%u", wj_ptx_if(e->t, when), *next);
}

static void jump_to_address(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    wj_ptx offset = WJ_B64(t, "sub.u64", wj_ptx_whole(e, e->block->ir.exit.value, 0),
                           wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_PC));
    const wj_edges *next = &e->block->successors;
    for (const uint32_t *to = next->blocks; to < next->blocks + next->count; to++) {
        wj_place place = e->kernel->blocks[*to].place;
        if (place.mode == e->block->ir.exit.mode)
            wj_ptx_line(t, "@%s bra.uni B%u",
                        WJ_TEST(t, "setp.eq.u64", offset, wj_ptx_k(t, (uint64_t)place.offset)),
                        *to);
    }
    wj_ptx_raise(e, WJ_FAULT_UNSUPPORTED);
}

static void write_exit(wj_ptx_emitter *e) {
    wj_exit exit = e->block->ir.exit;
    switch (exit.kind) {
    case WJ_EXIT_JUMP: go_to(e, wj_ptx_yes, true); return;
    case WJ_EXIT_BRANCH: go_to(e, wj_ptx_whole(e, exit.value, 0), true); break;
    case WJ_EXIT_BARRIER: wj_ptx_barrier(e); break;
    case WJ_EXIT_SLEEP:
        wj_ptx_give_way(e);
        wj_ptx_line(e->t, "nanosleep.u32 %u", SLEEP_NANOSECONDS);
        break;
    case WJ_EXIT_INDIRECT: jump_to_address(e); return;
    case WJ_EXIT_END: wj_ptx_finish(e); return;
    default: wj_ptx_raise(e, wj_fault_of_exit(exit.kind)); return;
    }
    go_to(e, wj_ptx_yes, false);
}

void wj_ptx_block(wj_ptx_emitter *e, uint32_t index, const wj_precaution *precautions) {
    const wj_kernel_block *block = e->block = &e->kernel->blocks[index];
    e->traits = e->kernel_traits->by_block[index];
    e->forms = e->demand->by_block[index];
    e->slots = wj_allocate(block->first_dword[block->ir.node_count] + 4, sizeof *e->slots);
    wj_ptx_forget(e->t);
    wj_ptx_place(e->t, wj_ptx_format(e->t, "B%u", index));
    if (block->loop_end && (e->request->has_time_limit || e->kernel_traits->may_wait))
        count_round(e);
    if (block->loop_end)
        wj_ptx_give_way_if_late(e);
    write_nodes(e, precautions);
    if (precautions[0].meeting)
        wj_ptx_meet(e, precautions[0].meeting);
    write_exit(e);
    free(e->slots);
}
