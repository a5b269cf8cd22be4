#include "engine/host.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

const char *wj_simd_name(wj_simd simd) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[simd];
}

wj_simd wj_simd_widest(void) {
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
    wj_simd best = wj_simd_widest();
    if (!wanted || !*wanted || strcmp(wanted, "auto") == 0)
        return best;
    for (wj_simd simd = 0; simd <= best; simd++)
        if (strcmp(wanted, wj_simd_name(simd)) == 0)
            return simd;
    wj_log("this host has no vector path '%s' (WAVEJIT_SIMD); using %s", wanted,
           wj_simd_name(best));
    return best;
}
