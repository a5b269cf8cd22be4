// Gathers the handlers of this folder.
#include "backend/cpu/handlers/simd/vector.h"

void WJ_FOR_THIS_SIMD(wj_add_vector_handlers)(wj_handler *table) {
    table[WJ_HANDLER(WJ_OP_MATRIX, WJ_ON_ROWS, WJ_NARROW)] = WJ_FOR_THIS_SIMD(wj_multiply_dense);
    WJ_FOR_THIS_SIMD(wj_add_move_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_integer_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_float_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_zipped_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_memory_handlers)(table);
}
