#include "check/allocations.h"

#include "check/journal.h"
#include "check/poison.h"
#include "check/shadow_memory.h"
#include "object/loaded.h"
#include "util/util.h"

#include <execinfo.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An address further than this from an allocation has nothing to do with it.
#define NEARBY (UINT64_C(2) << 20)

// Sorted by address, and disjoint. A released allocation stays until another takes its place.
static wj_allocation **table;
static size_t count, capacity;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Atomic uint64_t generation;

// The index of the first that ends after `address`.
static size_t search(uint64_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table[middle]->base + table[middle]->span > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void end_change(void) {
    generation++;
    pthread_rwlock_unlock(&lock);
}

static wj_allocation *starting_at(uint64_t base) {
    size_t index = search(base);
    return index < count && table[index]->base == base ? table[index] : NULL;
}

static void tell_predecessor(const wj_allocation *made) {
    static _Thread_local uint64_t last_base;
    wj_allocation *last = starting_at(last_base);
    if (last)
        memcpy((void *)last->made_next, (const void *)made->made, sizeof made->made);
    last_base = made->base;
}

void wj_allocation_made(wj_allocation facts) {
    uint64_t base = facts.base, size = facts.size, span = facts.span;
    wj_allocation *made = wj_allocate(1, sizeof *made);
    *made = facts;
    backtrace(made->made, WJ_HOST_FRAMES);
    if (facts.on_device && wj_run_watches(WJ_CHECK_INIT)) {
        made->shadow = wj_shadow_create(size);
        made->is_poisoned = wj_poison(base, size);
    }
    pthread_rwlock_wrlock(&lock);
    tell_predecessor(made);
    size_t first = search(base), end = first;
    for (; end < count && table[end]->base < base + span; end++) {
        wj_shadow_destroy(table[end]->shadow, table[end]->size);
        free(table[end]);
    }
    if (count == capacity)
        table = (wj_allocation **)wj_reallocate((void *)table, capacity = 2 * capacity + 64,
                                                sizeof *table);
    memmove((void *)(table + first + 1), (void *)(table + end), (count - end) * sizeof *table);
    count += 1 - (end - first);
    table[first] = made;
    end_change();
}

uint64_t wj_allocation_freed(uint64_t base) {
    void *frames[WJ_HOST_FRAMES] = {0};
    backtrace(frames, WJ_HOST_FRAMES);
    pthread_rwlock_wrlock(&lock);
    wj_allocation *freed = starting_at(base);
    uint64_t size = freed && freed->state == WJ_LIVE ? freed->size : 0;
    if (size) {
        freed->state = WJ_QUARANTINED;
        memcpy((void *)freed->freed, (void *)frames, sizeof frames);
        wj_shadow_discard(freed->shadow, size);
    }
    end_change();
    return size;
}

void *wj_allocation_released(uint64_t base) {
    pthread_rwlock_wrlock(&lock);
    wj_allocation *released = starting_at(base);
    void *spacer = released && released->state != WJ_RELEASED ? released->spacer : NULL;
    if (released)
        released->state = WJ_RELEASED;
    end_change();
    return spacer;
}

void wj_allocations_shared(uint64_t base, uint64_t size) {
    pthread_rwlock_wrlock(&lock);
    for (size_t i = search(base); i < count && table[i]->base < base + size; i++)
        wj_shadow_discard(table[i]->shadow, table[i]->size);
    end_change();
}

uint64_t wj_allocations_generation(void) {
    return generation;
}

void wj_allocations_touch(void) {
    generation++;
}

static uint64_t distance(const wj_allocation *from, uint64_t address) {
    uint64_t end = from->base + from->size;
    return address < from->base ? from->base - address : address < end ? 0 : address - end + 1;
}

bool wj_allocation_near(uint64_t address, wj_allocation *found) {
    pthread_rwlock_rdlock(&lock);
    size_t index = search(address);
    uint64_t least = NEARBY;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < count; i++) {
        if (distance(table[i], address) < least) {
            least = distance(table[i], address);
            *found = *table[i];
        }
    }
    pthread_rwlock_unlock(&lock);
    return least < NEARBY;
}

void wj_say_where(const wj_allocation *near, uint64_t address, char where[WJ_WHERE_BYTES]) {
    if (!near) {
        (void)snprintf(where, WJ_WHERE_BYTES, "which is in no allocation");
        return;
    }
    bool before = address < near->base, inside = address - near->base < near->size;
    uint64_t bytes = inside ? address - near->base : distance(near, address) - !before;
    (void)snprintf(where, WJ_WHERE_BYTES,
                   "%" PRIu64 " byte%s %s %s allocation of %" PRIu64 " bytes", bytes,
                   bytes == 1 ? "" : "s",
                   before   ? "before"
                   : inside ? "into"
                            : "after",
                   near->state == WJ_LIVE ? "an" : "a freed", near->size);
}

// The runtime may have put anything where a released allocation was.
typedef struct {
    wj_allocation *below, *at, *above;
} neighbours;

static neighbours neighbours_of(uint64_t address) {
    neighbours found = {0};
    size_t next = search(address), previous = next;
    while (previous && table[previous - 1]->state == WJ_RELEASED)
        previous--;
    while (next < count && table[next]->state == WJ_RELEASED)
        next++;
    found.below = previous ? table[previous - 1] : NULL;
    if (next < count)
        *(table[next]->base <= address ? &found.at : &found.above) = table[next];
    return found;
}

static wj_stretch stretch_among(neighbours near, uint64_t address) {
    wj_allocation *at = near.at;
    if (!at)
        return (wj_stretch){.base = near.below ? near.below->base + near.below->span : 0,
                            .end = near.above ? near.above->base : UINT64_MAX};
    uint64_t end = at->base + (at->state == WJ_LIVE ? at->size : 0);
    if (address < end)
        return (wj_stretch){at->base, end, true, at->is_poisoned, at->shadow, &at->defined};
    return (wj_stretch){.base = end, .end = at->base + at->span};
}

wj_stretch wj_stretch_at(uint64_t address) {
    pthread_rwlock_rdlock(&lock);
    wj_stretch found = stretch_among(neighbours_of(address), address);
    pthread_rwlock_unlock(&lock);
    return found;
}

static bool is_carved_from(const wj_allocation *allocation, const wj_region *region) {
    return allocation && allocation->on_device && allocation->base - region->base < region->size;
}

bool wj_narrow_to_allocation(wj_address_map *memory, uint64_t address, wj_region *region) {
    pthread_rwlock_rdlock(&lock);
    neighbours near = neighbours_of(address);
    wj_stretch stretch = stretch_among(near, address);
    bool in_block = is_carved_from(near.below, region) || is_carved_from(near.above, region);
    pthread_rwlock_unlock(&lock);
    wj_clip_region(region, stretch.base, stretch.end);
    if (near.at || !in_block)
        return stretch.is_allocation || !near.at;
    // Of what ROCr keeps in such blocks for itself, kernels use only their own code objects.
    wj_region loaded;
    if (!wj_code_object_at(memory, address, &loaded))
        return false;
    wj_clip_region(region, loaded.base, loaded.base + loaded.size);
    return true;
}

void wj_for_live_allocations(void (*visit)(const wj_allocation *allocation)) {
    pthread_rwlock_rdlock(&lock);
    for (size_t i = 0; i < count; i++)
        if (table[i]->state == WJ_LIVE)
            visit(table[i]);
    pthread_rwlock_unlock(&lock);
}
