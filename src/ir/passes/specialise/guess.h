// Builds a block while following what its uniform values are in the sample wave.
#pragma once

#include "ir/builder.h"
#include "ir/passes/specialise/specialise.h"

typedef struct wj_observed wj_observed;

typedef struct {
    wj_builder *ir;
    const wj_sample *sample;
    bool full;
    wj_value exec;   // As the unit starts, in bits,
    wj_value active; // and as a condition.
    wj_value mask;   // The same two for the block at hand, which may have fewer lanes.
    wj_value lanes;
    // In a predicated branch, the mask that it was entered with. What a wave with none of those
    // lanes computes there does not matter.
    wj_value bound;
    bool indexed; // A register has been written by index, so any may have changed.
    // In a loop that is unrolled after a barrier, a bound on the items' numbers is mostly the
    // stride of a tree, which depends only on the size of the workgroup.
    bool pins_ranges;
    unsigned pinned_ranges;
    wj_value failed; // The last condition that the sample did not meet.
    wj_observed *observed;
    unsigned observed_count, observed_capacity;
} wj_guesser;

wj_guesser wj_guess_begin(const wj_sample *sample);
wj_block wj_guess_finish(wj_guesser *g, wj_exit exit);

static inline bool wj_uses(const wj_guesser *g, wj_pass pass) {
    return !(g->sample->disabled & pass);
}

// Whether the block at hand runs in every lane.
static inline bool wj_runs_full(const wj_guesser *g) {
    return g->full && g->mask == g->exec;
}

// Whether a value is the same in all the sample and can be computed before any effect, as those of
// guards must be.
bool wj_is_known(wj_guesser *g, wj_value value);
// The sample of a known value of at most two dwords.
uint64_t wj_sample_of(wj_guesser *g, wj_value value);
int64_t wj_signed_sample_of(wj_guesser *g, wj_value value);
// Makes a value known.
void wj_observe(wj_guesser *g, wj_value value, const void *sample);
// Reads a vector register that the unit has not written, whose lanes are then known.
wj_value wj_get_untouched(wj_guesser *g, unsigned row);
bool wj_is_untouched(wj_guesser *g, wj_value read);
// Where to note the value that a GET_VECTOR finds in the active lanes.
wj_value *wj_content_of(wj_guesser *g, wj_value read);

// Guards a known condition if it holds in the sample, and says whether it does.
bool wj_require(wj_guesser *g, wj_value condition);
// Guards that a known value equals its sample. Gives that constant, or WJ_NONE.
wj_value wj_pin(wj_guesser *g, wj_value value);

static inline wj_value wj_apply(wj_guesser *g, wj_op op, wj_value a, wj_value b) {
    return wj_ir_binary(g->ir, op, a, b);
}

static inline wj_value wj_constant_like(wj_guesser *g, wj_value value, uint64_t bits) {
    return wj_ir_like(g->ir, value, bits);
}

static inline wj_value wj_apply_k(wj_guesser *g, wj_op op, wj_value a, uint64_t bits) {
    return wj_ir_with_k(g->ir, op, a, bits);
}

static inline wj_value wj_test_k(wj_guesser *g, wj_value a, unsigned relations, uint64_t bits) {
    return wj_ir_compare(g->ir, a, relations, wj_constant_like(g, a, bits));
}

static inline wj_value wj_is_first_wave(wj_guesser *g) {
    return wj_test_k(g, wj_ir_get_scalar(g->ir, WJ_SREG_WAVE_INDEX, 1), WJ_EQUAL, 0);
}
