// Moves data between rows and host memory whose addresses have been checked.
#pragma once

#include "backend/cpu/handlers/simd/vector.h"
#include "exec/indivisible.h"

typedef vu32 shared_vector WJ_ANYWHERE;

// Lane n of `mask` has its bytes at base + offsets[n].
typedef struct {
    uintptr_t base;
    const uint32_t *offsets;
    uint64_t mask;
    uintptr_t end; // Of the memory that they lie in, which may all be read.
    bool streams;  // It is not small enough to stay in the cache.
    uint8_t *rest; // For so many accesses, the instruction will not look for a shape.
} span;

WJ_INLINE void *lane_bytes(span at, uint64_t lane) {
    return (void *)(at.base + at.offsets[lane]);
}

// Whether the vector of lanes from `lane` has addresses `stride` apart.
WJ_INLINE bool is_strided(span at, unsigned lane, unsigned stride) {
    vu32 expected = at.offsets[lane] + lane_numbers() * stride;
    return bits_equal(load(at.offsets + lane), expected) == WHOLE_VECTOR;
}

WJ_INLINE void transpose_quads(vu32 x[4]) {
    vu32 low01 = SHUFFLE(x[0], x[1], ZIP_LOW), high01 = SHUFFLE(x[0], x[1], ZIP_HIGH);
    vu32 low23 = SHUFFLE(x[2], x[3], ZIP_LOW), high23 = SHUFFLE(x[2], x[3], ZIP_HIGH);
    x[0] = SHUFFLE(low01, low23, LOW_PAIRS);
    x[1] = SHUFFLE(low01, low23, HIGH_PAIRS);
    x[2] = SHUFFLE(high01, high23, LOW_PAIRS);
    x[3] = SHUFFLE(high01, high23, HIGH_PAIRS);
}

typedef uint8_t vu8 __attribute__((vector_size(WJ_WIDTH)));
typedef uint16_t vu16 __attribute__((vector_size(2 * WJ_WIDTH)));

#define MERGE_LOW(q) (q) / 2, WJ_WIDTH + (q) / 2, (q) / 2 + 1, WJ_WIDTH + (q) / 2 + 1
#define MERGE_HIGH(q) MERGE_LOW((q) + WJ_WIDTH)

WJ_INLINE vu32 extend(vu32 x, unsigned bytes, bool is_signed) {
    unsigned spare = 32 - 8 * bytes;
    return is_signed ? (vu32)((vi32)(x << spare) >> spare) : x;
}

WJ_INLINE vu32 load_small(const void *from, unsigned bytes) {
    vu8 ones;
    vu16 twos;
    if (bytes == 4)
        return load(from);
    memcpy(bytes == 1 ? (void *)&ones : &twos, from, (size_t)bytes * WJ_WIDTH);
    return bytes == 1 ? __builtin_convertvector(ones, vu32) : __builtin_convertvector(twos, vu32);
}

WJ_INLINE void store_small(void *to, vu32 x, unsigned bytes) {
    vu8 ones = __builtin_convertvector(x, vu8);
    vu16 twos = __builtin_convertvector(x, vu16);
    memcpy(to,
           bytes == 1   ? (void *)&ones
           : bytes == 2 ? (void *)&twos
                        : &x,
           (size_t)bytes * WJ_WIDTH);
}

WJ_INLINE uint32_t read_small(const void *from, unsigned bytes) {
    uint16_t two;
    if (bytes == 2)
        memcpy(&two, from, sizeof two);
    return bytes == 1 ? *(const uint8_t *)from : bytes == 2 ? two : wj_read32(from);
}

WJ_INLINE quad read_quad(const void *from, unsigned bytes) {
    quad data;
    if (bytes == 16)
        data = WJ_ONCE(wj_shared128, from);
    else if (bytes < 8)
        data = (quad){read_small(from, bytes)};
    else
        data = (quad)(uint64_t __attribute__((vector_size(16)))){
            WJ_ONCE(wj_shared64, from), bytes == 12 ? wj_read32((const uint8_t *)from + 8) : 0};
    return data;
}

