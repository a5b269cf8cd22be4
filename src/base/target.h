// The instruction sets that wavejit knows.
#pragma once

typedef enum {
    WJ_GFX90A,
    WJ_TARGET_COUNT,
} wj_target;
