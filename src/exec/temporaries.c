#include "exec/temporaries.h"

#include <string.h>

enum {
    FIRST_ROW = offsetof(wj_wave, vector_temporaries),
    FIRST_SCALAR = offsetof(wj_wave, scalar_temporaries),
};

static unsigned slots_for(unsigned dwords) {
    return WJ_MAX((dwords + 1) / 2, 1);
}

static uint32_t take_run(wj_temporaries *pool, bool *taken, unsigned capacity, unsigned count) {
    for (unsigned end = 0, run = 0; end < capacity; end++) {
        run = taken[end] ? 0 : run + 1;
        if (run == count) {
            memset(taken + end + 1 - count, true, count);
            return end + 1 - count;
        }
    }
    pool->ran_out = true;
    return 0;
}

uint32_t wj_temporary_take(wj_temporaries *pool, bool in_rows, unsigned dwords) {
    if (in_rows)
        return FIRST_ROW + WJ_ROW_BYTES * take_run(pool, pool->rows, WJ_VECTOR_TEMPORARIES, dwords);
    return FIRST_SCALAR +
           8 * take_run(pool, pool->scalars, WJ_SCALAR_TEMPORARIES, slots_for(dwords));
}

void wj_temporary_return(wj_temporaries *pool, uint32_t offset, unsigned dwords) {
    if (offset >= FIRST_SCALAR)
        memset(pool->scalars + (offset - FIRST_SCALAR) / 8, false, slots_for(dwords));
    else if (offset >= FIRST_ROW)
        memset(pool->rows + (offset - FIRST_ROW) / WJ_ROW_BYTES, false, dwords);
}
