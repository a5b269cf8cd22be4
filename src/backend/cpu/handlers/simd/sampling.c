// Samples and gathers. Coordinates and levels are rounded to 1/256, as on hardware, so the weights
// of texels are exact. Their products are summed as doubles and rounded once, which keeps an image
// of one colour that colour.
#include "backend/cpu/handlers/simd/texels.h"

#include <math.h>

// In texels. With subtexels it still fits a dword, and a float holds every texel up to it.
#define FARTHEST 0x1p22F
#define QUIET_NAN 0x7fc00000

// The two texels on each axis around the lanes' points, in one level.
typedef struct {
    level_lanes levels;
    vi32 sides[3][2];
    vf32 weights[3][2];
    unsigned spanned; // The axes on which the second may count.
} footprint;

typedef struct {
    const image_lanes *lanes;
    unsigned axes; // That are filtered. Otherwise the third is a layer.
    bool is_cube, crosses_faces;
    vf32 point[3];
    vi32 is_linear[3];
} sample;

static vf32 as_real(vu32 bits, unsigned step) {
    return (vf32)(step == 2 ? bits : from_half(bits));
}

static vf32 address_real(const image_lanes *lanes, unsigned place, unsigned step) {
    return as_real(address_bits(lanes, place, step), step);
}

static bool is_normalised(const wj_image_access *access) {
    return !access->sampler.is_unnormalised && !access->form.unorm;
}

// Towards the next lane of a square of four, across or down. It is 0 unless both are active.
static vf32 difference_in_quads(const sample *s, unsigned axis, unsigned direction) {
    vf32 difference = {0};
    for (unsigned i = 0; i < WJ_WIDTH; i++) {
        unsigned from = i & ~3U, to = from + 1 + direction;
        if (s->lanes->active >> from & s->lanes->active >> to & 1)
            difference[i] = s->point[axis][to] - s->point[axis][from];
    }
    return difference;
}

static vf32 level_by_gradients(const sample *s) {
    const wj_image_access *access = s->lanes->access;
    unsigned step = access->address.gradient_step;
    vf32 squares[2] = {0}, level = {0};
    for (unsigned direction = 0; direction < 2; direction++) {
        for (unsigned axis = 0; axis < s->axes; axis++) {
            unsigned place = access->address.gradients[direction] + axis * step;
            vf32 gradient = access->form.parts & WJ_WITH_GRADIENTS
                                ? address_real(s->lanes, place, step)
                                : difference_in_quads(s, axis, direction);
            if (is_normalised(access))
                gradient *= (float)access->image.levels[0].size[axis];
            squares[direction] += gradient * gradient;
        }
    }
    vf32 longest = (vf32)choose(squares[1] > squares[0], (vu32)squares[1], (vu32)squares[0]);
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        level[i] = (float)(log2((double)longest[i]) / 2);
    return level;
}

static vi32 in_subtexels(vf32 x, wj_rounding mode) {
    return whole_of(
        limit_real(x, splat_real(-FARTHEST), splat_real(FARTHEST)) * (float)WJ_SUBTEXELS, mode);
}

static vi32 level_of_detail(const sample *s) {
    const wj_image_access *access = s->lanes->access;
    const wj_sampler *sampler = &access->sampler;
    wj_image_address address = access->address;
    unsigned parts = access->form.parts;
    bool chooses_level = sampler->level_filter && access->image.level_count > 1;
    if (!chooses_level && sampler->magnifies_linearly == sampler->minifies_linearly)
        return (vi32){0};
    vf32 last = address_real(s->lanes, address.level, address.step);
    vf32 level = parts & WJ_WITH_LEVEL      ? last
                 : parts & WJ_AT_LEVEL_ZERO ? splat_real(0)
                                            : level_by_gradients(s);
    if (parts & WJ_WITH_BIAS)
        level += address_real(s->lanes, address.bias, address.step);
    vi32 least = (vi32){0} + sampler->least_level, greatest = (vi32){0} + sampler->greatest_level;
    if (parts & WJ_WITH_LEAST_LEVEL)
        least = limit(in_subtexels(last, WJ_ROUND_NEAREST), least, greatest);
    return limit(in_subtexels(level, WJ_ROUND_NEAREST) + sampler->bias, least, greatest);
}

