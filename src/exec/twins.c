#include "exec/twins.h"

#include "exec/request.h"
#include "exec/step.h"

// Rows that follow one another, in the lanes that a wave has.
typedef struct {
    uint32_t offset, bytes;
} stretch;

static stretch take_stretch(uint64_t *bits, unsigned word, unsigned lanes) {
    unsigned first = (unsigned)__builtin_ctzll(*bits);
    uint64_t rest =
        lanes == WJ_MAX_LANES ? *bits & (*bits + (UINT64_C(1) << first)) : *bits & (*bits - 1);
    stretch taken = {wj_vector_offset(64 * word + first),
                     4 * lanes * (unsigned)__builtin_popcountll(*bits ^ rest)};
    *bits = rest;
    return taken;
}

void wj_compare_twins(wj_cohort *cohort, const wj_row_set *rows) {
    wj_wave *const *waves = cohort->waves;
    cohort->distinct = cohort->count;
    for (unsigned word = 0; word < WJ_COUNT(rows->word); word++) {
        for (uint64_t bits = rows->word[word]; bits;) {
            stretch at = take_stretch(&bits, word, waves[0]->lanes);
            for (unsigned i = 1; i < cohort->count; i++)
                if (memcmp(wj_at(waves[0], at.offset), wj_at(waves[i], at.offset), at.bytes) != 0)
                    return;
        }
    }
    cohort->distinct = 1;
}

void wj_copy_to_twins(wj_cohort *cohort, const wj_row_set *rows) {
    wj_wave *const *waves = cohort->waves;
    for (unsigned word = 0; word < WJ_COUNT(rows->word); word++) {
        for (uint64_t bits = rows->word[word]; bits;) {
            stretch at = take_stretch(&bits, word, waves[0]->lanes);
            for (unsigned i = cohort->distinct; i < cohort->count; i++)
                memcpy(wj_at(waves[i], at.offset), wj_at(waves[0], at.offset), at.bytes);
        }
    }
}
