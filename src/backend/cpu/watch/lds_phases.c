#include "backend/cpu/watch/lds_phases.h"

#include "backend/cpu/watch/divergence.h"
#include "util/shuffle.h"

enum { MOST_ENTRIES = 1024, MOST_ROWS = 256 };

typedef struct {
    uint64_t pc;
    uint32_t clock;
    uint8_t first, end; // Its waves.
    uint8_t bytes;
    bool writes;
    const uint32_t *row; // The lanes' offsets from `read`, if they have no pattern.
    wj_direct_read read;
} entry;

struct wj_lds_log {
    entry entries[MOST_ENTRIES];
    wj_row rows[MOST_ROWS];
};

// Lanes that are out of range go nowhere.
static void find_targets(const wj_wave *wave, const entry *access, unsigned index,
                         wj_targets *targets) {
    if (!access->row) {
        wj_find_direct_targets(&access->read,
                               wj_distance_of_wave(&access->read, wave->lanes, index),
                               access->bytes, true, targets);
        return;
    }
    targets->global = targets->lds = targets->joined = targets->repeated = 0;
    targets->bytes = access->bytes;
    uint64_t before = UINT64_MAX / 2;
    WJ_FOR_LANES (lane, access->read.lanes) {
        uint64_t offset = access->row[lane] + (uint32_t)access->read.base;
        targets->host[lane] = (uintptr_t)wave->lds + offset;
        targets->lds |= (uint64_t)(offset + access->bytes <= wave->kernel->info.lds_bytes) << lane;
        targets->joined |= (uint64_t)(offset == before + access->bytes) << lane;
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
        for (unsigned index = logged->first; index < logged->end; index++) {
            find_targets(wave, logged, index, &targets);
            wj_race_catch_up(&group->waves[index].race, &access, logged->clock);
        }
    }
    group->phase.count = group->phase.row_count = 0;
}

// The place of the next access in the log. It is not counted yet.
static entry *begin_entry(const wj_wave *wave, const wj_step *step, unsigned bytes) {
    wj_group_watch *group = wave->watch->group;
    wj_lds_phase *phase = &group->phase;
    if (!phase->log)
        phase->log = wj_allocate(1, sizeof *phase->log);
    if (phase->count == MOST_ENTRIES || phase->row_count == MOST_ROWS)
        catch_up(wave);
    entry *next = &phase->log->entries[phase->count];
    next->pc = wj_pc_of(wave, step);
    next->clock = group->race.clock;
    next->bytes = (uint8_t)bytes;
    next->writes = wj_step_op(step) == WJ_OP_STORE;
    return next;
}

// Any odd numbers would do, that show no pattern.
static inline uint32_t key_at(unsigned index) {
    uint32_t key = (index + 1) * 0x9e3779b9U;
    return (key ^ key >> 15) * 0x2c1b3c6dU | 1;
}

// The sum of the products of pairs, as in UMAC. Two lists give the same with a chance of 2^-32.
__attribute__((always_inline)) static inline uint64_t hash_of(const uint32_t *words, unsigned pairs,
                                                              unsigned first_key) {
    uint64_t sum = 0;
#pragma GCC unroll 32
    for (unsigned i = 0; i < pairs; i++)
        sum += (uint64_t)(words[i] + key_at(first_key + i)) *
               (words[pairs + i] + key_at(first_key + pairs + i));
    return sum;
}

// `layout` is the hash of where its lanes lie. `data` is that of a store.
static void watch(wj_wave *wave, const entry *access, uint64_t layout, const wj_row *data) {
    wj_group_watch *group = wave->watch->group;
    wj_lds_phase *phase = &group->phase;
    uint32_t who = access->first | access->end << 8 | access->bytes << 16 | access->writes << 24 |
                   wave->lanes / WJ_MAX_LANES << 25;
    uint32_t words[] = {(uint32_t)access->read.lanes, (uint32_t)(access->read.lanes >> 32), who,
                        access->clock - group->race.barrier_clock};
    uint64_t state = phase->hash + layout + hash_of(words, WJ_COUNT(words) / 2, 2 * WJ_MAX_LANES);
    phase->hash = wj_shuffle_step(&state);
    phase->is_written |= access->writes;
    uint64_t *known = &group->runner->known_phases[phase->hash % WJ_KNOWN_PHASES];
    if (!phase->has_atomics &&
        (!phase->is_written || (!phase->is_irregular && *known == phase->hash))) {
        phase->count++;
        phase->row_count += access->row != NULL;
        return;
    }
    catch_up(wave);
    wj_race_access now = access_of(access, wave->watch->targets);
    now.data = data;
    for (unsigned index = access->first; index < access->end; index++) {
        find_targets(wave, access, index, wave->watch->targets);
        phase->is_irregular |= !wj_race_check(&group->waves[index].race, &now);
    }
    if (!phase->is_irregular && !phase->has_atomics)
        *known = phase->hash;
}

void wj_watch_direct_lds_read(wj_wave *wave, const wj_step *probe, unsigned first, unsigned end) {
    entry *access = begin_entry(wave, probe, probe->probe.bytes);
    const wj_direct_read *read = wj_at(wave, probe->arg[1]);
    access->read = *read;
    access->row = NULL;
    access->first = (uint8_t)first;
    access->end = (uint8_t)end;
    uint32_t start = (uint32_t)(read->host - (uintptr_t)wave->lds) + (uint32_t)read->base;
    watch(wave, access,
          hash_of((const uint32_t *)read->steps, WJ_FORM_BITS / 2, WJ_MAX_LANES) +
              hash_of((uint32_t[]){start, 0}, 1, WJ_MAX_LANES + WJ_FORM_BITS),
          NULL);
}

bool wj_watch_plain_lds(wj_wave *wave, const wj_step *step) {
    const wj_lds_phase *phase = &wave->watch->group->phase;
    if (step->access.space != WJ_SPACE_LDS || wj_step_op(step) == WJ_OP_ATOMIC ||
        step->address_dwords != 1 || phase->has_atomics)
        return false;
    uint64_t lanes = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    if (!lanes)
        return true;
    entry *access = begin_entry(wave, step, step->access.bytes);
    const uint32_t *addresses = wj_at(wave, step->arg[WJ_ARG_ADDRESS]);
    uint32_t *row = phase->log->rows[phase->row_count];
    memcpy(row, addresses, sizeof(wj_row));
    WJ_FOR_LANES (lane, ~lanes)
        row[lane] = 0;
    access->row = row;
    access->read.lanes = lanes;
    access->read.base = step->access.offset;
    access->first = (uint8_t)wave->watch->race.index;
    access->end = access->first + 1;
    wj_race_note_access(&wave->watch->race);
    watch(wave, access,
          hash_of(row, WJ_MAX_LANES / 2, 0) +
              hash_of((uint32_t[]){(uint32_t)step->access.offset, wave->kernel->info.lds_bytes}, 1,
                      3 * WJ_MAX_LANES),
          wj_at(wave, step->arg[WJ_ARG_DATA]));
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
