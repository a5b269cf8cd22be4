// Runs image accesses, and does those that take no sampler. Outside the image, a load gives zeros,
// and a store or an atomic does nothing.
#include "backend/cpu/handlers/simd/images.h"

#include "backend/cpu/handlers/simd/texels.h"

#include <stdatomic.h>

static vu32 level_in_address(const image_lanes *lanes) {
    wj_image_address address = lanes->access->address;
    return lanes->access->form.parts & WJ_WITH_LEVEL
               ? address_bits(lanes, address.level, address.step)
               : splat(0);
}

static void find_addressed(const image_lanes *lanes, texel_places *places) {
    level_lanes levels;
    vi32 at[3];
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] = (vi32)coordinate_bits(lanes, axis);
    find_levels(&lanes->access->image, level_in_address(lanes), &levels);
    find_texels(&lanes->access->image, &levels, at, lanes->active, places);
}

static void note_poll(const image_lanes *lanes, const texel_places *places, vu32 seen) {
    const wj_image_access *access = lanes->access;
    uint64_t active = wj_lanes_of(access->wave, access->step->arg[WJ_ARG_MASK]);
    unsigned i = (unsigned)__builtin_ctzll(active) - lanes->first;
    if (i < WJ_WIDTH)
        wj_note_poll(access->wave, access->step, access->image.base + places->offsets[i], seen[i]);
}

static bool read_lanes(const image_lanes *lanes) {
    const wj_image_access *access = lanes->access;
    texel_places places;
    vu32 texel[WJ_COMPONENTS] = {0}, components[WJ_COMPONENTS];
    find_addressed(lanes, &places);
    if (!fetch_texels(lanes, &places, texel))
        return false;
    for (unsigned i = 0; i < WJ_COMPONENTS; i++)
        texel[i] = blend(places.inside, texel[i], splat(0));
    for (unsigned i = 0; i < WJ_COMPONENTS; i++)
        components[i] = unpack_component(&access->image.format, texel, i);
    if (access->step->access.flags & WJ_ACCESS_COHERENT)
        note_poll(lanes, &places, texel[0]);
    deliver(lanes, components, access->form.dmask);
    return true;
}

static void read_components(const image_lanes *lanes, vu32 *components) {
    const wj_image_access *access = lanes->access;
    const wj_row *rows = wj_at(access->wave, access->step->arg[WJ_ARG_DATA]);
    for (unsigned i = 0, next = 0; i < WJ_COMPONENTS; i++) {
        bool is_given = access->form.dmask >> i & 1;
        vu32 value = is_given || access->image.repeats_first_component
                         ? load(rows[is_given ? next++ : 0] + lanes->first)
                         : splat(0);
        components[i] = access->form.d16 ? lengthen(&access->image.format, value) : value;
    }
}

static bool write_lanes(const image_lanes *lanes) {
    const wj_image_access *access = lanes->access;
    unsigned bytes = access->image.format.bytes;
    texel_places places;
    vu32 texel[WJ_COMPONENTS], components[WJ_COMPONENTS];
    find_addressed(lanes, &places);
    if (only_notes(lanes, &places))
        return false;
    read_components(lanes, components);
    pack_texel(&access->image.format, components, texel);
    WJ_FOR_LANES (i, places.inside) {
        quad whole = {texel[0][i], texel[1][i], texel[2][i], texel[3][i]};
        if (access->host)
            wj_copy_indivisibly(access->host + places.offsets[i], &whole, bytes);
        else if (!wj_transfer_global(access->wave, access->step, lanes->first + (unsigned)i,
                                     access->image.base + places.offsets[i], &whole, bytes))
            return false;
    }
    return true;
}

// The init check follows an atomic with a load and a store of the same bits.
static bool update_lane(const wj_image_access *access, unsigned lane, uint64_t address,
                        uint32_t *bits) {
    const wj_step *step = access->step;
    if (wj_step_op(step) == WJ_OP_ATOMIC)
        return wj_update_global(access->wave, step, lane, address, bits);
    const wj_row *rows = wj_at(access->wave, step->arg[WJ_ARG_DATA]);
    for (unsigned d = 0; wj_step_op(step) == WJ_OP_STORE && d < step->access.bytes / 4U; d++)
        bits[d] = rows[d][lane];
    return wj_transfer_global(access->wave, step, lane, address, bits, step->access.bytes);
}

static bool update_lanes(const image_lanes *lanes) {
    const wj_image_access *access = lanes->access;
    texel_places places;
    vu32 old[2] = {0};
    find_addressed(lanes, &places);
    if (only_notes(lanes, &places))
        return false;
    WJ_FOR_LANES (i, places.inside) {
        uint32_t bits[2] = {0};
        if (!update_lane(access, lanes->first + (unsigned)i, access->image.base + places.offsets[i],
                         bits))
            return false;
        old[0][i] = bits[0], old[1][i] = bits[1];
    }
    if (wj_step_op(access->step) == WJ_OP_ATOMIC && access->step->result != WJ_ABSENT)
        note_poll(lanes, &places, old[0]);
    if (wj_step_op(access->step) != WJ_OP_STORE)
        deliver(lanes, old, access->step->access.bytes == 8 ? 3 : 1);
    return true;
}

// The sizes of a level, with layers after the last axis, and then the number of levels.
static bool measure_lanes(const image_lanes *lanes) {
    const wj_image *image = &lanes->access->image;
    level_lanes levels;
    find_levels(image, level_in_address(lanes), &levels);
    bool is_swapped = image->dim == WJ_DIM_1D_ARRAY;
    vu32 values[] = {(vu32)levels.size[0], (vu32)levels.size[1 + is_swapped],
                     (vu32)levels.size[2 - is_swapped], splat(image->level_count)};
    if (!lanes->access->targets)
        deliver(lanes, values, lanes->access->form.dmask);
    return true;
}

static bool run_lanes(const image_lanes *lanes) {
    const wj_image_access *access = lanes->access;
    switch (access->form.action) {
    case WJ_IMAGE_READS: return read_lanes(lanes);
    case WJ_IMAGE_WRITES: return write_lanes(lanes);
    case WJ_IMAGE_UPDATES: return update_lanes(lanes);
    case WJ_IMAGE_MEASURES: return measure_lanes(lanes);
    default: return WJ_FOR_THIS_SIMD(wj_sample_lanes)(lanes);
    }
}

const wj_step *WJ_FOR_THIS_SIMD(wj_access_image)(wj_wave *wave, const wj_step *step,
                                                 wj_targets *targets) {
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    wj_image_access access; // Too large to clear.
    access.wave = wave;
    access.step = step;
    access.targets = targets;
    if (targets)
        memset(targets, 0, offsetof(wj_targets, host));
    if (mask && !wj_begin_image_access(&access))
        return NULL;
    if (step->access.flags & WJ_ACCESS_COHERENT)
        atomic_thread_fence(memory_order_seq_cst);
    FOR_VECTORS (lane, wave->lanes) {
        image_lanes lanes = {&access, lane, group_of(mask, lane)};
        if (lanes.active && !run_lanes(&lanes) && !targets)
            return NULL;
    }
    return step + 1;
}
