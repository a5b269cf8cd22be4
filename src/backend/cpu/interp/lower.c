// The aim is one step for a plain instruction. Reading a register makes no step, because its users
// name the register itself. Writing one makes none either, because the operation whose value it
// takes is put off until then, and stores into the register under the write's mask.
#include "backend/cpu/interp/lower.h"

#include "backend/cpu/interp/interpret.h"
#include "backend/cpu/interp/zip.h"
#include "exec/signature.h"
#include "exec/temporaries.h"
#include "util/log.h"

#include <stdlib.h>

enum { KEPT_SPLATS = 8 };

typedef struct {
    uint32_t offset;
    uint32_t time;     // The node at which it is computed.
    uint32_t last_use; // Of its storage, through any view.
    wj_value owner;    // Of its storage: itself, unless it is a view of another value.
    uint16_t uses;
    uint16_t uses_as_constant_rows;
    uint16_t uses_that_zip;
    uint32_t constant_rows; // An argument, measured from the first constant row, or 0.
} placement;

typedef struct {
    wj_value value;
    bool in_bracket;
    uint32_t offset;
    uint32_t last_wanted;
} splat_row;

typedef struct {
    const wj_block *block;
    const wj_handler *handlers;
    placement *values;
    wj_lowered out;
    unsigned step_count, step_capacity;
    wj_row *constants;
    unsigned constant_count;
    unsigned bracket; // One more than the step that opened it, or 0.
    uint32_t wants;
    unsigned phase_start; // A step.
    wj_footprint phase;
    bool zips;
    wj_value in_hand; // What the last step gave, if that was a mixed one.
    splat_row splats[KEPT_SPLATS];
    wj_temporaries temporaries;
} lowering;

static bool is_view(wj_op op) {
    return op == WJ_OP_PART || op == WJ_OP_BALLOT || op == WJ_OP_LANE_BIT || op == WJ_OP_RARE_BEGIN;
}

static bool only_loads_between(const wj_block *block, unsigned first, unsigned last) {
    for (unsigned i = first + 1; i < last; i++) {
        wj_op op = block->nodes[i].op;
        if (wj_op_kind_of(op) == WJ_KIND_EFFECT && op != WJ_OP_LOAD && op != WJ_OP_SET_VECTOR)
            return false;
    }
    return true;
}

// Whether the value that node `at` writes to registers can be computed straight into them.
static bool computes_in_place(const lowering *l, unsigned at) {
    const wj_node *write = &l->block->nodes[at], *node = &l->block->nodes[write->arg[0]];
    if (l->values[write->arg[0]].uses != 1 || node->uniform != (write->op == WJ_OP_SET_SCALAR))
        return false;
    switch (node->op) {
    case WJ_OP_PACK: return false;
    case WJ_OP_MATRIX:
        return l->block->nodes[write->arg[1]].op == WJ_OP_CONSTANT &&
               l->block->nodes[write->arg[1]].imm;
    case WJ_OP_LOAD:
    case WJ_OP_ATOMIC:
        return node->arg[WJ_ARG_MASK] == write->arg[1] &&
               only_loads_between(l->block, write->arg[0], at);
    default: return !is_view(node->op) && wj_op_kind_of(node->op) < WJ_KIND_READ;
    }
}

static void note_use(lowering *l, wj_value value, uint32_t time) {
    placement *owner = &l->values[l->values[value].owner];
    owner->last_use = WJ_MAX(owner->last_use, time);
}

static bool takes_constant_rows(const wj_block *block, const wj_node *node, unsigned index) {
    return node->arg[index] && block->nodes[node->arg[index]].op == WJ_OP_CONSTANT &&
           wj_is_arithmetic(node) && wj_takes_rows(block, node, index);
}

static void plan(lowering *l) {
    const wj_block *block = l->block;
    l->values[block->exit.value].uses++;
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        l->values[i].time = l->values[i].last_use = i;
        l->values[i].owner = is_view(node->op) ? l->values[node->arg[0]].owner : (wj_value)i;
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
            l->values[node->arg[a]].uses++;
            l->values[node->arg[a]].uses_as_constant_rows += takes_constant_rows(block, node, a);
            l->values[node->arg[a]].uses_that_zip += wj_can_zip(node);
        }
    }
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        if ((node->op == WJ_OP_SET_SCALAR || node->op == WJ_OP_SET_VECTOR) &&
            computes_in_place(l, i))
            l->values[node->arg[0]].time = i;
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            note_use(l, node->arg[a], l->values[i].time);
    }
    note_use(l, block->exit.value, block->node_count);
}

