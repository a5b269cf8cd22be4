// Loads, stores and atomics for a whole wave.
#include "backend/cpu/handlers/simd/images.h"
#include "backend/cpu/handlers/simd/locate.h"
#include "backend/cpu/watch/state.h"
#include "exec/atomic.h"

#include <stdatomic.h>

#define PREVIOUS(q) WJ_WIDTH + (q) - 1, WJ_WIDTH + (q), WJ_WIDTH + (q) + 1, WJ_WIDTH + (q) + 2

WJ_INLINE void transfer_located(const located *found, wj_access access, bool write, wj_row *rows) {
    span at = found->at;
    unsigned unit = found->dword_pitch == 4 ? access.bytes : WJ_MIN(access.bytes, 4);
    for (unsigned done = 0; done < access.bytes; done += unit, at.base += found->dword_pitch)
        transfer(at, unit, write, access.flags & WJ_ACCESS_SIGNED, rows + done / 4);
}

static void clear_outside(const located *found, wj_row *rows, unsigned dwords) {
    for (unsigned i = 0; i < dwords && found->outside; i++)
        FOR_VECTORS_OF (lane, found->outside)
            store_lanes(rows[i] + lane, group_of(found->outside, lane), splat(0));
}

__attribute__((noinline)) static const wj_step *load_any(wj_wave *wave, const wj_step *step) {
    if (step->access.space == WJ_SPACE_IMAGE)
        return WJ_FOR_THIS_SIMD(wj_access_image)(wave, step, NULL);
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    bool coherent = step->access.flags & WJ_ACCESS_COHERENT;
    located found;
    if (!mask)
        return step + 1;
    // It may be the second half of a sequentially consistent pair.
    if (coherent && !(step->access.flags & WJ_ACCESS_STREAMING))
        atomic_thread_fence(memory_order_seq_cst);
    if (!locate(wave, step, step->access.space, mask, false, &found))
        return wj_access_by_lane(wave, step);
    wj_row *rows = wj_at(wave, step->result);
    unsigned first = (unsigned)__builtin_ctzll(mask);
    uintptr_t where = (uintptr_t)lane_bytes(found.at, first);
    transfer_located(&found, step->access, false, rows);
    clear_outside(&found, rows, step->dwords);
    if (coherent && found.dword_pitch == 4)
        wj_note_poll(wave, step, where, rows[0][first]);
    return step + 1;
}

__attribute__((noinline)) static const wj_step *store_any(wj_wave *wave, const wj_step *step) {
    if (step->access.space == WJ_SPACE_IMAGE)
        return WJ_FOR_THIS_SIMD(wj_access_image)(wave, step, NULL);
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    located found;
    if (!mask)
        return step + 1;
    if (!locate(wave, step, step->access.space, mask, true, &found))
        return wj_access_by_lane(wave, step);
    transfer_located(&found, step->access, true, wj_at(wave, step->arg[WJ_ARG_DATA]));
    return step + 1;
}

// The commonest accesses have handlers of their own, in which nothing else needs deciding.
WJ_INLINE const wj_step *move_dwords(wj_wave *wave, const wj_step *step, wj_space space,
                                     bool write) {
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    located found;
    if (!mask)
        return step + 1;
    if (!locate(wave, step, space, mask, write, &found))
        return wj_access_by_lane(wave, step);
    transfer_sized(found.at, 4, write, false,
                   wj_at(wave, write ? step->arg[WJ_ARG_DATA] : step->result));
    return step + 1;
}

#define DWORD_HANDLER(name, space, write)                                                          \
    __attribute__((noinline)) static const wj_step *name(wj_wave *wave, const wj_step *step) {     \
        return move_dwords(wave, step, space, write);                                              \
    }
DWORD_HANDLER(load_global_dwords, WJ_SPACE_GLOBAL, false)
DWORD_HANDLER(load_lds_dwords, WJ_SPACE_LDS, false)
DWORD_HANDLER(store_global_dwords, WJ_SPACE_GLOBAL, true)
DWORD_HANDLER(store_lds_dwords, WJ_SPACE_LDS, true)

static bool is_plain_dword(wj_access access, wj_space space) {
    return access.bytes == 4 && access.space == space && !(access.flags & WJ_ACCESS_COHERENT);
}

// Tiles in LDS are often swizzled, so that a whole wave's addresses have had no shape lately.
WJ_INLINE const wj_step *gather_lds_dwords(wj_wave *wave, const wj_step *step, unsigned lanes) {
    uint8_t *rest = rest_of(wave, step);
    if (!*rest || step->address_dwords != 1 ||
        wj_lanes_of(wave, step->arg[WJ_ARG_MASK]) != wj_low_bits(lanes))
        return load_lds_dwords(wave, step);
    span at = {.base = (uintptr_t)wave->lds + (uintptr_t)step->access.offset,
               .offsets = wj_at(wave, step->arg[WJ_ARG_ADDRESS]),
               .mask = wj_low_bits(lanes)};
    if (!offsets_fit(at, step->access.offset, wave->lds_bytes, 4))
        return load_lds_dwords(wave, step);
    --*rest;
    wj_row *rows = wj_at(wave, step->result);
    FOR_VECTORS (lane, lanes)
        transfer_scattered(at, lane, 4, false, false, rows);
    return step + 1;
}

