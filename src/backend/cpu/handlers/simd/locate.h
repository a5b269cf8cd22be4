// Checks a whole wave's addresses at once, when they all fall in one stretch of host memory.
#pragma once

#include "backend/cpu/handlers/access.h"
#include "backend/cpu/handlers/buffer.h"
#include "backend/cpu/handlers/simd/transfer.h"

typedef struct {
    span at;
    uint64_t outside;     // Lanes that a buffer's range check turned away.
    unsigned dword_pitch; // From one dword of a lane to the next: 4, but more in scratch.
    bool shared;          // Other threads can see it.
    wj_row computed;      // Room for offsets that no register holds.
} located;

// The lanes of `mask` whose element of `row` is at most `range` above `low`.
WJ_INLINE uint64_t lanes_within(const uint32_t *row, uint64_t mask, uint32_t low, uint32_t range) {
    uint64_t bits = 0;
    FOR_VECTORS_OF (lane, mask)
        bits |= (uint64_t)bits_at_most(load(row + lane) - low, splat(range)) << lane;
    return bits & mask;
}

WJ_INLINE vu32 only_active(uint64_t mask, unsigned lane, vu32 x) {
    bool blends_freely = WJ_WIDTH == 16;
    bool whole = (uint32_t)(mask >> (lane & 32)) == UINT32_MAX;
    return !blends_freely && whole ? x : blend_at(mask, lane, x, splat(0));
}

// The same question for all of `mask`, which is cheaper to answer.
WJ_INLINE bool all_within(const uint32_t *row, uint64_t mask, uint32_t low, uint32_t range) {
    vu32 most = {0};
    FOR_VECTORS_OF (lane, mask)
        most = larger(most, only_active(mask, lane, load(row + lane) - low));
    return bits_at_most(most, splat(range)) == WHOLE_VECTOR;
}

WJ_INLINE bool all_equal(const uint32_t *row, uint64_t mask, uint32_t value) {
    vu32 differences = {0};
    FOR_VECTORS_OF (lane, mask)
        differences |= only_active(mask, lane, load(row + lane) ^ value);
    return bits_equal(differences, splat(0)) == WHOLE_VECTOR;
}

// Whether start + offset lies in [0, size - bytes] for every lane.
WJ_INLINE bool offsets_fit(span at, int64_t start, uint64_t size, unsigned bytes) {
    int64_t low = WJ_MAX(-start, 0),
            high = WJ_MIN((int64_t)size - bytes - start, (int64_t)UINT32_MAX);
    return low <= high && all_within(at.offsets, at.mask, (uint32_t)low, (uint32_t)(high - low));
}

WJ_INLINE bool locate_global(wj_wave *wave, const wj_step *step, uint64_t base, bool write,
                             located *found) {
    uint64_t first = base + found->at.offsets[__builtin_ctzll(found->at.mask)];
    const wj_region *region = wj_region_of(wave, step, first);
    if (!region || (write && !region->writable))
        return false;
    found->at.base = (uintptr_t)region->host + (base - region->base);
    found->at.end = (uintptr_t)region->host + region->size;
    found->shared = found->at.streams = true;
    return offsets_fit(found->at, (int64_t)(base - region->base), region->size, step->access.bytes);
}

// Compilers fold an offset into an address that is negative by itself, and the sum wraps.
static bool locate_wrapped(wj_wave *wave, const wj_step *step, located *found) {
    FOR_ALL_VECTORS (lane)
        store(found->computed + lane,
              load(found->at.offsets + lane) + (uint32_t)step->access.offset);
    found->at.base = (uintptr_t)wave->lds;
    found->at.offsets = found->computed;
    return offsets_fit(found->at, 0, wave->lds_bytes, step->access.bytes);
}

WJ_INLINE bool locate_lds(wj_wave *wave, const wj_step *step, located *found) {
    found->at.base = (uintptr_t)wave->lds + (uintptr_t)step->access.offset;
    found->at.end = (uintptr_t)wave->lds + wave->lds_bytes + WJ_LDS_MARGIN;
    return offsets_fit(found->at, step->access.offset, wave->lds_bytes, step->access.bytes) ||
           locate_wrapped(wave, step, found);
}