static bool is_mixed(const wj_step *step) {
    return step->id == WJ_HANDLER(wj_step_op(step), WJ_MIXED, WJ_WIDE);
}

static void emit(lowering *l, wj_step step) {
    if (l->step_count == l->step_capacity) {
        l->step_capacity = WJ_MAX(16, 2 * l->step_capacity);
        l->out.steps = wj_reallocate(l->out.steps, l->step_capacity, sizeof step);
    }
    step.run = l->handlers[is_mixed(&step) ? step.id : wj_first_handler(&step)];
    l->in_hand = is_mixed(&step) ? l->in_hand : WJ_NONE;
    step.instruction = l->out.last_instruction;
    l->out.steps[l->step_count++] = step;
}

static void end_phase(lowering *l) {
    emit(l, wj_plain_step(WJ_STEP_STOP, WJ_ON_SCALARS, 0));
    l->out.phases = wj_reallocate(l->out.phases, l->out.phase_count + 1, sizeof(wj_phase));
    l->out.phases[l->out.phase_count++] =
        (wj_phase){l->phase_start, wj_reserve_calls(l->step_count - l->phase_start)};
    l->phase_start = l->step_count;
}

static wj_step copy_step(const lowering *l, wj_value value, uint32_t to, bool in_rows) {
    const wj_node *node = &l->block->nodes[value];
    unsigned op = !in_rows ? WJ_OP_SET_SCALAR : node->uniform ? WJ_STEP_SPLAT : WJ_OP_SET_VECTOR;
    wj_step step = wj_plain_step(op, in_rows ? WJ_ON_ROWS : WJ_ON_SCALARS, node->dwords);
    step.result = to;
    step.arg[0] = l->values[value].offset;
    return step;
}

static void drop_splat(lowering *l, splat_row *splat) {
    wj_temporary_return(&l->temporaries, splat->offset, l->block->nodes[splat->value].dwords);
    *splat = (splat_row){0};
}

static uint32_t rows_of(lowering *l, wj_value value) {
    const wj_node *node = &l->block->nodes[value];
    if (!node->uniform)
        return l->values[value].offset;
    splat_row *splat = &l->splats[0];
    for (unsigned i = 1; i < KEPT_SPLATS && splat->value != value; i++)
        if (l->splats[i].value == value || l->splats[i].last_wanted < splat->last_wanted)
            splat = &l->splats[i];
    if (splat->value != value) {
        drop_splat(l, splat);
        *splat = (splat_row){value, l->bracket != 0,
                             wj_temporary_take(&l->temporaries, true, node->dwords), 0};
        emit(l, copy_step(l, value, splat->offset, true));
    }
    splat->last_wanted = ++l->wants;
    return splat->offset;
}

static uint32_t add_constant_rows(lowering *l, unsigned count) {
    l->constants = wj_reallocate(l->constants, l->constant_count + count, sizeof(wj_row));
    l->constant_count += count;
    return l->constant_count - count;
}

static uint32_t constant_rows_of(lowering *l, wj_value value) {
    const wj_node *node = &l->block->nodes[value];
    placement *place = &l->values[value];
    if (place->constant_rows)
        return place->constant_rows;
    uint32_t first = add_constant_rows(l, node->dwords);
    for (unsigned dword = 0; dword < node->dwords; dword++)
        for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
            l->constants[first + dword][lane] = (uint32_t)(node->imm >> 32 * dword);
    return place->constant_rows = first * WJ_ROW_BYTES | WJ_FROM_STEP;
}

static bool is_zipped(const lowering *l, wj_value value) {
    const placement *place = &l->values[value];
    return wj_can_zip(&l->block->nodes[value]) && place->uses == place->uses_that_zip;
}

static bool is_worth_mixing(const lowering *l, wj_value value) {
    const wj_node *node = &l->block->nodes[value];
    return l->zips && wj_can_zip(node) &&
           (is_zipped(l, value) || is_zipped(l, node->arg[0]) || is_zipped(l, node->arg[1]) ||
            is_zipped(l, node->arg[2]));
}

