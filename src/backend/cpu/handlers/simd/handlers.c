// Gathers the handlers of this folder.
#include "backend/cpu/handlers/simd/vector.h"

static const wj_step *multiply_matrices(wj_wave *wave, const wj_step *step) {
    if (step->matrix.layout == WJ_LAYOUT_BLOCKS)
        return WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wave, step);
    return WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wave, step);
}

void WJ_FOR_THIS_SIMD(wj_add_vector_handlers)(wj_handler *table) {
    table[WJ_HANDLER(WJ_OP_MATRIX, WJ_ON_ROWS, WJ_NARROW)] = multiply_matrices;
    WJ_FOR_THIS_SIMD(wj_add_move_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_integer_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_float_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_zipped_handlers)(table);
    WJ_FOR_THIS_SIMD(wj_add_memory_handlers)(table);
}
