// From ROCr's image/resource_*.h and addrlib, Mesa's ac_descriptors.c, and LLVM's features
// default-component-zero and default-component-broadcast. What is refused is the image's own least
// level of detail, compression where it is visible, samples at corners, and views of some slices.
#include "isa/image_layouts.h"

#define AT(word, first, width) {32 * (word) + (first), width}

static const wj_image_layout layouts[] = {
    {WJ_GROUP_GFX9, .format = AT(1, 20, 10), .width = AT(2, 0, 14), .height = AT(2, 14, 14),
     .depth = AT(4, 0, 13), .pitch = AT(4, 13, 16), .first_layer = AT(5, 0, 13),
     .first_level = AT(3, 12, 4), .last_level = AT(3, 16, 4), .greatest_level = AT(5, 28, 4),
     .refused = {AT(1, 8, 12), AT(6, 21, 1)}, .least_lod = AT(1, 0, 12),
     .greatest_lod = AT(1, 12, 12), .skips_degamma = AT(3, 12, 1), .row_alignment = 256,
     .stacks_levels = true},
    {WJ_GROUP_GFX10, .format = AT(1, 20, 9), .width = AT(1, 30, 14), .height = AT(2, 14, 14),
     .depth = AT(4, 0, 13), .pitch = AT(4, 0, 14), .first_layer = AT(4, 16, 13),
     .first_level = AT(3, 12, 4), .last_level = AT(3, 16, 4), .greatest_level = AT(5, 4, 4),
     .refused = {AT(1, 8, 12), AT(6, 21, 1), AT(5, 23, 1), AT(5, 0, 4)}, .least_lod = AT(1, 0, 12),
     .greatest_lod = AT(1, 12, 12), .skips_degamma = AT(0, 31, 1), .first_srgb = 128,
     .first_packed = 133, .row_alignment = 256},
    {WJ_GROUP_GFX11, .format = AT(1, 20, 8), .width = AT(1, 30, 14), .height = AT(2, 14, 14),
     .depth = AT(4, 0, 13), .pitch = AT(4, 0, 14), .first_layer = AT(4, 16, 13),
     .first_level = AT(3, 12, 4), .last_level = AT(3, 16, 4), .greatest_level = AT(1, 16, 4),
     .refused = {AT(5, 27, 12), AT(6, 21, 1), AT(5, 23, 1), AT(5, 0, 4)}, .least_lod = AT(1, 0, 12),
     .greatest_lod = AT(1, 12, 12), .skips_degamma = AT(0, 31, 1), .first_srgb = 64,
     .first_packed = 68, .row_alignment = 256},
    {WJ_GROUP_GFX12, .format = AT(1, 17, 8), .width = AT(1, 30, 16), .height = AT(2, 14, 16),
     .depth = AT(4, 0, 14), .pitch = AT(4, 0, 16), .first_layer = AT(4, 16, 14),
     .first_level = AT(1, 25, 5), .last_level = AT(3, 15, 5), .greatest_level = AT(1, 12, 5),
     .refused = {AT(5, 26, 13), AT(3, 12, 1), AT(5, 23, 1), AT(5, 4, 1)}, .least_lod = AT(1, 0, 13),
     .greatest_lod = AT(1, 13, 13), .skips_degamma = AT(0, 31, 1), .first_srgb = 64,
     .first_packed = 68, .row_alignment = 128, .repeats_first_component = true},
};

const wj_image_layout *wj_image_layout_of(wj_target target) {
    const wj_image_layout *layout = layouts;
    while (!(layout->targets >> target & 1))
        layout++;
    return layout;
}