static uint32_t scalar_of(lowering *l, wj_value value) {
    const wj_node *node = &l->block->nodes[value];
    if (node->op != WJ_OP_CONSTANT)
        return l->values[value].offset;
    uint32_t row = add_constant_rows(l, 1);
    memcpy(l->constants[row], &node->imm, sizeof node->imm);
    return row * WJ_ROW_BYTES | WJ_FROM_STEP;
}

static uint8_t best_to_hold(const lowering *l, const wj_node *node, wj_mixed mixed) {
    uint8_t best = 0;
    for (uint8_t a = 0; a < 3 && node->arg[a]; a++) {
        if (node->arg[a] == l->in_hand)
            return a;
        best = mixed.arguments[a] <= mixed.arguments[best] ? a : best;
    }
    return best;
}

// It is to be emitted next.
static wj_step mixed_step(lowering *l, wj_value value) {
    const wj_node *node = &l->block->nodes[value];
    wj_step step = wj_plain_step(node->op, WJ_MIXED, node->dwords);
    step.id += WJ_WIDE;
    step.mixed = (wj_mixed){.op = node->op, .result = is_zipped(l, value) ? WJ_ZIPPED : WJ_IN_ROWS};
    for (unsigned a = 0; a < 3 && node->arg[a]; a++) {
        bool uniform = l->block->nodes[node->arg[a]].uniform;
        step.arg[a] = uniform ? scalar_of(l, node->arg[a]) : l->values[node->arg[a]].offset;
        step.mixed.arguments[a] = uniform                      ? WJ_IN_SCALAR
                                  : is_zipped(l, node->arg[a]) ? WJ_ZIPPED
                                                               : WJ_IN_ROWS;
    }
    step.mixed.held = best_to_hold(l, node, step.mixed);
    bool in_hand = node->arg[step.mixed.held] == l->in_hand;
    if (in_hand)
        step.mixed.arguments[step.mixed.held] = WJ_IN_HAND;
    if (l->in_hand) {
        wj_mixed *previous = &l->out.steps[l->step_count - 1].mixed;
        previous->continues = true;
        if (in_hand && l->values[l->in_hand].uses == 1)
            previous->result = WJ_IN_HAND;
    }
    l->in_hand = value;
    return step;
}

// Switches to a handler that takes a uniform argument as it is, and returns which, or -1.
static int choose_scalar_variant(const lowering *l, const wj_node *node, wj_step *step) {
    for (int a = 0; a < 2 && wj_in_rows(node); a++) {
        const wj_node *argument = &l->block->nodes[node->arg[a]];
        unsigned variant = step->id + WJ_HANDLER(0, WJ_SCALAR_A + a, 0);
        if (wj_is_arithmetic(node) && argument->uniform && argument->op != WJ_OP_CONSTANT &&
            l->handlers[variant]) {
            step->id = (uint16_t)variant;
            return a;
        }
    }
    return -1;
}

static wj_step step_with_arguments(lowering *l, const wj_node *node) {
    if (wj_starts_phase(&l->phase, node))
        end_phase(l);
    if (is_worth_mixing(l, (wj_value)(node - l->block->nodes)))
        return mixed_step(l, (wj_value)(node - l->block->nodes));
    wj_step step = wj_step_for(l->block, node);
    int scalar = choose_scalar_variant(l, node, &step);
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        if ((int)a == scalar)
            step.arg[a] = l->values[node->arg[a]].offset;
        else if (takes_constant_rows(l->block, node, a))
            step.arg[a] = constant_rows_of(l, node->arg[a]);
        else if (node->arg[a])
            step.arg[a] = wj_takes_rows(l->block, node, a) ? rows_of(l, node->arg[a])
                                                           : l->values[node->arg[a]].offset;
    if (node->op == WJ_OP_LANE_CONSTANT)
        step.table = &l->block->tables[node->imm];
    if (node->op == WJ_OP_SET_VECTOR_AT)
        step.mask = step.arg[1];
    return step;
}

static uint32_t take_temporary(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    return wj_temporary_take(&l->temporaries, wj_in_rows(node), node->dwords);
}