WJ_INLINE void read_lane(span at, uint64_t lane, unsigned bytes, bool is_signed, wj_row *rows) {
    quad data = read_quad(lane_bytes(at, lane), bytes);
    if (bytes < 4 && is_signed)
        data[0] = (uint32_t)(bytes == 1 ? (int8_t)data[0] : (int16_t)data[0]);
#pragma GCC unroll 4
    for (unsigned i = 0; i < (bytes + 3) / 4; i++)
        rows[i][lane] = data[i];
}

WJ_INLINE void write_lane(span at, uint64_t lane, unsigned bytes, const wj_row *rows) {
    uint32_t first = rows[0][lane];
    quad data = {first, bytes > 4 ? rows[1][lane] : 0, bytes > 8 ? rows[2][lane] : 0,
                 bytes > 12 ? rows[3][lane] : 0};
    void *to = lane_bytes(at, lane);
    if (bytes == 16)
        WJ_ONCE(wj_shared128, to) = data;
    else if (bytes == 8)
        WJ_ONCE(wj_shared64, to) = first | (uint64_t)data[1] << 32;
    else
        memcpy(to, bytes <= 4 ? (void *)&first : &data, bytes);
}

// Reads one whole vector of lanes, if its addresses have a shape that allows that.
WJ_INLINE bool read_vector(span at, unsigned lane, unsigned bytes, bool is_signed, wj_row *rows) {
    const uint8_t *first = lane_bytes(at, lane);
    vu32 x[4];
    if (bytes <= 4 && is_strided(at, lane, bytes)) {
        x[0] = extend(load_small(first, bytes), bytes, is_signed);
    } else if (bytes == 8 && is_strided(at, lane, bytes)) {
        vu32 front = WJ_ONCE(shared_vector, first);
        vu32 back = WJ_ONCE(shared_vector, first + VECTOR_BYTES);
        x[0] = SHUFFLE(front, back, EVERY_EVEN);
        x[1] = SHUFFLE(front, back, EVERY_ODD);
    } else if (bytes >= 4 && is_strided(at, lane, 0)) {
        quad data = read_quad(first, bytes);
        for (unsigned i = 0; 4 * i < bytes; i++)
            x[i] = splat(data[i]);
    } else {
        return false;
    }
    for (unsigned i = 0; 4 * i < bytes; i++)
        store(rows[i] + lane, x[i]);
    return true;
}

WJ_INLINE bool write_vector(span at, unsigned lane, unsigned bytes, const wj_row *rows) {
    uint8_t *first = lane_bytes(at, lane);
    vu32 x[4];
    for (unsigned i = 0; 4 * i < bytes; i++)
        x[i] = load(rows[i] + lane);
    if (bytes <= 4 && is_strided(at, lane, bytes)) {
        store_small(first, x[0], bytes);
    } else if (bytes == 8 && is_strided(at, lane, bytes)) {
        store(first, SHUFFLE(x[0], x[1], MERGE_LOW));
        store(first + VECTOR_BYTES, SHUFFLE(x[0], x[1], MERGE_HIGH));
    } else {
        return false;
    }
    return true;
}

// Reads lanes that lie close together in any order, as those of a clamped or shuffled index do.
WJ_INLINE bool read_window(span at, unsigned lane, unsigned bits, unsigned bytes, bool is_signed,
                           wj_row *rows) {
    enum { WINDOW = 2 * VECTOR_BYTES };
    vu32 offsets = load(at.offsets + lane);
    uint32_t first = least(blend(bits, offsets, splat(UINT32_MAX)));
    vu32 within = offsets - first;
    unsigned unit = WJ_MIN(bytes, 4);
    unsigned near =
        bits_at_most(within, splat(WINDOW - bytes)) & bits_equal(within & (unit - 1), splat(0));
    if (bits & ~near || at.base + first + WINDOW > at.end)
        return false;
    vu32 front = WJ_ONCE(shared_vector, at.base + first);
    vu32 back = WJ_ONCE(shared_vector, at.base + first + VECTOR_BYTES);
    for (unsigned i = 0; 4 * i < bytes; i++) {
        vu32 x = pick_in_window(front, back, within / 4 + i);
        if (bytes < 4)
            x = extend(x >> within % 4 * 8 & ((1U << 8 * unit % 32) - 1), bytes, is_signed);
        store_lanes(rows[i] + lane, bits, x);
    }
    return true;
}

