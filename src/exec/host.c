#include "exec/host.h"

#include "protocol/settings.h"
#include "util/log.h"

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

bool wj_has_vnni(wj_simd simd) {
    bool is_present = false;
#ifdef __x86_64__
    is_present = __builtin_cpu_supports("avx512vnni");
#endif
    return is_present && simd == WJ_SIMD_AVX512;
}

wj_simd wj_simd_choose(void) {
    static const wj_simd paths[] = {[WJ_WANT_AVX512] = WJ_SIMD_AVX512,
                                    [WJ_WANT_AVX2] = WJ_SIMD_AVX2,
                                    [WJ_WANT_PORTABLE] = WJ_SIMD_PORTABLE};
    uint32_t choice = wj_settings()->simd;
    wj_simd best = wj_simd_widest(), wanted = choice == WJ_WANT_ANY_SIMD ? best : paths[choice];
    if (wanted <= best)
        return wanted;
    wj_log("this host has no vector path '%s' (WAVEJIT_SIMD); using %s", wj_simd_name(wanted),
           wj_simd_name(best));
    return best;
}
