// The host's vector instructions.
#pragma once

#include <stdbool.h>

typedef enum { WJ_SIMD_PORTABLE, WJ_SIMD_AVX2, WJ_SIMD_AVX512, WJ_SIMD_COUNT } wj_simd;

wj_simd wj_simd_widest(void);
// That, unless WAVEJIT_SIMD names another.
wj_simd wj_simd_choose(void);
// Whether that path may use dot products of bytes. Only the first hosts with AVX-512 lack them.
bool wj_has_vnni(wj_simd simd);
const char *wj_simd_name(wj_simd simd);