static vi32 remainder_of(vi32 texel, vi32 period) {
    return texel - whole_of(real_of(texel) / real_of(period), WJ_ROUND_DOWN) * period;
}

// What stays outside the image is border.
static vi32 apply_mode(vi32 texel, vi32 size, unsigned mode) {
    if (mode == WJ_REPEAT)
        return remainder_of(texel, size);
    if (mode == (WJ_REPEAT | WJ_MIRRORED)) {
        texel = remainder_of(texel, 2 * size);
        return (vi32)choose(texel < size, (vu32)texel, (vu32)(2 * size - 1 - texel));
    }
    if (mode & WJ_MIRRORED)
        texel ^= texel < 0;
    return (mode & ~WJ_MIRRORED) == WJ_CLAMP_TO_EDGE ? limit(texel, (vi32){0}, size - 1) : texel;
}

static vf32 in_texels(const sample *s, unsigned axis, vi32 size, unsigned mode) {
    const wj_image_access *access = s->lanes->access;
    vf32 x = s->point[axis];
    if (is_normalised(access)) {
        if (mode < WJ_CLAMP_TO_EDGE) // This is exact, and keeps distant points apart.
            x -= 2 * rounded(x * 0.5F, WJ_ROUND_ZERO);
        x *= real_of(size);
    }
    if (access->form.parts & WJ_WITH_OFFSETS)
        x += real_of((vi32)(address_bits(s->lanes, 0, 2) << (26 - 8 * axis)) >> 26);
    return x;
}

static void span_axis(const sample *s, unsigned axis, footprint *found) {
    const wj_sampler *sampler = &s->lanes->access->sampler;
    unsigned mode = s->crosses_faces ? WJ_CLAMP_TO_HALF_BORDER : sampler->modes[axis];
    vi32 size = found->levels.size[axis], is_linear = s->is_linear[axis];
    vf32 x = in_texels(s, axis, size, mode);
    vi32 fine = in_subtexels(x, WJ_ROUND_NEAREST);
    if (sampler->truncates)
        fine = (vi32)choose(is_linear, (vu32)fine, (vu32)in_subtexels(x, WJ_ROUND_DOWN));
    if ((mode & ~WJ_MIRRORED) == WJ_CLAMP_TO_HALF_BORDER) {
        vi32 end = size * WJ_SUBTEXELS;
        fine = limit(fine, mode & WJ_MIRRORED ? -end : (vi32){0}, end + ~is_linear);
    }
    fine -= is_linear & WJ_SUBTEXELS / 2;
    found->weights[axis][1] =
        real_of(fine & is_linear & (WJ_SUBTEXELS - 1)) * (1.0F / WJ_SUBTEXELS);
    found->weights[axis][0] = 1 - found->weights[axis][1];
    bool spans = bits_of(is_linear) & s->lanes->active;
    found->spanned |= (unsigned)spans << axis;
    for (int side = 0; side <= spans; side++)
        found->sides[axis][side] = apply_mode((fine >> WJ_SUBTEXEL_BITS) + side, size, mode);
}

// An address counts eight faces for each cube.
static vi32 layer_of(const sample *s, vi32 count) {
    vi32 layer =
        whole_of(limit_real(s->point[2], splat_real(0), splat_real(FARTHEST)), WJ_ROUND_NEAREST);
    if (!s->is_cube)
        return limit(layer, (vi32){0}, count - 1);
    return limit(layer >> 3, (vi32){0}, count / 6 - 1) * 6 +
           limit(layer & 7, (vi32){0}, (vi32){0} + 5);
}

static void find_footprint(const sample *s, vi32 level, footprint *found) {
    find_levels(&s->lanes->access->image, (vu32)level, &found->levels);
    found->spanned = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (axis < s->axes) {
            span_axis(s, axis, found);
        } else {
            found->sides[axis][0] = axis == 2 ? layer_of(s, found->levels.size[2]) : (vi32){0};
            found->weights[axis][0] = splat_real(1);
        }
    }
}

