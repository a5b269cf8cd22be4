#include "engine/region_cache.h"

void wj_region_cache_attach(wj_region_cache *cache, wj_address_map *map) {
    uint64_t generation = wj_address_map_generation(map);
    if (generation != cache->generation)
        *cache = (wj_region_cache){.map = map, .generation = generation};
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