static inline bool locate_private(wj_wave *wave, const wj_step *step, int64_t start,
                                  located *found) {
    unsigned bytes = step->access.bytes, alignment = WJ_MIN(bytes, 4);
    if (!offsets_fit(found->at, start, wave->private_bytes, bytes))
        return false;
    uint64_t aligned = 0;
    unsigned lanes = wave->lanes;
    FOR_VECTORS (lane, lanes) {
        vu32 offset = load(found->at.offsets + lane) + (uint32_t)start;
        aligned |= (uint64_t)bits_equal(offset & (alignment - 1), splat(0)) << lane;
        store(found->computed + lane, ((offset & ~3U) << __builtin_ctz(lanes)) +
                                          (lane_numbers() + lane) * 4 + (offset & 3));
    }
    found->at.base = (uintptr_t)wave->scratch;
    found->at.offsets = found->computed;
    found->dword_pitch = 4 * lanes;
    return (found->at.mask & ~aligned) == 0;
}

static inline bool locate_in_buffer(wj_wave *wave, const wj_step *step, bool write,
                                    located *found) {
    wj_access access = step->access;
    if (access.flags & WJ_ACCESS_FORMATTED || step->arg[WJ_ARG_INDEX] != WJ_ABSENT)
        return false;
    wj_buffer buffer;
    wj_read_buffer(wave, step, &buffer);
    if (buffer.adds_lane || buffer.interleave) {
        uint64_t frame = buffer.base - WJ_SCRATCH_ADDRESS;
        if (!buffer.adds_lane || buffer.interleave != wave->lanes || frame >> 40 ||
            frame & (4 * wave->lanes - 1) || buffer.element != 4 ||
            WJ_MIN(buffer.records, buffer.limit) <= UINT32_MAX)
            return false;
        return locate_private(
            wave, step, (int64_t)(frame >> __builtin_ctz(wave->lanes)) + access.offset, found);
    }
    if (!offsets_fit(found->at, access.offset, buffer.limit, access.bytes)) {
        // Lanes wholly past the end drop out. Any that straddles it, or wraps, needs more care.
        int64_t room = (int64_t)buffer.limit - access.offset;
        uint32_t end = (uint32_t)WJ_MAX(room, 0);
        found->outside = lanes_within(found->at.offsets, found->at.mask, end,
                                      UINT32_MAX - end - (uint32_t)access.offset);
        found->at.mask &= ~found->outside;
        if (!found->at.mask)
            return true;
        if (!offsets_fit(found->at, access.offset, buffer.limit, access.bytes))
            return false;
    }
    return locate_global(wave, step, buffer.base + (uint64_t)access.offset, write, found);
}

WJ_INLINE uint8_t *rest_of(wj_wave *wave, const wj_step *step) {
    return &wave->regions->rests[wj_pc_of(wave, step) / WJ_SITE_BYTES % WJ_RESTING_SITES];
}

// `mask` is not empty, and `space` is the step's. Returns false when the lanes have to be taken one
// by one.
WJ_INLINE bool locate(wj_wave *wave, const wj_step *step, wj_space space, uint64_t mask, bool write,
                      located *found) {
    static const wj_row zeros;
    uint64_t base = (uint64_t)step->access.offset;
    const uint32_t *address = step->address_dwords ? wj_at(wave, step->arg[WJ_ARG_ADDRESS]) : zeros;
    found->at = (span){.offsets = address, .mask = mask, .rest = rest_of(wave, step)};
    found->outside = 0;
    found->dword_pitch = 4;
    found->shared = false;
    if (step->address_dwords == 2) {
        uint32_t high = address[WJ_MAX_LANES + __builtin_ctzll(mask)];
        if (!all_equal(address + WJ_MAX_LANES, mask, high))
            return false;
        base += (uint64_t)high << 32;
        if (space == WJ_SPACE_FLAT && high == wave->config->lds_aperture >> 32)
            space = WJ_SPACE_LDS;
        else if (space == WJ_SPACE_FLAT && high == wave->config->scratch_aperture >> 32)
            space = WJ_SPACE_SCRATCH;
    }
    switch (space) {
    case WJ_SPACE_LDS: return locate_lds(wave, step, found);
    case WJ_SPACE_SCRATCH: return locate_private(wave, step, step->access.offset, found);
    case WJ_SPACE_BUFFER: return locate_in_buffer(wave, step, write, found);
    default:
        if (step->arg[WJ_ARG_BASE] != WJ_ABSENT)
            base += wj_read64(wj_at(wave, step->arg[WJ_ARG_BASE]));
        return locate_global(wave, step, base, write, found);
    }
}
