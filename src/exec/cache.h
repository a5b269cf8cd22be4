// Compiled code on disk, one file for each key. Any number of threads and processes may use a
// folder at once, with no lock. Whatever goes wrong only makes a miss.
#pragma once

#include "protocol/blob.h"

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char folder[PATH_MAX - 64]; // Empty when there is no cache.
    uint64_t limit;             // In bytes.
} wj_cache;

// Finds or makes the folder that the environment asks for.
void wj_cache_open(wj_cache *cache);

bool wj_cache_load(const wj_cache *cache, wj_key key, wj_blob *blob);
void wj_cache_store(const wj_cache *cache, wj_key key, wj_blob blob);