// Whether `value` is register read `at`, or a view of it, and has a register that `write` changes.
static bool shows_write(const lowering *l, wj_value value, unsigned at, const wj_node *write) {
    const wj_node *nodes = l->block->nodes, *shown = &nodes[at];
    if (l->values[value].owner != at)
        return false;
    uint64_t first = shown->imm;
    if (nodes[value].op == WJ_OP_PART && nodes[value].arg[0] == at) {
        shown = &nodes[value];
        first += shown->imm;
    }
    return write->imm < first + shown->dwords && first < write->imm + nodes[write->arg[0]].dwords;
}

// A packed instruction often writes one half of a pair while it needs only the other.
static bool spoils_later_use(const lowering *l, unsigned at, unsigned write) {
    const wj_node *nodes = l->block->nodes;
    if (!shows_write(l, (wj_value)at, at, &nodes[write]))
        return false;
    if (l->values[at].last_use == l->block->node_count)
        return true;
    for (unsigned i = at + 1; i <= l->values[at].last_use; i++)
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS && l->values[i].time > write; a++)
            if (shows_write(l, nodes[i].arg[a], at, &nodes[write]) && nodes[i].op != WJ_OP_PART)
                return true;
    return false;
}

static bool overwritten_while_needed(const lowering *l, unsigned at) {
    const wj_node *read = &l->block->nodes[at];
    bool vector = read->op == WJ_OP_GET_VECTOR;
    for (unsigned i = at + 1; i < l->values[at].last_use; i++) {
        const wj_node *node = &l->block->nodes[i];
        if (node->op == (vector ? WJ_OP_SET_VECTOR_AT : WJ_OP_SET_SCALAR_AT))
            return true;
        if (node->op == (vector ? WJ_OP_SET_VECTOR : WJ_OP_SET_SCALAR) &&
            spoils_later_use(l, at, i))
            return true;
    }
    return false;
}

static uint32_t register_offset(const wj_node *node) {
    bool vector = node->op == WJ_OP_GET_VECTOR || node->op == WJ_OP_SET_VECTOR;
    return vector ? wj_vector_offset((unsigned)node->imm) : wj_scalar_offset((unsigned)node->imm);
}

static void lower_read(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    l->values[at].offset = register_offset(node);
    if (overwritten_while_needed(l, at)) {
        uint32_t saved = take_temporary(l, at);
        emit(l, copy_step(l, (wj_value)at, saved, wj_in_rows(node)));
        l->values[at].offset = saved;
    }
}

static void lower_write(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    wj_value value = node->arg[0];
    wj_step step = l->values[value].time == at
                       ? step_with_arguments(l, &l->block->nodes[value])
                       : copy_step(l, value, 0, node->op == WJ_OP_SET_VECTOR);
    step.result = register_offset(node);
    if (node->op == WJ_OP_SET_VECTOR)
        step.mask = l->values[node->arg[1]].offset;
    emit(l, step);
}

static uint32_t dword_bytes(const wj_node *node) {
    return wj_in_rows(node) ? WJ_ROW_BYTES : 4;
}

static void lower_pack(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    uint32_t to = l->values[at].offset = take_temporary(l, at);
    emit(l, copy_step(l, node->arg[0], to, wj_in_rows(node)));
    to += dword_bytes(node) * l->block->nodes[node->arg[0]].dwords;
    emit(l, copy_step(l, node->arg[1], to, wj_in_rows(node)));
}

static void lower_operation(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    wj_step step = step_with_arguments(l, node);
    if (node->op == WJ_OP_LOAD || l->values[at].uses)
        step.result = l->values[at].offset = take_temporary(l, at);
    emit(l, step);
}

static void lower_constant(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    int64_t value = node->dwords == 1 ? (int32_t)node->imm : (int64_t)node->imm;
    if (l->values[at].uses == l->values[at].uses_as_constant_rows)
        return;
    if (value < WJ_SMALLEST_CONSTANT || value > WJ_LARGEST_CONSTANT)
        lower_operation(l, at);
    else
        l->values[at].offset =
            (uint32_t)(offsetof(wj_wave, constants) + 8 * (size_t)(value - WJ_SMALLEST_CONSTANT));
}

static void close_bracket(lowering *l) {
    l->out.steps[l->bracket - 1].imm = l->step_count - (l->bracket - 1);
    l->bracket = 0;
    l->in_hand = WJ_NONE;
    for (unsigned i = 0; i < KEPT_SPLATS; i++)
        if (l->splats[i].in_bracket)
            drop_splat(l, &l->splats[i]);
}

