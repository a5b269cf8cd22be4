// Finds and fetches the texels of one host vector of lanes. Only `find_texels` makes offsets, and
// it makes none outside the image. So one check of the whole image covers them all, and an image
// that fails it is checked a texel at a time.
#pragma once

#include "backend/cpu/handlers/access.h"
#include "backend/cpu/handlers/simd/texel_formats.h"
#include "exec/indivisible.h"

// The lanes in hand.
typedef struct {
    const wj_image_access *access;
    unsigned first;
    unsigned active;
} image_lanes;

// Each lane's level. One that the image lacks has no size.
typedef struct {
    vi32 size[3];
    uint64_t offset[WJ_WIDTH], slice_bytes[WJ_WIDTH];
    uint32_t row_bytes[WJ_WIDTH];
} level_lanes;

typedef struct {
    unsigned inside;            // The wanted lanes whose texel exists.
    uint64_t offsets[WJ_WIDTH]; // 0 in the others.
} texel_places;

bool WJ_FOR_THIS_SIMD(wj_sample_lanes)(const image_lanes *lanes);

// A part of the address, of `step` halves. Registers past the last read as 0.
WJ_INLINE vu32 address_bits(const image_lanes *lanes, unsigned place, unsigned step) {
    const wj_step *whole = lanes->access->step;
    const wj_row *rows = wj_at(lanes->access->wave, whole->arg[WJ_ARG_ADDRESS]);
    vu32 dword =
        place / 2 < whole->address_dwords ? load(rows[place / 2] + lanes->first) : splat(0);
    return step == 2 ? dword : dword >> place % 2 * 16 & UINT16_MAX;
}

// What the address has for an axis of the image, whose third also counts layers. It is 0 if either
// of them lacks that axis.
WJ_INLINE vu32 coordinate_bits(const image_lanes *lanes, unsigned axis) {
    const wj_image_access *access = lanes->access;
    unsigned axes = wj_axes_of(access->dim), step = access->address.step;
    bool is_shared = axis < 2 ? axis < WJ_MIN(axes, wj_axes_of(access->image.dim))
                              : access->dim >= WJ_DIM_3D && access->image.dim >= WJ_DIM_3D;
    return is_shared
               ? address_bits(lanes, access->address.coordinates + WJ_MIN(axis, axes) * step, step)
               : splat(0);
}

WJ_INLINE void set_level(level_lanes *levels, unsigned lane, const wj_image *image,
                         uint32_t number) {
    wj_image_level level =
        number < image->level_count ? image->levels[number] : (wj_image_level){0};
    for (unsigned axis = 0; axis < 3; axis++)
        levels->size[axis][lane] = (int32_t)level.size[axis];
    levels->offset[lane] = level.offset;
    levels->slice_bytes[lane] = level.slice_bytes;
    levels->row_bytes[lane] = level.row_bytes;
}

static inline void find_levels(const wj_image *image, vu32 numbers, level_lanes *levels) {
    if (!image->level_count || bits_equal(numbers, splat(0)) != WHOLE_VECTOR) {
        for (unsigned i = 0; i < WJ_WIDTH; i++)
            set_level(levels, i, image, numbers[i]);
        return;
    }
    wj_image_level first = image->levels[0];
    for (unsigned axis = 0; axis < 3; axis++)
        levels->size[axis] = (vi32)splat(first.size[axis]);
    for (unsigned i = 0; i < WJ_WIDTH; i++) {
        levels->offset[i] = first.offset;
        levels->slice_bytes[i] = first.slice_bytes;
        levels->row_bytes[i] = first.row_bytes;
    }
}