static void cross_edges(vi32 size, vi32 at[3], unsigned wanted) {
    unsigned off_face = bits_of(((vu32)at[0] >= (vu32)size) | ((vu32)at[1] >= (vu32)size));
    WJ_FOR_LANES (i, wanted & off_face) {
        int32_t texel[] = {at[0][i], at[1][i], at[2][i]};
        wj_cross_cube_edge(size[i], texel);
        at[0][i] = texel[0], at[1][i] = texel[1], at[2][i] = texel[2];
    }
}

// Gives the components that the instruction wants, of the texels at a corner of the footprint,
// which has a bit for each axis.
static bool fetch_corner(const sample *s, const footprint *around, unsigned corner, unsigned wanted,
                         vu32 *components) {
    const wj_image_access *access = s->lanes->access;
    const wj_texel_format *format = &access->image.format;
    texel_places places;
    vi32 at[3];
    vu32 texel[WJ_COMPONENTS];
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] = around->sides[axis][(corner & around->spanned) >> axis & 1];
    if (s->crosses_faces)
        cross_edges(around->levels.size[0], at, wanted);
    find_texels(&access->image, &around->levels, at, wanted, &places);
    if (!fetch_texels(s->lanes, &places, texel))
        return false;
    WJ_FOR_LANES (i, access->form.dmask) {
        components[i] = unpack_component(format, texel, (unsigned)i);
        if (format->selects[i] < WJ_GIVES_CHANNEL || places.inside == WHOLE_VECTOR)
            continue;
        bool is_one = access->sampler.border >= (i == ALPHA ? WJ_OPAQUE_BLACK : WJ_OPAQUE_WHITE);
        components[i] = blend(places.inside, components[i], is_one ? one_of(format) : splat(0));
    }
    return true;
}

typedef double sums[WJ_COMPONENTS][WJ_WIDTH];

// A texel with no weight is not read, so an infinity there does no harm.
static bool add_level(const sample *s, vi32 level, vf32 share, sums total) {
    footprint around;
    find_footprint(s, level, &around);
    for (unsigned corner = 0; corner <= around.spanned; corner++) {
        if (corner & ~around.spanned)
            continue;
        vf32 weight = around.weights[0][corner & 1] * around.weights[1][corner >> 1 & 1] *
                      around.weights[2][corner >> 2];
        unsigned wanted = s->lanes->active & bits_of((weight > 0) & (share > 0));
        vu32 components[WJ_COMPONENTS];
        if (!wanted)
            continue;
        if (!fetch_corner(s, &around, corner, wanted, components))
            return false;
        double weights[WJ_WIDTH];
        float values[WJ_WIDTH], shares[WJ_WIDTH];
        store(values, (vu32)weight);
        store(shares, (vu32)share);
        for (unsigned i = 0; i < WJ_WIDTH; i++)
            weights[i] = (double)values[i] * shares[i];
        WJ_FOR_LANES (c, s->lanes->access->form.dmask) {
            store(values, blend(wanted, components[c], splat(0)));
            for (unsigned i = 0; i < WJ_WIDTH; i++)
                total[c][i] += weights[i] * values[i];
        }
    }
    return true;
}

static bool blend_texels(const sample *s, vi32 level, vu32 *components) {
    vf32 share = real_of(level & (WJ_SUBTEXELS - 1)) * (1.0F / WJ_SUBTEXELS);
    vi32 first = level >> WJ_SUBTEXEL_BITS;
    sums total = {0};
    if (!add_level(s, first, 1 - share, total) ||
        (bits_of(share > 0) && !add_level(s, first - (share > 0), share, total)))
        return false;
    for (unsigned c = 0; c < WJ_COMPONENTS; c++) {
        float values[WJ_WIDTH];
        for (unsigned i = 0; i < WJ_WIDTH; i++)
            values[i] = (float)total[c][i];
        vu32 bits = load(values); // Which NaN a sum gives would depend on the host's compiler.
        components[c] =
            choose((bits & INT32_MAX) > (vu32)splat_real(INFINITY), splat(QUIET_NAN), bits);
    }
    return true;
}

