// Each part of the interpreter fills in its own entries of a table of step handlers. Those in simd/
// are built once for each kind of host vector.
#pragma once

#include "exec/host.h"
#include "exec/step.h"

void wj_add_scalar_handlers(wj_handler *table);
void wj_add_vector_handlers_portable(wj_handler *table);
void wj_add_vector_handlers_avx2(wj_handler *table);
void wj_add_vector_handlers_avx512(wj_handler *table);
