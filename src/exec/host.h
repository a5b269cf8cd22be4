// The host's vector instructions.
#pragma once

typedef enum { WJ_SIMD_PORTABLE, WJ_SIMD_AVX2, WJ_SIMD_AVX512, WJ_SIMD_COUNT } wj_simd;

wj_simd wj_simd_widest(void);
// That, unless WAVEJIT_SIMD names another.
wj_simd wj_simd_choose(void);
const char *wj_simd_name(wj_simd simd);
