// A linear image lies as addrlib says, since buffers and the host see its bytes. Only image
// instructions see those of a tiled one, so it is kept in plain rows with no padding, which fit
// into whatever a runtime has allocated for its tiles.
#include "isa/image_descriptor.h"

#include "isa/image_layouts.h"
#include "util/util.h"

#include <string.h>

enum { FIRST_TYPE = 8, SLICE_ALIGNMENT = 256, FIRST_PACKED = 16 };

static uint32_t read(const uint32_t *words, wj_descriptor_field field) {
    unsigned word = field.first / 32U, bit = field.first % 32U;
    uint64_t high = bit + field.width > 32 ? words[word + 1] : 0;
    return wj_field(high << 32 | words[word], bit, field.width);
}

// Gives gfx9's data format, or 0.
static unsigned split_format(wj_target target, const wj_image_layout *layout, unsigned bits,
                             unsigned *number) {
    static const uint8_t of_srgb[] = {1, 3, 10};
    unsigned data_format;
    if (!wj_facts[target].unified_formats) {
        *number = bits >> 6;
        return wj_field(bits, 0, 6);
    }
    if (bits - layout->first_srgb < WJ_COUNT(of_srgb)) {
        *number = WJ_SRGB;
        return of_srgb[bits - layout->first_srgb];
    }
    if (bits >= layout->first_packed) {
        *number = WJ_UNORM;
        return FIRST_PACKED + bits - layout->first_packed;
    }
    wj_format_split(target, bits, &data_format, number);
    return data_format;
}

static bool goes_with(wj_number_format number, const uint8_t *widths) {
    switch (number) {
    case WJ_UNORM:
    case WJ_USCALED:
    case WJ_SSCALED: return widths[0] <= 16;
    case WJ_SNORM: return widths[0] <= 16 && widths[0] != 1 && widths[3] != 1;
    case WJ_UINT:
    case WJ_SINT: return true;
    case WJ_FLOAT: return widths[0] >= 16 || widths[1] == 11;
    case WJ_SRGB: return widths[0] == 8;
    }
    return false;
}

static bool read_format(wj_target target, const wj_image_layout *layout, const uint32_t *words,
                        wj_texel_format *format) {
    static const uint8_t packed[][WJ_COMPONENTS] = {{5, 6, 5}, {5, 5, 5, 1}, {1, 5, 5, 5}};
    unsigned number, bits = 0;
    unsigned data_format = split_format(target, layout, read(words, layout->format), &number);
    if (data_format >= FIRST_PACKED + WJ_COUNT(packed))
        return false;
    const uint8_t *widths = data_format < FIRST_PACKED ? wj_channel_widths(data_format)
                                                       : packed[data_format - FIRST_PACKED];
    for (unsigned i = 0; i < WJ_COMPONENTS; i++) {
        unsigned select = wj_field(words[3], 3 * i, 3);
        if (select >= WJ_GIVES_CHANNEL && !widths[select - WJ_GIVES_CHANNEL])
            select = select == WJ_GIVES_CHANNEL + 3 ? WJ_GIVES_ONE : WJ_GIVES_ZERO;
        format->selects[i] = select;
        bits += format->widths[i] = widths[i];
    }
    format->number = number;
    format->bytes = bits / 8;
    return __builtin_popcount(bits) == 1 && goes_with(number, widths);
}

// The whole of an image, of which a descriptor may show a part.
typedef struct {
    uint32_t size[3];
    unsigned level_count;
    unsigned texel_bytes;
    uint32_t pitch; // In texels, or 0 for the usual one.
    bool is_3d;
} surface;

static uint64_t halved_upwards(uint32_t size, unsigned times) {
    return (size + wj_low_bits(times)) >> times;
}

// A layer holds all its levels, because a view does not say how many layers there are.
static void lay_out_tiled(const surface *whole, wj_image_level *levels) {
    uint64_t end = 0;
    for (wj_image_level *level = levels; level < levels + whole->level_count; level++) {
        level->row_bytes = level->size[0] * whole->texel_bytes;
        level->slice_bytes = (uint64_t)level->row_bytes * level->size[1];
        level->offset = end;
        end += level->slice_bytes * (whole->is_3d ? level->size[2] : 1);
    }
    for (unsigned i = 0; i < whole->level_count && !whole->is_3d; i++)
        levels[i].slice_bytes = end;
}

static void lay_out_linear(const wj_image_layout *layout, const surface *whole,
                           wj_image_level *levels) {
    uint64_t end = 0;
    for (unsigned n = 0; n < whole->level_count; n++) {
        unsigned i = layout->stacks_levels ? n : whole->level_count - 1 - n;
        uint64_t width = halved_upwards(whole->size[0], layout->stacks_levels ? 0 : i);
        uint64_t custom = (uint64_t)whole->pitch * whole->texel_bytes;
        uint64_t used = width * whole->texel_bytes;
        levels[i].row_bytes = custom ? custom : wj_round_up(used, layout->row_alignment);
        levels[i].offset = end;
        end += (custom ? custom : wj_round_up(used, SLICE_ALIGNMENT)) *
               halved_upwards(whole->size[1], i);
    }
    for (unsigned i = 0; i < whole->level_count; i++)
        levels[i].slice_bytes = end;
}

