#include "base/address_map.h"

#include "base/util.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

struct wj_address_map {
    _Atomic uint64_t generation;
    // Every access reads the generation, so it gets a cache line that lookups do not dirty.
    char padding[64];
    pthread_rwlock_t lock;
    void *regions; // A tsearch tree of disjoint regions.
};

static uint64_t fresh_generation(void) {
    static _Atomic uint64_t last;
    return ++last;
}

static uint64_t last_byte(const wj_region *region) {
    uint64_t last = region->base + region->size - 1;
    return last < region->base ? UINT64_MAX : last;
}

void wj_clip_region(wj_region *region, uint64_t base, uint64_t end) {
    base = WJ_MAX(base, region->base);
    region->size = WJ_MIN(end, region->base + region->size) - base;
    region->host += base - region->base;
    region->base = base;
}

// Regions that overlap compare equal, so one search finds any region within a range.
static int compare_regions(const void *left, const void *right) {
    const wj_region *a = left;
    const wj_region *b = right;
    return (a->base > last_byte(b)) - (b->base > last_byte(a));
}

static wj_region *find_overlap(wj_address_map *map, const wj_region *range) {
    wj_region **node = (wj_region **)tfind(range, &map->regions, compare_regions);
    return node ? *node : NULL;
}

static void add(wj_address_map *map, wj_region region) {
    wj_region *copy = wj_allocate(1, sizeof *copy);
    *copy = region;
    wj_require_memory(tsearch(copy, &map->regions, compare_regions));
}

static void clear(wj_address_map *map, const wj_region *range) {
    wj_region *old = NULL;
    while ((old = find_overlap(map, range))) {
        tdelete(old, &map->regions, compare_regions);
        if (old->base < range->base)
            add(map, (wj_region){old->base, range->base - old->base, old->host, old->writable});
        if (last_byte(old) > last_byte(range)) {
            uint64_t cut = last_byte(range) + 1 - old->base;
            add(map, (wj_region){old->base + cut, old->size - cut, old->host + cut, old->writable});
        }
        free(old);
        map->generation = fresh_generation();
    }
}

wj_address_map *wj_address_map_create(void) {
    wj_address_map *map = wj_allocate(1, sizeof *map);
    map->generation = fresh_generation();
    // Busy kernels must not starve an allocation.
    map->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    return map;
}

void wj_address_map_destroy(wj_address_map *map) {
    tdestroy(map->regions, free);
    pthread_rwlock_destroy(&map->lock);
    free(map);
}

void wj_address_map_insert(wj_address_map *map, wj_region region) {
    if (!region.size)
        return;
    pthread_rwlock_wrlock(&map->lock);
    clear(map, &region);
    add(map, region);
    pthread_rwlock_unlock(&map->lock);
}

void wj_address_map_remove(wj_address_map *map, uint64_t base, uint64_t size) {
    if (!size)
        return;
    pthread_rwlock_wrlock(&map->lock);
    clear(map, &(wj_region){.base = base, .size = size});
    pthread_rwlock_unlock(&map->lock);
}

bool wj_address_map_find(wj_address_map *map, uint64_t address, wj_region *region) {
    pthread_rwlock_rdlock(&map->lock);
    const wj_region *found = find_overlap(map, &(wj_region){.base = address, .size = 1});
    if (found)
        *region = *found;
    pthread_rwlock_unlock(&map->lock);
    return found != NULL;
}

typedef struct {
    uintptr_t host;
    uint64_t address;
} reverse_search;

static void try_region(const void *node, VISIT visit, void *context) {
    (void)visit;
    const wj_region *region = *(const wj_region *const *)node;
    reverse_search *search = context;
    if (search->host - (uintptr_t)region->host < region->size)
        search->address = region->base + (search->host - (uintptr_t)region->host);
}

uint64_t wj_address_map_address_of(wj_address_map *map, uintptr_t host) {
    reverse_search search = {.host = host};
    pthread_rwlock_rdlock(&map->lock);
    twalk_r(map->regions, try_region, &search);
    pthread_rwlock_unlock(&map->lock);
    return search.address;
}

bool wj_address_map_overlaps(wj_address_map *map, uint64_t base, uint64_t size) {
    pthread_rwlock_rdlock(&map->lock);
    bool found = size && find_overlap(map, &(wj_region){.base = base, .size = size});
    pthread_rwlock_unlock(&map->lock);
    return found;
}

uint64_t wj_address_map_generation(const wj_address_map *map) {
    return atomic_load_explicit(&map->generation, memory_order_acquire);
}

void *wj_address_map_translate(wj_address_map *map, uint64_t address, uint64_t size, bool write) {
    wj_region region;
    if (!wj_address_map_find(map, address, &region) || (write && !region.writable))
        return NULL;
    uint64_t offset = address - region.base;
    return size <= region.size - offset ? region.host + offset : NULL;
}