// Writes the active lanes of a vector whose addresses would otherwise follow one another.
WJ_INLINE bool write_some(span at, unsigned lane, unsigned bits, const wj_row *rows) {
    unsigned first = (unsigned)__builtin_ctz(bits);
    uint32_t offset = at.offsets[lane + first];
    if (bits & ~bits_equal(load(at.offsets + lane), offset + (lane_numbers() - first) * 4))
        return false;
    store_some(at.base + offset - 4 * first, bits, load(rows[0] + lane));
    return true;
}

WJ_INLINE void transfer_lane(span at, uint64_t lane, unsigned bytes, bool write, bool is_signed,
                             wj_row *rows) {
    write ? write_lane(at, lane, bytes, rows) : read_lane(at, lane, bytes, is_signed, rows);
}

WJ_INLINE quad read_four(uintptr_t base, const uint32_t *offsets, unsigned bytes) {
    uint64_t first = wj_read64(offsets), second = wj_read64(offsets + 2);
    quad four = {read_small((const void *)(base + (uint32_t)first), bytes),
                 read_small((const void *)(base + (first >> 32)), bytes),
                 read_small((const void *)(base + (uint32_t)second), bytes),
                 read_small((const void *)(base + (second >> 32)), bytes)};
    return four;
}

#define FOUR_AT(q) read_four(at.base, offsets + (q), bytes)
#define QUAD_AT(q) read_quad((const void *)(at.base + offsets[(q) + i]), 16)
#define PAIR_AT(i) WJ_ONCE(wj_shared64, at.base + offsets[i])
#define FIRST_PAIRS(q) PAIR_AT(q), PAIR_AT((q) + 1)
#define SECOND_PAIRS(q) PAIR_AT((q) + 2), PAIR_AT((q) + 3)

// Reads a whole vector of lanes from anywhere. Plain loads are as quick as the best gather
// instructions, and some of those are very slow.
WJ_INLINE void gather(span at, const uint32_t *offsets, unsigned bytes, bool is_signed, vu32 x[4]) {
    if (bytes <= 4) {
        x[0] = extend(join_quads(QUADS(FOUR_AT)), bytes, is_signed);
    } else if (bytes == 8) {
        vpair pair = split((vwide){{QUADS(FIRST_PAIRS)}, {QUADS(SECOND_PAIRS)}});
        x[0] = pair.low;
        x[1] = pair.high;
    } else {
        for (unsigned i = 0; i < 4; i++)
            x[i] = join_quads(QUADS(QUAD_AT));
        transpose_quads(x);
    }
}

// Inactive lanes read what the first active one does, which spares a branch for each lane.
WJ_INLINE void gather_some(span at, unsigned bytes, bool is_signed, wj_row *rows) {
    wj_row offsets;
    vu32 first = splat(at.offsets[__builtin_ctzll(at.mask)]);
    FOR_VECTORS_OF (lane, at.mask)
        store(offsets + lane, blend_at(at.mask, lane, load(at.offsets + lane), first));
    __asm__("" : "+m"(offsets)); // Loading them again is quicker than taking vectors apart.
    FOR_ALL_VECTORS (lane) {
        vu32 x[4];
        if (!(uint32_t)(at.mask >> (lane & 32)))
            continue;
        gather(at, offsets + lane, bytes, is_signed, x);
        for (unsigned i = 0; 4 * i < bytes; i++)
            store(rows[i] + lane, blend_at(at.mask, lane, x[i], load(rows[i] + lane)));
    }
}

WJ_INLINE void transfer_scattered(span at, unsigned lane, unsigned bytes, bool write,
                                  bool is_signed, wj_row *rows) {
    vu32 x[4];
    if (!write && bytes != 12) {
        gather(at, at.offsets + lane, bytes, is_signed, x);
        for (unsigned i = 0; 4 * i < bytes; i++)
            store(rows[i] + lane, x[i]);
    } else if (bytes == 16) {
        for (unsigned i = 0; i < 4; i++)
            x[i] = load(rows[i] + lane);
        transpose_quads(x);
#pragma GCC unroll 16
        for (unsigned i = 0; i < WJ_WIDTH; i++)
            memcpy(lane_bytes(at, lane + i), (uint32_t *)&x[i % 4] + i / 4 * 4, 16);
    } else {
#pragma GCC unroll 16
        for (unsigned i = 0; i < WJ_WIDTH; i++)
            transfer_lane(at, lane + i, bytes, write, is_signed, rows);
    }
}

