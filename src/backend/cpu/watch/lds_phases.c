#include "backend/cpu/watch/lds_phases.h"

#include "backend/cpu/watch/divergence.h"
#include "util/clones.h"
#include "util/shuffle.h"

#define INLINE __attribute__((always_inline)) static inline

enum { MOST_ENTRIES = 1024, MOST_ROWS = 256 };

typedef struct {
    uint64_t pc;
    uint32_t clock;
    wj_makers makers;
    bool writes;
    const uint32_t *row; // The lanes' offsets from `read`, if they have no pattern.
    wj_direct_read read;
} entry;

struct wj_lds_log {
    wj_row rows[MOST_ROWS];
    entry entries[MOST_ENTRIES];
};

// Lanes that are out of range go nowhere.
static void find_targets(const wj_wave *wave, const entry *access, unsigned index,
                         wj_targets *targets) {
    if (!access->row) {
        wj_find_direct_targets(&access->read, access->makers, index, true, targets);
        return;
    }
    targets->global = targets->lds = targets->joined = targets->repeated = 0;
    targets->bytes = access->makers.bytes;
    uint64_t before = UINT64_MAX / 2;
    WJ_FOR_LANES (lane, access->read.lanes) {
        uint64_t offset = access->row[lane] + (uint32_t)access->read.base;
        targets->host[lane] = (uintptr_t)wave->lds + offset;
        targets->lds |= (uint64_t)(offset + access->makers.bytes <= wave->kernel->info.lds_bytes)
                        << lane;
        targets->joined |= (uint64_t)(offset == before + access->makers.bytes) << lane;
        targets->repeated |= (uint64_t)(offset == before) << lane;
        before = offset;
    }
}

static wj_race_access access_of(const entry *logged, const wj_targets *targets) {
    return (wj_race_access){logged->writes ? WJ_WRITES : WJ_READS, logged->pc, .targets = targets};
}

static void catch_up(const wj_wave *wave) {
    wj_group_watch *group = wave->watch->group;
    wj_targets targets;
    for (unsigned i = 0; i < group->phase.count; i++) {
        const entry *logged = &group->phase.log->entries[i];
        wj_race_access access = access_of(logged, &targets);
        for (unsigned index = logged->makers.first; index < logged->makers.end; index++) {
            find_targets(wave, logged, index, &targets);
            wj_race_catch_up(&group->waves[index].race, &access, logged->clock);
        }
    }
    group->phase.count = group->phase.row_count = 0;
}

// The place of the next access in the log. It is not counted yet.
INLINE entry *begin_entry(const wj_wave *wave, const wj_step *step, wj_makers makers) {
    wj_group_watch *group = wave->watch->group;
    wj_lds_phase *phase = &group->phase;
    if (!phase->log)
        phase->log = wj_allocate_aligned(WJ_ROW_BYTES, sizeof *phase->log, "the race check");
    if (phase->count == MOST_ENTRIES || phase->row_count == MOST_ROWS)
        catch_up(wave);
    entry *next = &phase->log->entries[phase->count];
    next->pc = wj_pc_of(wave, step);
    next->clock = group->race.clock;
    next->makers = makers;
    next->writes = wj_step_op(step) == WJ_OP_STORE;
    return next;
}

// Any numbers would do that show no pattern.
INLINE uint64_t key_at(uint64_t index) {
    return wj_shuffle_step(&index);
}

// The sum of the products of pairs, as in UMAC. Two lists give the same with a chance of 2^-32.
INLINE uint64_t hash_of_pair(uint32_t a, uint32_t b, uint64_t key) {
    return (uint64_t)(a + (uint32_t)key) * (b + (uint32_t)(key >> 32));
}

static void check_now(wj_wave *wave, const wj_step *step, const entry *access) {
    wj_group_watch *group = wave->watch->group;
    catch_up(wave);
    wj_race_access now = access_of(access, wave->watch->targets);
    now.data = wj_at(wave, step->arg[WJ_ARG_DATA]);
    for (unsigned index = access->makers.first; index < access->makers.end; index++) {
        if (access->row)
            wj_targets_of(wave, step);
        else
            find_targets(wave, access, index, wave->watch->targets);
        group->phase.is_irregular |= !wj_race_check(&group->waves[index].race, &now);
    }
}

