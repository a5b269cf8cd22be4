// The descriptors of images and samplers. docs/images.md states the model of an image's memory.
#pragma once

#include "isa/buffer_format.h"
#include "isa/image_form.h"

enum { WJ_MAX_IMAGE_LEVELS = 32, WJ_COMPONENTS = 4 };
enum { WJ_SUBTEXEL_BITS = 8, WJ_SUBTEXELS = 1 << WJ_SUBTEXEL_BITS }; // Levels are cut as finely.
enum { WJ_GIVES_ZERO, WJ_GIVES_ONE, WJ_GIVES_CHANNEL = 4 };

typedef struct {
    uint8_t widths[WJ_COMPONENTS]; // Of the channels, from the lowest bits up.
    uint8_t selects[WJ_COMPONENTS];
    uint8_t number; // A wj_number_format.
    uint8_t bytes;
} wj_texel_format;

typedef struct {
    uint32_t size[3]; // The third counts slices or layers.
    uint32_t row_bytes;
    uint64_t slice_bytes;
    uint64_t offset;
} wj_image_level;

// The levels and layers that a descriptor shows, each counted from the first of them.
typedef struct {
    uint64_t base;
    uint64_t bytes; // Every texel ends within these.
    wj_texel_format format;
    wj_image_dim dim;
    bool repeats_first_component; // In a store, for those that it lacks. Otherwise they are 0.
    unsigned level_count;         // 0 for a descriptor that is all zeros.
    wj_image_level levels[WJ_MAX_IMAGE_LEVELS];
} wj_image;

typedef enum {
    WJ_IMAGE_IS_SUPPORTED,
    WJ_IMAGE_HAS_OTHER_KIND,
    WJ_IMAGE_HAS_OTHER_FORMAT,
} wj_image_verdict;

wj_image_verdict wj_read_image(wj_target target, const uint32_t words[8], wj_image *image);

// The low bit mirrors.
typedef enum {
    WJ_REPEAT = 0,
    WJ_CLAMP_TO_EDGE = 2,
    WJ_CLAMP_TO_HALF_BORDER = 4,
    WJ_CLAMP_TO_BORDER = 6,
    WJ_MIRRORED = 1,
} wj_address_mode;

typedef enum { WJ_NO_FILTER, WJ_POINT_FILTER, WJ_LINEAR_FILTER } wj_filter;
typedef enum { WJ_TRANSPARENT_BLACK, WJ_OPAQUE_BLACK, WJ_OPAQUE_WHITE } wj_border;

typedef struct {
    uint8_t modes[3];
    bool is_unnormalised;
    bool truncates; // A point filter does not round its coordinates to subtexels first.
    bool is_seamless;
    bool is_anisotropic;
    bool magnifies_linearly, minifies_linearly;
    wj_filter depth_filter; // With none, depth is filtered like the other axes.
    wj_filter level_filter;
    wj_border border;
    int32_t least_level, greatest_level, bias; // In subtexels.
} wj_sampler;

// Returns false if it asks for what is not emulated.
bool wj_read_sampler(wj_target target, const uint32_t words[4], wj_sampler *sampler);