// Moves the active lanes of one vector together, if their addresses have a shape that allows that.
WJ_INLINE bool transfer_vector(span at, unsigned lane, unsigned bytes, bool write, bool is_signed,
                               wj_row *rows) {
    unsigned bits = group_of(at.mask, lane);
    if (!bits)
        return true;
    // If the lanes are adjacent, the next workgroup will want this.
    const uint8_t *ahead =
        (uint8_t *)lane_bytes(at, lane + __builtin_ctz(bits)) + WJ_MAX_ITEMS / 4 * bytes;
    for (unsigned line = 0; at.streams && line < bytes * WJ_WIDTH; line += 64)
        __builtin_prefetch(ahead + line);
    if (bits == WHOLE_VECTOR && (write ? write_vector(at, lane, bytes, rows)
                                       : read_vector(at, lane, bytes, is_signed, rows)))
        return true;
    if (bits == WHOLE_VECTOR && bytes == 16) { // No shape would be quicker.
        transfer_scattered(at, lane, bytes, write, is_signed, rows);
        return true;
    }
    if (!(bits & (bits - 1))) {
        transfer_lane(at, lane + (unsigned)__builtin_ctz(bits), bytes, write, is_signed, rows);
        return true;
    }
    return write ? bytes == 4 && bits != WHOLE_VECTOR && write_some(at, lane, bits, rows)
                 : bytes <= 8 && read_window(at, lane, bits, bytes, is_signed, rows);
}

// Lanes that each walk a stretch of their own, such as a row of a matrix, leave the next stretches
// to the next waves. Each access asks for the starts of a few, so that the misses overlap the work.
WJ_INLINE void prefetch_next_waves(span at) {
    enum { AT_A_TIME = 4, LONGEST_STRETCH = 512 };
    uint32_t stretch = (at.offsets[31] - at.offsets[0]) / 31;
    if (!at.streams || stretch > LONGEST_STRETCH)
        return;
    unsigned first = WJ_MAX_LANES + (uint8_t)(~*at.rest * AT_A_TIME) % WJ_MAX_LANES;
#pragma GCC unroll 4
    for (unsigned i = 0; i < AT_A_TIME; i++)
        __builtin_prefetch((uint8_t *)lane_bytes(at, 0) + (first + i) * stretch);
}

// When one vector has no shape, the rest seldom have, and nor do the instruction's next accesses.
// Lanes go in their order, so that of those which write one address the highest wins.
WJ_INLINE void transfer_sized(span at, unsigned bytes, bool write, bool is_signed, wj_row *rows) {
    enum { REST = 31, DENSE = 24 };
    unsigned lane = 0;
    if (*at.rest) {
        prefetch_next_waves(at);
        --*at.rest;
    } else {
        for (; transfer_vector(at, lane, bytes, write, is_signed, rows); lane += WJ_WIDTH)
            if (!(at.mask >> lane >> WJ_WIDTH))
                return;
        *at.rest = lane ? 0 : REST;
    }
    for (; lane < WJ_MAX_LANES && group_of(at.mask, lane) == WHOLE_VECTOR; lane += WJ_WIDTH)
        transfer_scattered(at, lane, bytes, write, is_signed, rows);
    at.mask &= ~wj_low_bits(lane);
    if (WJ_WIDTH == 8 && !write && bytes <= 8 && __builtin_popcountll(at.mask) >= DENSE) {
        gather_some(at, bytes, is_signed, rows);
        return;
    }
    WJ_FOR_LANES (i, at.mask)
        transfer_lane(at, i, bytes, write, is_signed, rows);
}

// The rows may be the ones that hold the offsets.
WJ_INLINE void transfer(span at, unsigned bytes, bool write, bool is_signed, wj_row *rows) {
    switch (bytes) {
    case 1: transfer_sized(at, 1, write, is_signed, rows); break;
    case 2: transfer_sized(at, 2, write, is_signed, rows); break;
    case 4: transfer_sized(at, 4, write, false, rows); break;
    case 8: transfer_sized(at, 8, write, false, rows); break;
    case 12: transfer_sized(at, 12, write, false, rows); break;
    default: transfer_sized(at, 16, write, false, rows); break;
    }
}