static surface surface_of(const wj_image_layout *layout, const uint32_t *words,
                          const wj_image *image) {
    bool is_deep = image->dim >= WJ_DIM_3D;
    surface whole = {{read(words, layout->width) + 1,
                      wj_axes_of(image->dim) > 1 ? read(words, layout->height) + 1 : 1,
                      is_deep ? read(words, layout->depth) + 1 : 1},
                     .level_count = read(words, layout->greatest_level) + 1,
                     .texel_bytes = image->format.bytes,
                     .is_3d = image->dim == WJ_DIM_3D};
    bool has_pitch =
        whole.level_count == 1 && !(is_deep && layout->pitch.first == layout->depth.first);
    uint32_t pitch = has_pitch ? read(words, layout->pitch) : 0;
    whole.pitch = pitch ? pitch + 1 : 0;
    return whole;
}

static bool find_levels(const wj_image_layout *layout, const uint32_t *words, wj_image *image) {
    surface whole = surface_of(layout, words, image);
    unsigned first = read(words, layout->first_level);
    unsigned end = WJ_MIN(read(words, layout->last_level) + 1, whole.level_count);
    uint32_t first_layer = wj_has_layers(image->dim) ? read(words, layout->first_layer) : 0;
    if (first >= end || first_layer >= whole.size[2])
        return false;
    for (unsigned i = 0; i < whole.level_count; i++)
        for (unsigned axis = 0; axis < 3; axis++)
            image->levels[i].size[axis] = axis < 2 || whole.is_3d ? WJ_MAX(whole.size[axis] >> i, 1)
                                                                  : whole.size[axis] - first_layer;
    if (wj_field(words[3], 20, 5))
        lay_out_tiled(&whole, image->levels);
    else
        lay_out_linear(layout, &whole, image->levels);
    for (unsigned i = first; i < end; i++) {
        wj_image_level level = image->levels[i];
        level.offset += first_layer * level.slice_bytes;
        uint64_t last_row = level.offset + (level.size[2] - 1) * level.slice_bytes +
                            (uint64_t)(level.size[1] - 1) * level.row_bytes;
        image->bytes = WJ_MAX(image->bytes, last_row + (uint64_t)level.size[0] * whole.texel_bytes);
        image->levels[image->level_count++] = level;
    }
    return true;
}

wj_image_verdict wj_read_image(wj_target target, const uint32_t words[8], wj_image *image) {
    const wj_image_layout *layout = wj_image_layout_of(target);
    memset(image, 0, offsetof(wj_image, levels));
    if (!(words[0] | words[1] | words[2] | words[3]))
        return WJ_IMAGE_IS_SUPPORTED;
    unsigned dim = (words[3] >> 28) - FIRST_TYPE, refused = 0;
    for (unsigned i = 0; i < WJ_COUNT(layout->refused); i++)
        refused |= read(words, layout->refused[i]);
    if (dim >= WJ_DIM_MULTISAMPLED || refused)
        return WJ_IMAGE_HAS_OTHER_KIND;
    if (!read_format(target, layout, words, &image->format))
        return WJ_IMAGE_HAS_OTHER_FORMAT;
    image->dim = dim;
    image->base = ((uint64_t)wj_field(words[1], 0, 8) << 32 | words[0]) << 8;
    image->repeats_first_component = layout->repeats_first_component;
    return find_levels(layout, words, image) ? WJ_IMAGE_IS_SUPPORTED : WJ_IMAGE_HAS_OTHER_KIND;
}

bool wj_read_sampler(wj_target target, const uint32_t words[4], wj_sampler *sampler) {
    const wj_image_layout *layout = wj_image_layout_of(target);
    *sampler = (wj_sampler){
        .modes = {wj_field(words[0], 0, 3), wj_field(words[0], 3, 3), wj_field(words[0], 6, 3)},
        .is_unnormalised = wj_field(words[0], 15, 1),
        .truncates = wj_field(words[0], 27, 1),
        .is_seamless = !wj_field(words[0], 28, 1),
        .is_anisotropic = wj_field(words[0], 9, 3) && wj_field(words[2], 23, 1),
        .magnifies_linearly = wj_field(words[2], 20, 1),
        .minifies_linearly = wj_field(words[2], 22, 1),
        .depth_filter = wj_field(words[2], 24, 2),
        .level_filter = wj_field(words[2], 26, 2),
        .border = wj_field(words[3], 30, 2),
        .least_level = (int32_t)read(words, layout->least_lod),
        .greatest_level = (int32_t)read(words, layout->greatest_lod),
        .bias = (int32_t)(words[2] << 18) >> 18,
    };
    bool changes_gamma = wj_field(words[0], 20, 1) || read(words, layout->skips_degamma);
    bool takes_extremes = wj_field(words[0], 29, 2);
    return !changes_gamma && !takes_extremes && sampler->border <= WJ_OPAQUE_WHITE &&
           sampler->depth_filter <= WJ_LINEAR_FILTER && sampler->level_filter <= WJ_LINEAR_FILTER;
}
