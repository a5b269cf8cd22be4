// One thread's recent address lookups, so that an access seldom takes the address map's lock.
#pragma once

#include "base/address_map.h"
#include "base/util.h"

enum {
    WJ_CACHED_SITES = 64,
    WJ_RECENT_REGIONS = 16,
    WJ_UNIT_SITES = 2048,
    WJ_RESTING_SITES = 2048
};

typedef struct {
    wj_region sites[WJ_CACHED_SITES]; // What each instruction touched last, by its address.
    wj_region recent[WJ_RECENT_REGIONS];
    unsigned oldest;
    wj_address_map *map;
    uint64_t generation;
    uint64_t unit_sites_in_use;          // A bit for each 64th of them.
    wj_region unit_sites[WJ_UNIT_SITES]; // For compiled code.
    uint8_t rests[WJ_RESTING_SITES]; // By instruction: not 0 if its lanes were lately scattered.
} wj_region_cache;

// Forgets everything if the map is another one, or has changed.
void wj_region_cache_attach(wj_region_cache *cache, wj_address_map *map);

const wj_region *wj_region_cache_refill(wj_region_cache *cache, wj_region *site, uint64_t address);

// Says whether the address is mapped.
bool wj_region_cache_refill_unit(wj_region_cache *cache, unsigned site, uint64_t address);

static inline unsigned wj_site_of(uint64_t pc) {
    return pc / 8 % WJ_CACHED_SITES;
}

// The region that holds `address`, or NULL.
static inline const wj_region *wj_region_cache_find(wj_region_cache *cache, uint64_t pc,
                                                    uint64_t address) {
    wj_region *site = &cache->sites[wj_site_of(pc)];
    if (WJ_LIKELY(address - site->base < site->size))
        return site;
    return wj_region_cache_refill(cache, site, address);
}
