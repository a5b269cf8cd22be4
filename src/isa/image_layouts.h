// Where each generation has the fields of image and sampler descriptors.
#pragma once

#include "target/target.h"

#include <stdint.h>

typedef struct {
    uint8_t first, width; // From the start of the descriptor. One that is absent reads as 0.
} wj_descriptor_field;

typedef struct {
    uint64_t targets;
    wj_descriptor_field format, width, height, depth, pitch, first_layer;
    wj_descriptor_field first_level, last_level, greatest_level;
    wj_descriptor_field refused[4];                             // What is not emulated.
    wj_descriptor_field least_lod, greatest_lod, skips_degamma; // Of a sampler.
    uint8_t first_srgb, first_packed; // The formats that follow those of buffers, if unified.
    uint16_t row_alignment;           // Of a linear image, in bytes.
    bool stacks_levels; // A linear image's levels share a pitch, and the largest comes first.
    bool repeats_first_component;
} wj_image_layout;

const wj_image_layout *wj_image_layout_of(wj_target target);
