// No modifier is ignored by oversight. Whatever honours one, or knows from a manual that it has no
// effect, takes it with wj_take. An instruction that leaves one untaken is unsupported, and so
// fails by name. Cache policies are not among them: the host's memory is coherent.
#pragma once

#include "isa/isa.h"

enum {
    WJ_CLAMP = 1 << 0,
    WJ_OMOD = 1 << 1,
    WJ_DPP = 1 << 2, // Also the flags of v_permlane*.
    WJ_CBSZ = 1 << 3,
    WJ_ABID = 1 << 4,
    WJ_BLGP = 1 << 5,
    WJ_INDEX_KEY = 1 << 6,
    WJ_GDS = 1 << 7,
    WJ_LDS = 1 << 8,
    WJ_TFE = 1 << 9,
    WJ_RESULT_SELECTION = 1 << 10,
    WJ_STRAY = 1 << 11,       // Nothing takes it.
    WJ_FIRST_SIGNS = 1 << 12, // These two have a bit for each source.
    WJ_FIRST_SELECTION = WJ_FIRST_SIGNS << WJ_MAX_SOURCES,
};

// A source's neg, neg_hi and abs.
static inline uint32_t wj_signs_of(const wj_instruction *in, const wj_operand *source) {
    return WJ_FIRST_SIGNS << (source - in->src);
}

// A source's select, half and sext.
static inline uint32_t wj_selection_of(const wj_instruction *in, const wj_operand *source) {
    return WJ_FIRST_SELECTION << (source - in->src);
}

static inline bool wj_moves_halves(const wj_operand *source) {
    return source->half[0] != 0 || source->half[1] != 1;
}

// Those that are set.
uint32_t wj_modifiers_of(const wj_instruction *in);
