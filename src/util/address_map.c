#include "util/address_map.h"

#include "util/util.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

struct wj_address_map {
    _Atomic uint64_t generation;
    // Every access reads the generation, so it gets a cache line that lookups do not dirty.
    char padding[64];
    pthread_rwlock_t lock;
    // These are tsearch trees of disjoint entries. Expired leases stay, for the reverse search.
    void *regions, *leases;
    uint64_t term; // Leases of earlier terms have expired.
    atomic_bool has_leases;
    _Atomic uint64_t bytes_inserted;
    wj_pager *pager;
    void *pager_context;
    const wj_keeper *keeper;
};

typedef struct {
    wj_region region;
    uint64_t term;
} entry;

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

bool wj_keep_out(wj_region *region, uint64_t address, uint64_t base, uint64_t end) {
    if (address < base)
        wj_clip_region(region, 0, base);
    else if (address >= end)
        wj_clip_region(region, end, UINT64_MAX);
    return address < base || address >= end;
}

bool wj_regions_address_of(const wj_region *regions, unsigned count, uintptr_t host,
                           uint64_t *address) {
    for (const wj_region *each = regions; each < regions + count; each++) {
        if (host - (uintptr_t)each->host < each->size) {
            *address = each->base + (host - (uintptr_t)each->host);
            return true;
        }
    }
    return false;
}

// Regions that overlap compare equal, so one search finds any region within a range.
static int compare_regions(const void *left, const void *right) {
    const wj_region *a = left;
    const wj_region *b = right;
    return (a->base > last_byte(b)) - (b->base > last_byte(a));
}

static entry *find_overlap(void *const *tree, uint64_t base, uint64_t size) {
    entry **node = (entry **)tfind(&(wj_region){.base = base, .size = size}, tree, compare_regions);
    return node ? *node : NULL;
}

static void add(void **tree, wj_region region, uint64_t term) {
    entry *added = wj_allocate(1, sizeof *added);
    *added = (entry){region, term};
    wj_require_memory(tsearch(added, tree, compare_regions));
}

// Returns whether anything was there.
static bool clear(const wj_address_map *map, void **tree, const wj_region *range) {
    bool cleared = false;
    for (entry *found; (found = find_overlap(tree, range->base, range->size)); cleared = true) {
        tdelete(found, tree, compare_regions);
        wj_region old = found->region;
        if (map->keeper && tree == &map->regions)
            map->keeper->forget(&old);
        if (old.base < range->base)
            add(tree,
                (wj_region){old.base, range->base - old.base, old.host, old.writable,
                            old.is_fine_grained},
                found->term);
        if (last_byte(&old) > last_byte(range)) {
            uint64_t cut = last_byte(range) + 1 - old.base;
            add(tree,
                (wj_region){old.base + cut, old.size - cut, old.host + cut, old.writable,
                            old.is_fine_grained},
                found->term);
        }
        free(found);
    }
    return cleared;
}

static void unmap(wj_address_map *map, void **tree, uint64_t base, uint64_t size) {
    if (!size)
        return;
    pthread_rwlock_wrlock(&map->lock);
    if (clear(map, tree, &(wj_region){.base = base, .size = size}))
        map->generation = fresh_generation();
    pthread_rwlock_unlock(&map->lock);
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
    tdestroy(map->leases, free);
    pthread_rwlock_destroy(&map->lock);
    free(map);
}

void wj_address_map_insert(wj_address_map *map, wj_region region) {
    if (!region.size)
        return;
    pthread_rwlock_wrlock(&map->lock);
    if (clear(map, &map->regions, &region) | clear(map, &map->leases, &region))
        map->generation = fresh_generation();
    add(&map->regions, region, 0);
    map->bytes_inserted += region.size;
    pthread_rwlock_unlock(&map->lock);
}

uint64_t wj_address_map_bytes_inserted(const wj_address_map *map) {
    return map->bytes_inserted;
}

void wj_address_map_remove(wj_address_map *map, uint64_t base, uint64_t size) {
    unmap(map, &map->regions, base, size);
}