WJ_INLINE void find_texels(const wj_image *image, const level_lanes *levels, const vi32 at[3],
                           unsigned wanted, texel_places *places) {
    vi32 exists = ((vu32)at[0] < (vu32)levels->size[0]) & ((vu32)at[1] < (vu32)levels->size[1]) &
                  ((vu32)at[2] < (vu32)levels->size[2]);
    places->inside = wanted & bits_of(exists);
    uint32_t x[WJ_WIDTH], y[WJ_WIDTH], z[WJ_WIDTH];
    int32_t kept[WJ_WIDTH];
    store(x, (vu32)at[0] * image->format.bytes);
    store(y, (vu32)at[1]);
    store(z, (vu32)at[2]);
    store(kept, blend(places->inside, splat(UINT32_MAX), splat(0)));
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        places->offsets[i] = (levels->offset[i] + z[i] * levels->slice_bytes[i] +
                              (uint64_t)y[i] * levels->row_bytes[i] + x[i]) &
                             (uint64_t)(int64_t)kept[i];
}

// Whether the access only asks where it would go, in which case this has said so.
WJ_INLINE bool only_notes(const image_lanes *lanes, const texel_places *places) {
    WJ_FOR_LANES (i, lanes->access->targets ? places->inside : 0)
        wj_note_texel(lanes->access, lanes->first + (unsigned)i, places->offsets[i]);
    return lanes->access->targets;
}

WJ_INLINE void gather_texels(const uint8_t *host, const texel_places *places, unsigned bytes,
                             vu32 *texel) {
    uint32_t dwords[WJ_COMPONENTS][WJ_WIDTH];
#pragma GCC unroll 4
    for (unsigned i = 0; i < WJ_WIDTH; i++) {
        const uint8_t *from = host + places->offsets[i];
        wj_shared128 whole = {0};
        if (bytes == 16)
            whole = WJ_ONCE(wj_shared128, from);
        uint64_t part = bytes == 8   ? WJ_ONCE(wj_shared64, from)
                        : bytes == 4 ? WJ_ONCE(wj_shared32, from)
                        : bytes == 2 ? WJ_ONCE(wj_shared16, from)
                                     : *from;
        for (unsigned d = 0; 4 * d < bytes; d++)
            dwords[d][i] = bytes == 16 ? whole[d] : (uint32_t)(part >> 32 * d);
    }
    for (unsigned d = 0; 4 * d < bytes; d++)
        texel[d] = load(dwords[d]);
}

static inline bool fetch_by_lane(const image_lanes *lanes, const texel_places *places,
                                 vu32 *texel) {
    const wj_image_access *access = lanes->access;
    for (unsigned d = 0; d < WJ_COMPONENTS; d++)
        texel[d] = splat(0);
    WJ_FOR_LANES (i, places->inside) {
        uint32_t dwords[WJ_COMPONENTS] = {0};
        if (!wj_transfer_global(access->wave, access->step, lanes->first + (unsigned)i,
                                access->image.base + places->offsets[i], dwords,
                                access->image.format.bytes))
            return false;
        for (unsigned d = 0; d < WJ_COMPONENTS; d++)
            texel[d][i] = dwords[d];
    }
    return true;
}

// Gives the dwords of texels, which mean nothing outside. Returns false if these lanes go no
// further: after a fault, or when their targets have been noted.
static inline bool fetch_texels(const image_lanes *lanes, const texel_places *places, vu32 *texel) {
    const uint8_t *host = lanes->access->host;
    if (only_notes(lanes, places))
        return false;
    switch (host ? lanes->access->image.format.bytes : 0) {
    case 1: gather_texels(host, places, 1, texel); return true;
    case 2: gather_texels(host, places, 2, texel); return true;
    case 4: gather_texels(host, places, 4, texel); return true;
    case 8: gather_texels(host, places, 8, texel); return true;
    case 16: gather_texels(host, places, 16, texel); return true;
    default: return fetch_by_lane(lanes, places, texel);
    }
}

// Writes those of four values that `mask` chooses. The result may lie on the address, so this comes
// last.
static inline void deliver(const image_lanes *lanes, const vu32 *values, unsigned mask) {
    const wj_image_access *access = lanes->access;
    wj_row *row = wj_at(access->wave, access->step->result);
    WJ_FOR_LANES (i, access->step->result == WJ_ABSENT ? 0 : mask)
        store_lanes(*row++ + lanes->first, lanes->active,
                    access->form.d16 ? shorten(&access->image.format, values[i]) : values[i]);
}
