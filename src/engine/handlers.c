#include "engine/handlers.h"

#include "base/log.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef __x86_64__
#define ON_X86(value) value
#else
#define ON_X86(value) 0
#endif

static const struct {
    const char *name;
    void (*add_handlers)(wj_handler *table);
} kinds[WJ_SIMD_COUNT] = {
    [WJ_SIMD_PORTABLE] = {"portable", wj_add_vector_handlers_portable},
    [WJ_SIMD_AVX2] = {"avx2", ON_X86(wj_add_vector_handlers_avx2)},
    [WJ_SIMD_AVX512] = {"avx512", ON_X86(wj_add_vector_handlers_avx512)},
};

static wj_simd widest(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
        return WJ_SIMD_AVX512;
    if (__builtin_cpu_supports("x86-64-v3"))
        return WJ_SIMD_AVX2;
#endif
    return WJ_SIMD_PORTABLE;
}

wj_simd wj_simd_choose(void) {
    const char *wanted = getenv("WAVEJIT_SIMD");
    wj_simd best = widest();
    if (!wanted || !*wanted || strcmp(wanted, "auto") == 0)
        return best;
    for (wj_simd simd = 0; simd <= best; simd++)
        if (strcmp(wanted, kinds[simd].name) == 0)
            return simd;
    wj_log("this host has no vector path '%s' (WAVEJIT_SIMD); using %s", wanted, kinds[best].name);
    return best;
}

static wj_handler tables[WJ_SIMD_COUNT][WJ_HANDLER_COUNT];

static void fill_tables(void) {
    for (wj_simd simd = 0; simd <= widest(); simd++) {
        wj_add_scalar_handlers(tables[simd]);
        kinds[simd].add_handlers(tables[simd]);
    }
}

const wj_handler *wj_handlers(wj_simd simd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return tables[simd];
}
