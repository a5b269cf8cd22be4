#include "engine/region_cache.h"

#include <string.h>

enum { SITES_PER_BIT = WJ_UNIT_SITES / 64 };

void wj_region_cache_attach(wj_region_cache *cache, wj_address_map *map) {
    uint64_t generation = wj_address_map_generation(map);
    if (generation == cache->generation)
        return;
    for (uint64_t left = cache->unit_sites_in_use; left; left &= left - 1)
        memset(cache->unit_sites + __builtin_ctzll(left) * SITES_PER_BIT, 0,
               SITES_PER_BIT * sizeof(wj_region));
    memset(cache, 0, offsetof(wj_region_cache, unit_sites));
    cache->map = map;
    cache->generation = generation;
}

bool wj_region_cache_refill_unit(wj_region_cache *cache, unsigned site, uint64_t address) {
    cache->unit_sites_in_use |= UINT64_C(1) << site / SITES_PER_BIT;
    return wj_region_cache_refill(cache, &cache->unit_sites[site], address);
}

const wj_region *wj_region_cache_refill(wj_region_cache *cache, wj_region *site, uint64_t address) {
    for (unsigned i = 0; i < WJ_RECENT_REGIONS; i++) {
        if (address - cache->recent[i].base < cache->recent[i].size) {
            *site = cache->recent[i];
            return site;
        }
    }
    wj_region found;
    if (!wj_address_map_find(cache->map, address, &found))
        return NULL;
    cache->recent[cache->oldest++ % WJ_RECENT_REGIONS] = *site = found;
    return site;
}