static bool gather(const sample *s, vi32 level, vu32 *values) {
    static const uint8_t corners[] = {2, 3, 1, 0};
    unsigned component = (unsigned)__builtin_ctz(s->lanes->access->form.dmask);
    footprint around;
    find_footprint(s, level >> WJ_SUBTEXEL_BITS, &around);
    for (unsigned i = 0; i < WJ_COUNT(corners); i++) {
        vu32 components[WJ_COMPONENTS];
        if (!fetch_corner(s, &around, corners[i], s->lanes->active, components))
            return false;
        values[i] = components[component];
    }
    return true;
}

static bool pick_texels(const sample *s, vi32 level, vu32 *components) {
    footprint around;
    find_footprint(s, level >> WJ_SUBTEXEL_BITS, &around);
    return fetch_corner(s, &around, 0, s->lanes->active, components);
}

// A cube's address has the place within a face between 1 and 2.
static void read_point(const image_lanes *lanes, sample *s) {
    const wj_image_access *access = lanes->access;
    s->lanes = lanes;
    s->axes = WJ_MIN(wj_axes_of(access->dim), wj_axes_of(access->image.dim));
    s->is_cube = access->dim == WJ_DIM_CUBE && access->image.dim == WJ_DIM_CUBE;
    s->crosses_faces = s->is_cube && access->sampler.is_seamless;
    for (unsigned axis = 0; axis < 3; axis++) {
        s->point[axis] = as_real(coordinate_bits(lanes, axis), access->address.step);
        if (s->is_cube && axis < 2)
            s->point[axis] -= 1;
    }
}

// Integers are never blended. Gives whether anything may be, for any level of detail.
static bool choose_filters(sample *s, vi32 detail) {
    const wj_image_access *access = s->lanes->access;
    const wj_sampler *sampler = &access->sampler;
    bool gathers = access->form.action == WJ_IMAGE_GATHERS;
    bool may_blend = !gathers && !holds_integers(&access->image.format);
    bool has_depth_filter = s->axes == 3 && sampler->depth_filter;
    bool blends_depth = may_blend && has_depth_filter && sampler->depth_filter == WJ_LINEAR_FILTER;
    bool minifies = gathers || (may_blend && sampler->minifies_linearly);
    bool magnifies = gathers || (may_blend && sampler->magnifies_linearly);
    s->is_linear[0] = s->is_linear[1] =
        (vi32)choose(detail > 0, splat(-(uint32_t)minifies), splat(-(uint32_t)magnifies));
    s->is_linear[2] = has_depth_filter ? (vi32)splat(-(uint32_t)blends_depth) : s->is_linear[0];
    return may_blend &&
           (minifies || magnifies || blends_depth || sampler->level_filter == WJ_LINEAR_FILTER);
}

static bool filter(const image_lanes *lanes, vu32 *values) {
    const wj_image_access *access = lanes->access;
    sample s;
    read_point(lanes, &s);
    vi32 detail = level_of_detail(&s);
    bool blends = choose_filters(&s, detail);
    int32_t last = access->sampler.level_filter ? (int32_t)access->image.level_count - 1 : 0;
    vi32 level = limit(detail, (vi32){0}, (vi32){0} + last * WJ_SUBTEXELS);
    if (!blends || access->sampler.level_filter != WJ_LINEAR_FILTER)
        level = (level + WJ_SUBTEXELS / 2) & -WJ_SUBTEXELS;
    if (access->form.action == WJ_IMAGE_GATHERS)
        return gather(&s, level, values);
    return blends ? blend_texels(&s, level, values) : pick_texels(&s, level, values);
}

bool WJ_FOR_THIS_SIMD(wj_sample_lanes)(const image_lanes *lanes) {
    const wj_image_access *access = lanes->access;
    vu32 values[WJ_COMPONENTS] = {0};
    if ((access->image.level_count && !filter(lanes, values)) || access->targets)
        return false;
    deliver(lanes, values, access->form.action == WJ_IMAGE_GATHERS ? 15 : access->form.dmask);
    return true;
}
