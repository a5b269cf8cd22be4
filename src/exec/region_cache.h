// One thread's recent address lookups, so that an access seldom takes the address map's lock.
#pragma once

#include "util/address_map.h"
#include "util/util.h"

enum {
    WJ_CACHED_SITES = 64,
    WJ_SITE_BYTES = 8,
    WJ_RECENT_REGIONS = 16,
    WJ_UNIT_SITES = 2048,
    WJ_RESTING_SITES = 2048
};

// Where a cache gets its regions.
typedef struct {
    bool (*find)(const void *context, uint64_t address, wj_region *region);
    const void *context;
    uint64_t generation[2]; // What it finds stays the same while these do.
    // For the tagged addresses by which compiled code finds shadows. It may be NULL.
    bool (*find_tagged)(const void *context, uint64_t address, wj_region *region);
} wj_region_source;

typedef struct {
    wj_region sites[WJ_CACHED_SITES]; // What each instruction touched last, by its address.
    wj_region recent[WJ_RECENT_REGIONS];
    unsigned oldest;
    wj_region_source source;
    uint64_t unit_sites_in_use;          // A bit for each 64th of them.
    wj_region unit_sites[WJ_UNIT_SITES]; // For compiled code.
    uint8_t rests[WJ_RESTING_SITES]; // By instruction: not 0 if its lanes were lately scattered.
} wj_region_cache;

wj_region_source wj_regions_of_map(wj_address_map *map);

// Forgets everything if the source's generation is another.
void wj_region_cache_attach(wj_region_cache *cache, wj_region_source source);

const wj_region *wj_region_cache_refill(wj_region_cache *cache, wj_region *site, uint64_t address);

// These two say whether the address is mapped.
bool wj_find_for_unit(const wj_region_source *source, uint64_t address, wj_region *region);
bool wj_region_cache_refill_unit(wj_region_cache *cache, unsigned site, uint64_t address);

// The GPU address of a host byte, if the cache has it.
bool wj_region_cache_address_of(const wj_region_cache *cache, uintptr_t host, uint64_t *address);

static inline unsigned wj_site_of(uint64_t pc) {
    return pc / WJ_SITE_BYTES % WJ_CACHED_SITES;
}

// The region that holds `address`, or NULL.
static inline const wj_region *wj_region_cache_find(wj_region_cache *cache, uint64_t pc,
                                                    uint64_t address) {
    wj_region *site = &cache->sites[wj_site_of(pc)];
    if (WJ_LIKELY(address - site->base < site->size))
        return site;
    return wj_region_cache_refill(cache, site, address);
}