void wj_address_map_set_pager(wj_address_map *map, wj_pager *pager, void *context) {
    map->pager = pager;
    map->pager_context = context;
}

void wj_address_map_set_keeper(wj_address_map *map, const wj_keeper *keeper) {
    map->keeper = keeper;
}

// Whoever holds a lease that this replaces may go on with it until it expires.
void wj_address_map_lease(wj_address_map *map, wj_region region) {
    pthread_rwlock_wrlock(&map->lock);
    clear(map, &map->leases, &region);
    add(&map->leases, region, map->term);
    map->has_leases = true;
    pthread_rwlock_unlock(&map->lock);
}

void wj_address_map_revoke(wj_address_map *map, uint64_t base, uint64_t size) {
    unmap(map, &map->leases, base, size);
    wj_address_map_expire(map); // A lease that was replaced is in no tree.
}

void wj_address_map_expire(wj_address_map *map) {
    if (!map->has_leases && !map->keeper)
        return;
    pthread_rwlock_wrlock(&map->lock);
    map->has_leases = false;
    map->term++;
    map->generation = fresh_generation();
    pthread_rwlock_unlock(&map->lock);
}

static bool find(wj_address_map *map, uint64_t address, bool trusts_leases, wj_memory_use use,
                 wj_region *region) {
    pthread_rwlock_rdlock(&map->lock);
    const entry *found = find_overlap(&map->regions, address, 1);
    if (!found && trusts_leases) {
        found = find_overlap(&map->leases, address, 1);
        found = found && found->term == map->term ? found : NULL;
    }
    if (found)
        *region = found->region;
    pthread_rwlock_unlock(&map->lock);
    if (found && map->keeper)
        map->keeper->fetch(region, use);
    return found || (map->pager && map->pager(map->pager_context, address, region));
}

bool wj_address_map_find(wj_address_map *map, uint64_t address, wj_region *region) {
    return find(map, address, true, WJ_FOR_CODE, region);
}

bool wj_address_map_find_for(wj_address_map *map, uint64_t address, wj_memory_use use,
                             wj_region *region) {
    return find(map, address, true, use, region);
}

bool wj_address_map_find_afresh(wj_address_map *map, uint64_t address, wj_memory_use use,
                                wj_region *region) {
    return find(map, address, false, use, region);
}

typedef struct {
    uintptr_t host;
    uint64_t address;
} reverse_search;

static void try_region(const void *node, VISIT visit, void *context) {
    (void)visit;
    reverse_search *search = context;
    wj_regions_address_of(*(const wj_region *const *)node, 1, search->host, &search->address);
}

uint64_t wj_address_map_address_of(wj_address_map *map, uintptr_t host) {
    reverse_search search = {.host = host};
    pthread_rwlock_rdlock(&map->lock);
    twalk_r(map->leases, try_region, &search);
    twalk_r(map->regions, try_region, &search);
    pthread_rwlock_unlock(&map->lock);
    return search.address;
}

bool wj_address_map_overlaps(wj_address_map *map, uint64_t base, uint64_t size) {
    pthread_rwlock_rdlock(&map->lock);
    bool found = size && find_overlap(&map->regions, base, size);
    pthread_rwlock_unlock(&map->lock);
    return found;
}

bool wj_address_map_keep_out(wj_address_map *map, uint64_t address, wj_region *region) {
    pthread_rwlock_rdlock(&map->lock);
    const entry *found;
    while (
        (found = find_overlap(&map->regions, region->base, region->size)) &&
        wj_keep_out(region, address, found->region.base, found->region.base + found->region.size)) {
    }
    pthread_rwlock_unlock(&map->lock);
    return !found;
}

uint64_t wj_address_map_generation(const wj_address_map *map) {
    return atomic_load_explicit(&map->generation, memory_order_acquire);
}

void *wj_address_map_translate(wj_address_map *map, uint64_t address, uint64_t size, bool write) {
    wj_region region;
    if (!find(map, address, true, WJ_FOR_GOOD, &region) || (write && !region.writable))
        return NULL;
    uint64_t offset = address - region.base;
    return size <= region.size - offset ? region.host + offset : NULL;
}