static const wj_step *load_rows(wj_wave *wave, const wj_step *step) {
    if (is_plain_dword(step->access, WJ_SPACE_GLOBAL))
        return load_global_dwords(wave, step);
    if (!is_plain_dword(step->access, WJ_SPACE_LDS))
        return load_any(wave, step);
    return wave->lanes == 64 ? gather_lds_dwords(wave, step, 64)
                             : gather_lds_dwords(wave, step, 32);
}

static const wj_step *store_rows(wj_wave *wave, const wj_step *step) {
    if (is_plain_dword(step->access, WJ_SPACE_GLOBAL))
        return store_global_dwords(wave, step);
    return is_plain_dword(step->access, WJ_SPACE_LDS) ? store_lds_dwords(wave, step)
                                                      : store_any(wave, step);
}

typedef struct {
    wj_access access;
    const wj_row *data, *data2;
    wj_row old[2];
} atomic_lanes;

WJ_INLINE uint64_t lane_of(const wj_row *rows, uint64_t lane, unsigned bytes) {
    return rows[0][lane] | (bytes == 8 ? (uint64_t)rows[1][lane] << 32 : 0);
}

WJ_INLINE void keep_old(atomic_lanes *atomic, uint64_t lane, uint64_t old) {
    atomic->old[0][lane] = (uint32_t)old;
    atomic->old[1][lane] = (uint32_t)(old >> 32);
}

WJ_INLINE uint64_t combine(atomic_lanes *atomic, uint64_t lane, uint64_t old) {
    unsigned bytes = atomic->access.bytes;
    keep_old(atomic, lane, old);
    return wj_atomic_combine(atomic->access, old, lane_of(atomic->data, lane, bytes),
                             lane_of(atomic->data2, lane, bytes));
}

// A workgroup runs on one thread, so its LDS needs no host atomics.
static void update_unshared(atomic_lanes *atomic, span at) {
    if (atomic->access.bytes == 8) {
        WJ_FOR_LANES (lane, at.mask) {
            uint64_t *memory = lane_bytes(at, lane);
            *memory = combine(atomic, lane, *memory);
        }
    } else if (atomic->access.atomic == WJ_ATOMIC_ADD) {
        const uint32_t *data = atomic->data[0];
        WJ_FOR_LANES (lane, at.mask) {
            uint32_t *memory = lane_bytes(at, lane), old = *memory;
            *memory = old + data[lane];
            atomic->old[0][lane] = old;
        }
    } else {
        WJ_FOR_LANES (lane, at.mask) {
            uint32_t *memory = lane_bytes(at, lane);
            *memory = (uint32_t)combine(atomic, lane, *memory);
        }
    }
}

// The commonest case, as in a histogram.
static void count_unshared(const uint32_t *data, span at, unsigned lanes) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < lanes; lane++)
        *(uint32_t *)lane_bytes(at, lane) += data[lane];
}

// Lanes that share an address take effect together, as one host atomic.
static void update_one_address(atomic_lanes *atomic, uint64_t mask, void *memory) {
    uint64_t old, value;
    do {
        old = value = wj_atomic_load(memory, atomic->access.bytes);
        WJ_FOR_LANES (lane, mask)
            value = combine(atomic, lane, value);
    } while (!wj_atomic_replace(memory, atomic->access.bytes, old, value));
}

WJ_INLINE void add_shared(atomic_lanes *atomic, span at, unsigned bytes, bool floats) {
    const wj_row *rows = atomic->data;
    bool flushes = atomic->access.flags & WJ_ACCESS_FLUSH;
    WJ_FOR_LANES (lane, at.mask) {
        void *memory = lane_bytes(at, lane);
        uint64_t data = lane_of(rows, lane, bytes), old;
        if (floats) {
            do
                old = wj_atomic_load(memory, bytes);
            while (
                !wj_atomic_replace(memory, bytes, old, wj_add_floats(bytes, flushes, old, data)));
        } else {
            old = wj_atomic_add(memory, bytes, data);
        }
        keep_old(atomic, lane, old);
    }
}

