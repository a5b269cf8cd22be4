#include "check/allocations.h"

#include "check/journal.h"
#include "check/poison.h"
#include "check/shadow_memory.h"
#include "object/loaded.h"
#include "util/util.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An address further than this from an allocation has nothing to do with it.
#define NEARBY (UINT64_C(2) << 20)

// Sorted by address, and disjoint. A released allocation stays until another takes its place.
typedef struct {
    wj_allocation **list;
    size_t count, capacity;
} table;

static table whole, blocks;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Atomic uint64_t generation;

// The index of the first that ends after `address`.
static size_t search(const table *in, uint64_t address) {
    size_t low = 0, high = in->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (in->list[middle]->base + in->list[middle]->span > address)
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

static wj_allocation *starting_at(const table *in, uint64_t base) {
    size_t index = search(in, base);
    return index < in->count && in->list[index]->base == base ? in->list[index] : NULL;
}

static void tell_predecessor(const wj_allocation *made) {
    static _Thread_local uint64_t last_base;
    wj_allocation *last = starting_at(&whole, last_base);
    if (last)
        last->made_next = made->made;
    last_base = made->base;
}

// Removes those that overlap a range, and gives where they were.
static size_t clear(table *in, uint64_t base, uint64_t size, bool spares_live) {
    size_t first = search(in, base), kept = first, end = first;
    for (; end < in->count && in->list[end]->base < base + size; end++) {
        wj_allocation *each = in->list[end];
        if (spares_live && each->state == WJ_LIVE) {
            in->list[kept++] = each;
            continue;
        }
        wj_shadow_destroy(each->shadow, each->size);
        free(each);
    }
    if (kept < end)
        memmove((void *)(in->list + kept), (void *)(in->list + end),
                (in->count - end) * sizeof *in->list);
    in->count -= end - kept;
    return first;
}

void wj_allocation_made(wj_allocation facts) {
    table *in = facts.is_block ? &blocks : &whole;
    wj_allocation *made = wj_allocate(1, sizeof *made);
    *made = facts;
    if (facts.on_device && wj_run_watches(WJ_CHECK_INIT)) {
        made->shadow = wj_shadow_create(facts.size);
        made->is_poisoned = wj_poison(facts.base, facts.size);
    }
    pthread_rwlock_wrlock(&lock);
    if (!facts.is_block) {
        tell_predecessor(made);
        clear(&blocks, facts.base, facts.span, false);
    }
    size_t at = clear(in, facts.base, facts.span, false);
    if (in->count == in->capacity)
        in->list = (wj_allocation **)wj_reallocate(
            (void *)in->list, in->capacity = 2 * in->capacity + 64, sizeof *in->list);
    memmove((void *)(in->list + at + 1), (void *)(in->list + at),
            (in->count++ - at) * sizeof *in->list);
    in->list[at] = made;
    end_change();
}

uint64_t wj_allocation_freed(uint64_t base, bool is_block, const wj_host_stack *stack) {
    pthread_rwlock_wrlock(&lock);
    wj_allocation *freed = starting_at(is_block ? &blocks : &whole, base);
    uint64_t size = freed && freed->state == WJ_LIVE ? freed->size : 0;
    if (size) {
        freed->state = WJ_QUARANTINED;
        freed->freed = stack;
        wj_shadow_discard(freed->shadow, size);
    }
    end_change();
    return size;
}

void *wj_allocation_released(uint64_t base) {
    pthread_rwlock_wrlock(&lock);
    wj_allocation *released = starting_at(&whole, base);
    void *spacer = released && released->state != WJ_RELEASED ? released->spacer : NULL;
    if (released) {
        released->state = WJ_RELEASED;
        clear(&blocks, base, released->span, false);
    }
    end_change();
    return spacer;
}

bool wj_is_whole_allocation(uint64_t base) {
    pthread_rwlock_rdlock(&lock);
    const wj_allocation *found = starting_at(&whole, base);
    bool is_whole = found && found->state == WJ_LIVE;
    pthread_rwlock_unlock(&lock);
    return is_whole;
}

void wj_blocks_unmapped(uint64_t base, uint64_t size) {
    pthread_rwlock_wrlock(&lock);
    clear(&blocks, base, size, true);
    end_change();
}

void wj_allocations_shared(uint64_t base, uint64_t size) {
    pthread_rwlock_wrlock(&lock);
    const table *tables[] = {&whole, &blocks};
    for (size_t each = 0; each < WJ_COUNT(tables); each++) {
        const table *in = tables[each];
        for (size_t i = search(in, base); i < in->count && in->list[i]->base < base + size; i++)
            wj_shadow_discard(in->list[i]->shadow, in->list[i]->size);
    }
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

static const wj_allocation *nearest_in(const table *in, uint64_t address) {
    size_t index = search(in, address);
    const wj_allocation *nearest = NULL;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < in->count; i++)
        if (distance(in->list[i], address) < (nearest ? distance(nearest, address) : NEARBY))
            nearest = in->list[i];
    return nearest;
}

bool wj_allocation_near(uint64_t address, wj_allocation *found) {
    pthread_rwlock_rdlock(&lock);
    const wj_allocation *outer = nearest_in(&whole, address), *best = nearest_in(&blocks, address);
    if (outer && (!best || (best->base - outer->base >= outer->span &&
                            distance(outer, address) < distance(best, address))))
        best = outer;
    if (best)
        *found = *best;
    pthread_rwlock_unlock(&lock);
    return best;
}

void wj_say_where(const wj_allocation *near, uint64_t address, char where[WJ_WHERE_BYTES]) {
    if (!near) {
        (void)snprintf(where, WJ_WHERE_BYTES, "which is in no allocation");
        return;
    }
    bool before = address < near->base, inside = address - near->base < near->size;
    uint64_t bytes = inside ? address - near->base : distance(near, address) - !before;
    (void)snprintf(where, WJ_WHERE_BYTES, "%" PRIu64 " byte%s %s %s %s of %" PRIu64 " bytes", bytes,
                   bytes == 1 ? "" : "s",
                   before   ? "before"
                   : inside ? "into"
                            : "after",
                   near->state != WJ_LIVE ? "a freed"
                   : near->is_block       ? "a"
                                          : "an",
                   near->is_block ? "pool block" : "allocation", near->size);
}

// The runtime may have put anything where a released allocation was.
typedef struct {
    wj_allocation *below, *at, *above;
} neighbours;

static neighbours neighbours_of(const table *in, uint64_t address) {
    neighbours found = {0};
    size_t next = search(in, address), previous = next;
    while (previous && in->list[previous - 1]->state == WJ_RELEASED)
        previous--;
    while (next < in->count && in->list[next]->state == WJ_RELEASED)
        next++;
    found.below = previous ? in->list[previous - 1] : NULL;
    if (next < in->count)
        *(in->list[next]->base <= address ? &found.at : &found.above) = in->list[next];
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

// What lies between a pool's blocks has no shadow.
wj_stretch wj_stretch_at(uint64_t address) {
    pthread_rwlock_rdlock(&lock);
    wj_stretch found = stretch_among(neighbours_of(&whole, address), address);
    neighbours near = neighbours_of(&blocks, address);
    wj_stretch inner = stretch_among(near, address);
    pthread_rwlock_unlock(&lock);
    if (near.at)
        return inner;
    if (inner.base <= found.base && inner.end >= found.end)
        return found;
    return (wj_stretch){.base = WJ_MAX(inner.base, found.base),
                        .end = WJ_MIN(inner.end, found.end)};
}

static bool is_carved_from(const wj_allocation *allocation, const wj_region *region) {
    return allocation && allocation->on_device && allocation->base < region->base + region->size &&
           region->base < allocation->base + allocation->span;
}

typedef enum { ALLOWED, FORBIDDEN, BETWEEN } verdict;

static verdict narrow(const table *in, uint64_t address, wj_region *region) {
    pthread_rwlock_rdlock(&lock);
    neighbours near = neighbours_of(in, address);
    wj_stretch stretch = stretch_among(near, address);
    bool is_between = is_carved_from(near.below, region) || is_carved_from(near.above, region);
    pthread_rwlock_unlock(&lock);
    wj_clip_region(region, stretch.base, stretch.end);
    if (near.at)
        return stretch.is_allocation ? ALLOWED : FORBIDDEN;
    return is_between ? BETWEEN : ALLOWED;
}

bool wj_narrow_to_allocation(wj_address_map *memory, uint64_t address, wj_region *region) {
    verdict found = narrow(&whole, address, region);
    if (found != BETWEEN)
        return found == ALLOWED && narrow(&blocks, address, region) == ALLOWED;
    // Of what ROCr keeps in such blocks for itself, kernels use only their own code objects.
    wj_region loaded;
    if (!wj_code_object_at(memory, address, &loaded))
        return false;
    wj_clip_region(region, loaded.base, loaded.base + loaded.size);
    return true;
}

void wj_for_live_allocations(void (*visit)(const wj_allocation *allocation)) {
    pthread_rwlock_rdlock(&lock);
    for (size_t i = 0; i < whole.count; i++)
        if (whole.list[i]->state == WJ_LIVE)
            visit(whole.list[i]);
    pthread_rwlock_unlock(&lock);
}
