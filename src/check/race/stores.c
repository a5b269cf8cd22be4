#include "check/race/stores.h"

#include "util/util.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct storer {
    _Alignas(64) pthread_mutex_t lock; // Keeps the store from ending while another reads it.
    _Atomic uint32_t group;            // 0 between stores.
    wj_race_access store;
    struct storer *next;
} storer;

static _Atomic(storer *) storers;
static _Thread_local storer *own;

static storer *add_storer(void) {
    storer *added = wj_allocate_aligned(_Alignof(storer), sizeof *added, "the race check");
    *added = (storer){.lock = PTHREAD_MUTEX_INITIALIZER, .next = storers};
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
    pthread_mutex_lock(&own->lock);
    atomic_store_explicit(&own->group, 0, memory_order_release);
    pthread_mutex_unlock(&own->lock);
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

uint8_t wj_byte_stored_by(uint32_t group, uintptr_t host) {
    storer *other = storers;
    while (other && (other == own || other->group != group))
        other = other->next;
    if (!other)
        return *(const volatile uint8_t *)host;
    pthread_mutex_lock(&other->lock);
    uint8_t byte = *(const volatile uint8_t *)host;
    if (other->group == group)
        apply(&other->store, host, &byte);
    pthread_mutex_unlock(&other->lock);
    return byte;
}
