#include "check/race/stores.h"

#include "util/util.h"

#include <sched.h>
#include <stdatomic.h>

#define HELD (1U << WJ_GROUP_BITS) // By a thread that reads the store, which must not end yet.

typedef struct storer {
    _Alignas(64) _Atomic uint32_t group; // 0 between stores.
    wj_race_access store;
    struct storer *next;
} storer;

static _Atomic(storer *) storers;
static _Thread_local storer *own;

static storer *add_storer(void) {
    storer *added = wj_allocate_aligned(_Alignof(storer), sizeof *added, "the race check");
    *added = (storer){.next = storers};
    while (!atomic_compare_exchange_weak(&storers, &added->next, added)) {
    }
    return added;
}

void wj_begin_store(uint32_t group, const wj_race_access *store) {
    if (!own)
        own = add_storer();
    own->store = *store;
    atomic_store_explicit(&own->group, group, memory_order_release);
}

void wj_end_store(void) {
    while (!atomic_compare_exchange_strong(&own->group, &(uint32_t){own->group & ~HELD}, 0))
        sched_yield();
}

uint8_t wj_byte_of_store(const wj_race_access *store, wj_run_of_lanes run, uintptr_t host) {
    uintptr_t size = store->targets->bytes, offset = host - run.host, within = offset % size;
    return ((const uint8_t *)&store->data[within / 4][run.lane + offset / size])[within % 4];
}

static void apply(const wj_race_access *store, uintptr_t host, uint8_t *byte) {
    for (uint64_t lanes = wj_distinct_lanes(store->targets, store->targets->global); lanes;) {
        wj_run_of_lanes run = wj_take_run(store->targets, &lanes);
        if (host - run.host < run.bytes)
            *byte = wj_byte_of_store(store, run, host);
    }
}

// Says false if it is not making a store for that workgroup.
static bool hold(storer *other, uint32_t group) {
    for (uint32_t seen; ((seen = other->group) & ~HELD) == group; sched_yield())
        if (seen == group && atomic_compare_exchange_strong(&other->group, &seen, group | HELD))
            return true;
    return false;
}

uint8_t wj_byte_stored_by(uint32_t group, uintptr_t host) {
    storer *other = storers;
    while (other && (other == own || !hold(other, group)))
        other = other->next;
    uint8_t byte = *(const volatile uint8_t *)host;
    if (other) {
        apply(&other->store, host, &byte);
        other->group = group;
    }
    return byte;
}
