// What compiled code calls around a phase that the waves may all run alike. If the rows that it
// reads are the same in each, the first wave runs it, and the others get copies of what it wrote.
#pragma once

#include "exec/wave.h"

// Rows count from the first vector register, and the temporaries follow.
enum {
    WJ_ROWS_OF_WAVE =
        (offsetof(wj_wave, scalar_temporaries) - offsetof(wj_wave, vectors)) / WJ_ROW_BYTES
};

typedef struct {
    uint64_t word[WJ_ROWS_OF_WAVE / 64 + 1];
} wj_row_set;

struct wj_cohort;
typedef void wj_twin_helper(struct wj_cohort *cohort, const wj_row_set *rows);

// The first sets the cohort's `distinct`, and the second goes by that.
wj_twin_helper wj_compare_twins, wj_copy_to_twins;
