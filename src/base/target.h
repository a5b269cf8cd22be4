// The instruction sets that wavejit knows.
#pragma once

typedef enum {
    WJ_GFX90A,
    WJ_GFX908,
    WJ_GFX942,
    WJ_GFX950,
    WJ_GFX1030,
    WJ_GFX1100,
    WJ_GFX1201,
    WJ_TARGET_COUNT,
} wj_target;

// 9 for every Instinct target, and 10, 11 or 12 for the Radeon ones.
static inline unsigned wj_generation(wj_target target) {
    return target < WJ_GFX1030 ? 9 : 10 + target - WJ_GFX1030;
}
