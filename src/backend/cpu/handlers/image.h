// What an image access needs that is the same on every kind of host vector. simd/images.c and
// simd/sampling.c do the work on lanes.
#pragma once

#include "check/targets.h"
#include "exec/step.h"
#include "isa/image_descriptor.h"

typedef struct {
    wj_wave *wave;
    const wj_step *step;
    wj_targets *targets; // If set, each lane's first texel is noted there, and nothing is done.
    uint8_t *host;       // Of the image, if one region holds all of it and allows the access.
    wj_image_form form;
    wj_image_dim dim; // Of the address, which need not be the image's.
    wj_image_address address;
    wj_sampler sampler;
    wj_image image;
} wj_image_access;

// Fills in all that follows `targets`. Returns false if it cannot be emulated, which is a fault
// unless only targets are wanted.
bool wj_begin_image_access(wj_image_access *access);

void wj_note_texel(const wj_image_access *access, unsigned lane, uint64_t offset);

// Moves a texel that lies just off its face of a cube to the next face.
void wj_cross_cube_edge(int32_t size, int32_t texel[3]);

// The linear value of each byte.
const float *wj_srgb_values(void);
