// Handlers that need no vector code: uniform values, conditions and the wave's surroundings.
#include "backend/cpu/engine/wave_sync.h"
#include "backend/cpu/handlers/access.h"
#include "backend/cpu/handlers/handlers.h"
#include "ir/evaluate.h"

#include <fenv.h>
#include <stdatomic.h>

static inline uint64_t read_scalar(wj_wave *wave, uint32_t offset, bool wide) {
    return wide ? wj_read64(wj_at(wave, offset)) : wj_read32(wj_at(wave, offset));
}

static inline const wj_step *give(wj_wave *wave, const wj_step *step, uint64_t value, bool wide) {
    uint32_t narrow = (uint32_t)value;
    memcpy(wj_at(wave, step->result), wide ? (void *)&value : &narrow, wide ? 8 : 4);
    return step + 1;
}

__attribute__((always_inline)) static inline const wj_step *
integer(wj_wave *wave, const wj_step *step, wj_op op, bool wide) {
    bool shift = op == WJ_OP_SHL || op == WJ_OP_SHR_U || op == WJ_OP_SHR_S;
    bool gives_condition = op == WJ_OP_COMPARE || op == WJ_OP_CARRY_OUT || op == WJ_OP_BORROW_OUT;
    uint64_t a = read_scalar(wave, step->arg[0], wide);
    uint64_t b = read_scalar(wave, step->arg[1], wide && !shift);
    uint64_t c = read_scalar(wave, step->arg[2], wide);
    return give(wave, step, wj_evaluate(op, wide, a, b, c, step->imm),
                wide || gives_condition || op == WJ_OP_MUL_WIDE_U);
}

// clang-format off
#define INTEGER_OPS(X) \
    X(ADD) X(SUB) X(MUL) X(AND) X(OR) X(XOR) X(SHL) X(SHR_U) X(SHR_S) X(COMPARE) X(SELECT) \
    X(MUL_HIGH_U) X(MUL_HIGH_S) X(MUL_WIDE_U) X(FUNNEL) X(MIN_U) X(MIN_S) X(MAX_U) X(MAX_S) \
    X(ADD_CARRY) X(CARRY_OUT) X(SUB_BORROW) X(BORROW_OUT) \
    X(LEADING_ZEROS) X(POPCOUNT) X(REVERSE_BITS) X(DOT_BYTES) X(SELECT_BYTES)
// clang-format on

#define X(op)                                                                                      \
    static const wj_step *narrow_##op(wj_wave *wave, const wj_step *step) {                        \
        return integer(wave, step, WJ_OP_##op, false);                                             \
    }                                                                                              \
    static const wj_step *wide_##op(wj_wave *wave, const wj_step *step) {                          \
        return integer(wave, step, WJ_OP_##op, true);                                              \
    }
INTEGER_OPS(X)
#undef X

static const wj_step *constant(wj_wave *wave, const wj_step *step) {
    return give(wave, step, step->imm, step->dwords != 1);
}

static const wj_step *program_counter(wj_wave *wave, const wj_step *step) {
    return give(wave, step, wave->pc + step->imm, true);
}

static const wj_step *copy(wj_wave *wave, const wj_step *step) {
    if (step->dwords == 1)
        return give(wave, step, read_scalar(wave, step->arg[0], false), false);
    if (step->dwords <= 2)
        return give(wave, step, read_scalar(wave, step->arg[0], true), true);
    memmove(wj_at(wave, step->result), wj_at(wave, step->arg[0]), sizeof(uint32_t) * step->dwords);
    return step + 1;
}

static const wj_step *read_lane(wj_wave *wave, const wj_step *step) {
    const uint32_t *row = wj_at(wave, step->arg[0]);
    return give(wave, step, row[read_scalar(wave, step->arg[1], false) & (wave->lanes - 1)], false);
}

// The register that an indexed step names, if it is one of the first `count`, or of their shadows.
static bool index_register(wj_wave *wave, const wj_step *step, uint32_t index, unsigned count,
                           unsigned *found) {
    uint64_t file = step->imm & (count == WJ_INDEXED_SCALARS ? WJ_SREG_SHADOWS : WJ_VREG_SHADOWS);
    uint64_t first = step->imm + read_scalar(wave, index, false);
    bool in_range = first + step->dwords <= file + count;
    *found = (unsigned)(in_range ? first : file);
    return in_range;
}

static void copy_as(wj_wave *wave, const wj_step *step, unsigned id, uint32_t to, uint32_t from) {
    wj_step plain = *step;
    plain.result = to;
    plain.arg[0] = from;
    wave->handlers[id](wave, &plain);
}

enum {
    COPY_SCALARS = WJ_HANDLER(WJ_OP_SET_SCALAR, WJ_ON_SCALARS, WJ_NARROW),
    COPY_ROWS = WJ_HANDLER(WJ_OP_SET_VECTOR, WJ_ON_ROWS, WJ_NARROW),
};

static const wj_step *get_scalar_at(wj_wave *wave, const wj_step *step) {
    unsigned first;
    index_register(wave, step, step->arg[0], WJ_INDEXED_SCALARS, &first);
    copy_as(wave, step, COPY_SCALARS, step->result, wj_scalar_offset(first));
    return step + 1;
}

