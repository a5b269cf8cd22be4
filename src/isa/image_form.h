// What an image instruction asks for, and where the parts of its address lie in registers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WJ_MAX_IMAGE_ADDRESS = 12 }; // In dwords.

typedef enum {
    WJ_IMAGE_READS,
    WJ_IMAGE_WRITES,
    WJ_IMAGE_UPDATES,
    WJ_IMAGE_MEASURES,
    WJ_IMAGE_SAMPLES, // These two take a sampler.
    WJ_IMAGE_GATHERS,
} wj_image_action;

// What an address has besides coordinates. A sample with none of the first three takes its level of
// detail from the differences within each four lanes.
enum {
    WJ_WITH_LEVEL = 1,
    WJ_AT_LEVEL_ZERO = 2,
    WJ_WITH_GRADIENTS = 4,
    WJ_WITH_SHORT_GRADIENTS = 8 | WJ_WITH_GRADIENTS,
    WJ_WITH_OFFSETS = 16,
    WJ_WITH_BIAS = 32,
    WJ_WITH_LEAST_LEVEL = 64,
};

// In the order of the encoding, which a descriptor's types follow too.
typedef enum {
    WJ_DIM_1D,
    WJ_DIM_2D,
    WJ_DIM_3D,
    WJ_DIM_CUBE,
    WJ_DIM_1D_ARRAY,
    WJ_DIM_2D_ARRAY,
    WJ_DIM_MULTISAMPLED,
} wj_image_dim;

static inline unsigned wj_axes_of(wj_image_dim dim) {
    return dim == WJ_DIM_3D ? 3 : dim == WJ_DIM_1D || dim == WJ_DIM_1D_ARRAY ? 1 : 2;
}

static inline bool wj_has_layers(wj_image_dim dim) {
    return dim >= WJ_DIM_CUBE;
}

typedef union {
    struct {
        uint32_t action : 3;
        uint32_t parts : 7;
        uint32_t dim : 3;
        // gfx9 says only whether there is a layer, so `dim` is the shortest that could be meant.
        uint32_t takes_descriptors_dim : 1;
        uint32_t dmask : 4;
        uint32_t a16 : 1;
        uint32_t d16 : 1;
        uint32_t unorm : 1;
    };
    int32_t bits;
} wj_image_form;

// Places count halves of dwords. The level, or the least level, follows the coordinates.
typedef struct {
    uint8_t bias, gradients[2], coordinates, level;
    uint8_t gradient_step, step; // 1 for values of 16 bits, and 2 for those of 32.
    uint8_t dwords;
} wj_image_address;

wj_image_address wj_image_address_of(wj_image_form form, wj_image_dim dim);

// The instructions that are emulated, as X(name, action, parts), and atomics as X(name, wj_atomic).
// Those that compare depths, or move packed texels, are for graphics.
// clang-format off
#define WJ_WITH_AND_WITHOUT_OFFSETS(X, name, suffix, action, parts)                                \
    X(name##suffix, action, parts) X(name##_O##suffix, action, (parts) | WJ_WITH_OFFSETS)

#define WJ_FILTERS(X, name, action)                                                                \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name, , action, 0)                                              \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name##_CL, , action, WJ_WITH_LEAST_LEVEL)                       \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name##_L, , action, WJ_WITH_LEVEL)                              \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name##_LZ, , action, WJ_AT_LEVEL_ZERO)                          \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name##_B, , action, WJ_WITH_BIAS)                               \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, name##_B_CL, , action, WJ_WITH_BIAS | WJ_WITH_LEAST_LEVEL)

#define WJ_GRADIENT_FILTERS(X, suffix, parts)                                                      \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, SAMPLE_D, suffix, SAMPLES, parts)                               \
    WJ_WITH_AND_WITHOUT_OFFSETS(X, SAMPLE_D_CL, suffix, SAMPLES, (parts) | WJ_WITH_LEAST_LEVEL)

#define WJ_IMAGE_TRANSFERS(X)                                                                      \
    X(LOAD, READS, 0) X(LOAD_MIP, READS, WJ_WITH_LEVEL)                                            \
    X(STORE, WRITES, 0) X(STORE_MIP, WRITES, WJ_WITH_LEVEL)                                        \
    X(GET_RESINFO, MEASURES, WJ_WITH_LEVEL)                                                        \
    WJ_FILTERS(X, SAMPLE, SAMPLES) WJ_FILTERS(X, GATHER4, GATHERS)                                 \
    WJ_GRADIENT_FILTERS(X, , WJ_WITH_GRADIENTS)                                                    \
    WJ_GRADIENT_FILTERS(X, _G16, WJ_WITH_SHORT_GRADIENTS)

#define WJ_IMAGE_ATOMICS(X)                                                                        \
    X(SWAP, SWAP) X(CMPSWAP, COMPARE_SWAP) X(ADD, ADD) X(SUB, SUB)                                 \
    X(SMIN, MIN_S) X(UMIN, MIN_U) X(SMAX, MAX_S) X(UMAX, MAX_U)                                    \
    X(AND, AND) X(OR, OR) X(XOR, XOR) X(INC, INCREMENT) X(DEC, DECREMENT)                          \
    X(FCMPSWAP, FCOMPARE_SWAP) X(FMIN, FMIN) X(FMAX, FMAX) X(ADD_FLT, FADD)                        \
    X(PK_ADD_F16, ADD_PACKED_F16) X(PK_ADD_BF16, ADD_PACKED_BF16)
// clang-format on
