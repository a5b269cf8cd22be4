// The table of step handlers for each kind of host vector.
#pragma once

#include "engine/host.h"
#include "engine/step.h"

// Indexed by WJ_HANDLER.
const wj_handler *wj_handlers(wj_simd simd);

// Each part of the interpreter fills in its own entries. Those in simd/ are built once per kind.
void wj_add_scalar_handlers(wj_handler *table);
void wj_add_vector_handlers_portable(wj_handler *table);
void wj_add_vector_handlers_avx2(wj_handler *table);
void wj_add_vector_handlers_avx512(wj_handler *table);