static const wj_step *set_scalar_at(wj_wave *wave, const wj_step *step) {
    unsigned first;
    if (index_register(wave, step, step->arg[2], WJ_INDEXED_SCALARS, &first))
        copy_as(wave, step, COPY_SCALARS, wj_scalar_offset(first), step->arg[0]);
    return step + 1;
}

static const wj_step *get_vector_at(wj_wave *wave, const wj_step *step) {
    unsigned first;
    index_register(wave, step, step->arg[0], WJ_VREG_SHADOWS, &first);
    copy_as(wave, step, COPY_ROWS, step->result, wj_vector_offset(first));
    return step + 1;
}

static const wj_step *set_vector_at(wj_wave *wave, const wj_step *step) {
    unsigned first;
    if (index_register(wave, step, step->arg[2], WJ_VREG_SHADOWS, &first))
        copy_as(wave, step, COPY_ROWS, wj_vector_offset(first), step->arg[0]);
    return step + 1;
}

static const wj_step *rare_begin(wj_wave *wave, const wj_step *step) {
    return step + (wj_lanes_of(wave, step->arg[0]) ? 1 : step->imm);
}

static const wj_step *rounded(wj_wave *wave, const wj_step *step) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[step->imm]);
    wave->handlers[step->id](wave, step);
    fesetround(FE_TONEAREST);
    return step + 1;
}

static const wj_step *fence(wj_wave *wave, const wj_step *step) {
    (void)wave;
    atomic_thread_fence(memory_order_seq_cst);
    return step + 1;
}

static const wj_step *read_clock(wj_wave *wave, const wj_step *step) {
    const uint64_t second = 1000000000;
    const wj_backend_config *config = wave->config;
    uint64_t rate = step->imm == WJ_CLOCK_WALL ? config->wall_clock_hz : config->shader_clock_hz;
    uint64_t now = wj_now();
    if (++wave->clock_reads >= WJ_CLOCK_READS_THAT_STALL)
        wave->stalled = true;
    return give(wave, step, now / second * rate + now % second * rate / second, true);
}

static const wj_step *interrupt(wj_wave *wave, const wj_step *step) {
    if (wave->config->interrupt)
        wave->config->interrupt(wave->config->context, wj_read32(wj_at(wave, step->arg[0])));
    return step + 1;
}

static const wj_step *arrivals(wj_wave *wave, const wj_step *step) {
    bool has_signalled = wj_read32(wj_at(wave, step->arg[0])) == WJ_WAVE_SIGNALLED;
    const wj_barrier *barrier = wave->barrier;
    uint32_t own = (uint32_t)has_signalled << wave->scalars[WJ_SREG_WAVE_INDEX];
    uint32_t arrived = (barrier->waiting | barrier->signalled | own) & barrier->live;
    uint64_t count = arrived == barrier->live ? 0 : (uint64_t)__builtin_popcount(arrived);
    return give(wave, step, count << 32 | (uint64_t)__builtin_popcount(barrier->live), true);
}

static const wj_step *stop(wj_wave *wave, const wj_step *step) {
    (void)wave;
    (void)step;
    return NULL;
}

static const wj_handler any_width[WJ_STEP_COUNT] = {
    [WJ_OP_CONSTANT] = constant,
    [WJ_OP_PC] = program_counter,
    [WJ_OP_SET_SCALAR] = copy,
    [WJ_OP_READ_LANE] = read_lane,
    [WJ_OP_GET_SCALAR_AT] = get_scalar_at,
    [WJ_OP_SET_SCALAR_AT] = set_scalar_at,
    [WJ_OP_GET_VECTOR_AT] = get_vector_at,
    [WJ_OP_SET_VECTOR_AT] = set_vector_at,
    [WJ_OP_RARE_BEGIN] = rare_begin,
    [WJ_OP_LOAD] = wj_load_scalars,
    [WJ_OP_FENCE] = fence,
    [WJ_OP_CLOCK] = read_clock,
    [WJ_OP_INTERRUPT] = interrupt,
    [WJ_OP_ARRIVALS] = arrivals,
    [WJ_OP_WAVE_SYNC] = wj_sync_waves,
    [WJ_STEP_ROUNDED] = rounded,
    [WJ_STEP_STOP] = stop,
};

void wj_add_scalar_handlers(wj_handler *table) {
    for (unsigned op = 0; op < WJ_STEP_COUNT; op++)
        table[WJ_HANDLER(op, WJ_ON_SCALARS, WJ_NARROW)] = any_width[op];
#define X(op)                                                                                      \
    table[WJ_HANDLER(WJ_OP_##op, WJ_ON_SCALARS, WJ_NARROW)] = narrow_##op;                         \
    table[WJ_HANDLER(WJ_OP_##op, WJ_ON_SCALARS, WJ_WIDE)] = wide_##op;
    INTEGER_OPS(X)
#undef X
    table[WJ_HANDLER(WJ_OP_RARE_END, WJ_ON_SCALARS, WJ_WIDE)] = wide_SELECT;
}