static void update_shared(atomic_lanes *atomic, span at) {
    unsigned first = (unsigned)__builtin_ctzll(at.mask), bytes = atomic->access.bytes;
    bool floats = atomic->access.atomic == WJ_ATOMIC_FADD;
    if (all_equal(at.offsets, at.mask, at.offsets[first]))
        update_one_address(atomic, at.mask, lane_bytes(at, first));
    else if (floats)
        bytes == 4 ? add_shared(atomic, at, 4, true) : add_shared(atomic, at, 8, true);
    else if (atomic->access.atomic == WJ_ATOMIC_ADD)
        bytes == 4 ? add_shared(atomic, at, 4, false) : add_shared(atomic, at, 8, false);
    else
        WJ_FOR_LANES (lane, at.mask)
            keep_old(atomic, lane,
                     wj_atomic_apply(atomic->access, lane_bytes(at, lane),
                                     lane_of(atomic->data, lane, bytes),
                                     lane_of(atomic->data2, lane, bytes)));
}

static bool all_aligned(span at, unsigned bytes) {
    uint64_t aligned = 0;
    FOR_VECTORS_OF (lane, at.mask)
        aligned |=
            (uint64_t)bits_of(((load(at.offsets + lane) + (uint32_t)at.base) & (bytes - 1)) == 0)
            << lane;
    return (at.mask & ~aligned) == 0;
}

static const wj_step *update_rows(wj_wave *wave, const wj_step *step) {
    if (step->access.space == WJ_SPACE_IMAGE)
        return WJ_FOR_THIS_SIMD(wj_access_image)(wave, step, NULL);
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    located found;
    if (!mask)
        return step + 1;
    if (!locate(wave, step, step->access.space, mask, true, &found) || found.outside ||
        found.dword_pitch != 4 || !all_aligned(found.at, step->access.bytes))
        return wj_access_by_lane(wave, step);
    atomic_lanes atomic;
    atomic.access = step->access;
    atomic.data = wj_at(wave, step->arg[WJ_ARG_DATA]);
    atomic.data2 = wj_at(wave, step->arg[WJ_ARG_DATA2]);
    if (found.shared)
        update_shared(&atomic, found.at);
    else if (step->result == WJ_ABSENT && step->access.atomic == WJ_ATOMIC_ADD &&
             step->access.bytes == 4 && found.at.mask == wave->all_lanes)
        count_unshared(atomic.data[0], found.at, wave->lanes);
    else
        update_unshared(&atomic, found.at);
    if (step->result == WJ_ABSENT)
        return step + 1;
    unsigned first = (unsigned)__builtin_ctzll(mask);
    wj_note_poll(wave, step, (uintptr_t)lane_bytes(found.at, first), atomic.old[0][first]);
    wj_row *rows = wj_at(wave, step->result);
    for (unsigned i = 0; i < step->dwords; i++)
        FOR_VECTORS_OF (lane, mask)
            store_lanes(rows[i] + lane, group_of(mask, lane), load(atomic.old[i] + lane));
    return step + 1;
}

static const wj_step *find_targets(wj_wave *wave, const wj_step *step) {
    wj_targets *targets = wave->watch->targets;
    if (step->access.space == WJ_SPACE_IMAGE)
        return WJ_FOR_THIS_SIMD(wj_access_image)(wave, step, targets);
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    located found;
    if (!mask || !locate(wave, step, step->access.space, mask, false, &found)) {
        wj_find_targets_by_lane(wave, step, targets);
        return step;
    }
    uint64_t joined = 0, repeated = 0;
    vu32 offsets = splat(found.at.offsets[0]);
    FOR_ALL_VECTORS (lane) {
        vu32 before = offsets; // A load between two that were just stored would be slow.
        offsets = load(found.at.offsets + lane);
        before = SHUFFLE(before, offsets, PREVIOUS);
        joined |= (uint64_t)bits_equal(offsets - before, splat(step->access.bytes)) << lane;
        repeated |= (uint64_t)bits_equal(offsets, before) << lane;
        vu64 low = (vu64)SHUFFLE(offsets, splat(0), MERGE_LOW) + found.at.base;
        vu64 high = (vu64)SHUFFLE(offsets, splat(0), MERGE_HIGH) + found.at.base;
        memcpy(targets->host + lane, &low, sizeof low);
        memcpy(targets->host + lane + WJ_WIDTH / 2, &high, sizeof high);
    }
    bool in_scratch = found.dword_pitch != 4;
    targets->global = found.shared ? found.at.mask : 0;
    targets->scratch = in_scratch ? found.at.mask : 0;
    targets->lds = found.shared || in_scratch ? 0 : found.at.mask;
    targets->joined = joined;
    targets->repeated = repeated;
    targets->bytes = step->access.bytes;
    return step;
}

static const wj_row_handlers handlers[] = {
    {WJ_STEP_FIND_TARGETS, find_targets, NULL},
    {WJ_OP_LOAD, load_rows, NULL},
    {WJ_OP_STORE, store_rows, NULL},
    {WJ_OP_ATOMIC, update_rows, NULL},
};

void WJ_FOR_THIS_SIMD(wj_add_memory_handlers)(wj_handler *table) {
    add_handlers(table, handlers, WJ_COUNT(handlers));
}
