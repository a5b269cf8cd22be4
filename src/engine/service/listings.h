// What the service writes for people: dumps of each unit, and symbols for perf.
#pragma once

#include "engine/service/blob.h"
#include "engine/service/remote.h"

typedef struct {
    char *dump_folder; // NULL for no dumps.
    bool perf_map;
} wj_listings;

wj_listings wj_listings_choose(void);

void wj_listings_dump(const wj_listings *listings, const char *name, wj_key key,
                      const wj_reply *reply);

// The caller serialises these calls.
void wj_listings_add_symbol(const wj_listings *listings, const char *name, const void *code,
                            size_t size);
