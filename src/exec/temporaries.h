// Hands out a wave's temporaries, lowest first so that few of them are ever touched.
#pragma once

#include "exec/wave.h"

typedef struct {
    bool rows[WJ_VECTOR_TEMPORARIES];
    bool scalars[WJ_SCALAR_TEMPORARIES];
    bool ran_out; // Then what has been handed out overlaps, and must not be used.
} wj_temporaries;

// Room for a value of `dwords` rows, or else for a uniform value or a condition. Returns its
// offset.
uint32_t wj_temporary_take(wj_temporaries *pool, bool in_rows, unsigned dwords);

// Offsets that are not temporaries are ignored.
void wj_temporary_return(wj_temporaries *pool, uint32_t offset, unsigned dwords);
