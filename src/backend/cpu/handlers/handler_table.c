#include "backend/cpu/handlers/handler_table.h"

#include "backend/cpu/handlers/handlers.h"

#include <pthread.h>

static void (*const add_vector_handlers[WJ_SIMD_COUNT])(wj_handler *table) = {
    [WJ_SIMD_PORTABLE] = wj_add_vector_handlers_portable,
#ifdef __x86_64__
    [WJ_SIMD_AVX2] = wj_add_vector_handlers_avx2,
    [WJ_SIMD_AVX512] = wj_add_vector_handlers_avx512,
#endif
};

static wj_handler tables[WJ_SIMD_COUNT][WJ_HANDLER_COUNT];

static void fill_tables(void) {
    for (wj_simd simd = 0; simd <= wj_simd_widest(); simd++) {
        wj_add_scalar_handlers(tables[simd]);
        add_vector_handlers[simd](tables[simd]);
    }
}

const wj_handler *wj_handlers(wj_simd simd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return tables[simd];
}
