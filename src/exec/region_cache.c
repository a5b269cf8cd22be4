#include "exec/region_cache.h"

#include <string.h>

enum { SITES_PER_BIT = WJ_UNIT_SITES / 64 };

static bool find_in_map(const void *map, uint64_t address, wj_region *region) {
    return wj_address_map_find_for((wj_address_map *)map, address, WJ_FOR_KERNEL, region);
}

wj_region_source wj_regions_of_map(wj_address_map *map) {
    return (wj_region_source){find_in_map, map, {wj_address_map_generation(map), 0}, NULL};
}

void wj_region_cache_attach(wj_region_cache *cache, wj_region_source source) {
    if (memcmp(source.generation, cache->source.generation, sizeof source.generation) == 0)
        return;
    for (uint64_t left = cache->unit_sites_in_use; left; left &= left - 1)
        memset(cache->unit_sites + __builtin_ctzll(left) * SITES_PER_BIT, 0,
               SITES_PER_BIT * sizeof(wj_region));
    memset(cache, 0, offsetof(wj_region_cache, unit_sites));
    cache->source = source;
}

static bool is_tagged(const wj_region_source *source, uint64_t address) {
    return source->find_tagged && address >> 48;
}

bool wj_find_for_unit(const wj_region_source *source, uint64_t address, wj_region *region) {
    return (is_tagged(source, address) ? source->find_tagged : source->find)(source->context,
                                                                             address, region);
}

bool wj_region_cache_refill_unit(wj_region_cache *cache, unsigned site, uint64_t address) {
    cache->unit_sites_in_use |= UINT64_C(1) << site / SITES_PER_BIT;
    if (is_tagged(&cache->source, address))
        return wj_find_for_unit(&cache->source, address, &cache->unit_sites[site]);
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
    if (!cache->source.find(cache->source.context, address, &found))
        return NULL;
    cache->recent[cache->oldest++ % WJ_RECENT_REGIONS] = *site = found;
    return site;
}

bool wj_region_cache_address_of(const wj_region_cache *cache, uintptr_t host, uint64_t *address) {
    return wj_regions_address_of(cache->recent, WJ_RECENT_REGIONS, host, address) ||
           wj_regions_address_of(cache->sites, WJ_CACHED_SITES, host, address) ||
           wj_regions_address_of(cache->unit_sites, WJ_UNIT_SITES, host, address);
}