// `layout` is the hash of where its lanes lie.
INLINE void watch(wj_wave *wave, const wj_step *step, const entry *access, wj_makers makers,
                  uint64_t lanes, uint64_t layout) {
    wj_group_watch *group = wave->watch->group;
    wj_lds_phase *phase = &group->phase;
    bool writes = wj_step_op(step) == WJ_OP_STORE;
    uint64_t state =
        phase->hash + layout + hash_of_pair((uint32_t)lanes, (uint32_t)(lanes >> 32), key_at(1)) +
        hash_of_pair(wj_read32(&makers),
                     2 * (group->race.clock - group->race.barrier_clock) + writes, key_at(2));
    uint64_t hash = phase->hash = wj_shuffle_step(&state);
    uint64_t *known = group->runner->known_phases[hash % WJ_KNOWN_PHASES];
    bool is_known = !phase->is_irregular && (known[0] == hash || known[1] == hash);
    phase->is_written |= writes;
    if (!phase->has_atomics && (!phase->is_written || is_known)) {
        phase->count++;
        phase->row_count += access->row != NULL;
        return;
    }
    check_now(wave, step, access);
    if (!phase->is_irregular && !phase->has_atomics) {
        known[1] = known[0];
        known[0] = hash;
    }
}

void wj_watch_direct_lds_read(wj_wave *wave, const wj_step *probe, wj_makers makers) {
    entry *access = begin_entry(wave, probe, makers);
    const wj_direct_read *read = wj_at(wave, probe->arg[1]);
    uint64_t layout = hash_of_pair((uint32_t)(read->host - (uintptr_t)wave->lds),
                                   (uint32_t)read->base, key_at(3));
#pragma GCC unroll 8
    for (unsigned i = 0; i < WJ_FORM_BITS; i += 2)
        layout +=
            hash_of_pair((uint32_t)read->steps[i], (uint32_t)read->steps[i + 1], key_at(4 + i));
    access->read = *read;
    access->row = NULL;
    watch(wave, probe, access, makers, read->lanes, layout);
}

// Inactive lanes become zeros.
WJ_FOR_EACH_HOST static uint64_t copy_and_hash(uint32_t *restrict row,
                                               const uint32_t *restrict addresses, uint64_t lanes) {
    enum { HALF = WJ_MAX_LANES / 2 };
    uint32_t low = (uint32_t)lanes, high = (uint32_t)(lanes >> HALF);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < HALF; i++) {
        uint32_t a = row[i] = addresses[i] & -(low >> i & 1);
        uint32_t b = row[HALF + i] = addresses[HALF + i] & -(high >> i & 1);
        uint32_t key = (i + 1) * 0x9e3779b9U;
        key = (key ^ key >> 15) * 0x2c1b3c6dU;
        sum += (uint64_t)(a + key) * (b + (key ^ key >> 13) * 0x297a2d39U);
    }
    return sum;
}

bool wj_watch_plain_lds(wj_wave *wave, const wj_step *step) {
    const wj_lds_phase *phase = &wave->watch->group->phase;
    if (step->access.space != WJ_SPACE_LDS || wj_step_op(step) == WJ_OP_ATOMIC ||
        step->address_dwords != 1 || phase->has_atomics)
        return false;
    uint64_t lanes = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    if (!lanes)
        return true;
    uint8_t index = (uint8_t)wave->watch->race.index;
    wj_makers makers = {index, index + 1, (uint8_t)wave->lanes, step->access.bytes};
    entry *access = begin_entry(wave, step, makers);
    uint32_t *row = phase->log->rows[phase->row_count];
    uint64_t layout =
        copy_and_hash(row, wj_at(wave, step->arg[WJ_ARG_ADDRESS]), lanes) +
        hash_of_pair((uint32_t)step->access.offset, wave->kernel->info.lds_bytes, key_at(0));
    access->row = row;
    access->read.lanes = lanes;
    access->read.base = step->access.offset;
    wj_race_note_access(&wave->watch->race);
    watch(wave, step, access, makers, lanes, layout);
    wj_watch_access(wave, access->pc, access->writes);
    return true;
}

void wj_disturb_phase(wj_wave *wave, wj_race_action action) {
    wj_lds_phase *phase = &wave->watch->group->phase;
    phase->is_irregular = true;
    phase->is_written |= action != WJ_READS;
    phase->has_atomics |= action >= WJ_UPDATES;
    if (phase->is_written)
        catch_up(wave);
}