static void lower_node(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    if (is_view(node->op))
        l->values[at].offset =
            l->values[node->arg[0]].offset + (uint32_t)node->imm * dword_bytes(node);
    switch (node->op) {
    case WJ_OP_PART:
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT: break;
    case WJ_OP_RARE_BEGIN:
        emit(l, step_with_arguments(l, node));
        l->bracket = l->step_count;
        break;
    case WJ_OP_INSTRUCTION:
        l->out.instructions++;
        l->out.last_instruction = (int32_t)node->imm;
        break;
    case WJ_OP_CONSTANT: lower_constant(l, at); break;
    case WJ_OP_PACK: lower_pack(l, at); break;
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_VECTOR: lower_read(l, at); break;
    case WJ_OP_SET_SCALAR:
    case WJ_OP_SET_VECTOR: lower_write(l, at); break;
    default: lower_operation(l, at); break;
    }
}

static void release(lowering *l, wj_value value, unsigned now) {
    wj_value owner = l->values[value].owner;
    if (!owner || l->values[owner].last_use != now)
        return;
    wj_temporary_return(&l->temporaries, l->values[owner].offset, l->block->nodes[owner].dwords);
    l->values[owner].last_use = 0;
}

static void release_after(lowering *l, unsigned at) {
    const wj_node *node = &l->block->nodes[at];
    bool in_place = l->values[node->arg[0]].time == at;
    release(l, (wj_value)at, at);
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
        release(l, node->arg[a], at);
        if (in_place)
            release(l, l->block->nodes[node->arg[0]].arg[a], at);
    }
}

// Moves the steps to their final place, with the constant rows behind them.
static void assemble(lowering *l) {
    _Static_assert(sizeof(wj_step) == 64, "each step fills a cache line, which aligns the rows");
    size_t step_bytes = l->step_count * sizeof(wj_step);
    // A wide shift reads past its count's row, and ignores what it finds.
    size_t rows = l->constant_count ? l->constant_count + 1 : 0;
    wj_step *steps =
        wj_allocate_aligned(sizeof(wj_step), step_bytes + rows * WJ_ROW_BYTES, "translated code");
    for (unsigned i = 0; i < l->step_count; i++) {
        steps[i] = l->out.steps[i];
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            if (steps[i].arg[a] & WJ_FROM_STEP)
                steps[i].arg[a] += (l->step_count - i) * (uint32_t)sizeof(wj_step);
    }
    if (rows)
        memcpy(steps + l->step_count, l->constants, l->constant_count * sizeof(wj_row));
    free(l->constants);
    free(l->out.steps);
    l->out.steps = steps;
}

static wj_lowered lower(const wj_block *block, const wj_handler *handlers, bool zips) {
    lowering l = {.block = block,
                  .handlers = handlers,
                  .zips = zips,
                  .values = wj_allocate(block->node_count, sizeof(placement))};
    plan(&l);
    for (unsigned at = 1; at < block->node_count; at++) {
        if (block->nodes[at].op == WJ_OP_RARE_END)
            close_bracket(&l);
        if (l.values[at].time == at) {
            lower_node(&l, at);
            release_after(&l, at);
        }
    }
    if (l.temporaries.ran_out)
        wj_fatal("internal error: a block needs too many temporaries");
    end_phase(&l);
    l.out.exit_value = l.values[block->exit.value].offset;
    assemble(&l);
    free(l.values);
    return l.out;
}

wj_lowered wj_lower(const wj_block *block, const wj_handler *handlers) {
    unsigned can_zip = 0;
    for (unsigned i = 1; i < block->node_count; i++)
        can_zip += wj_can_zip(&block->nodes[i]);
    if (can_zip < 2 || !handlers[WJ_HANDLER(WJ_OP_FMA, WJ_MIXED, WJ_WIDE)])
        return lower(block, handlers, false);
    wj_block direct = wj_bypass_registers(block);
    wj_lowered lowered = lower(&direct, handlers, true);
    free(direct.nodes);
    return lowered;
}

void wj_lowered_free(wj_lowered *lowered) {
    free(lowered->steps);
    free(lowered->phases);
}
