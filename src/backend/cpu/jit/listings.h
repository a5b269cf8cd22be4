// What the service writes for people: dumps of each unit, and symbols for perf.
#pragma once

#include "backend/cpu/jit/remote.h"
#include "protocol/blob.h"

void wj_listings_dump(const char *name, wj_key key, const wj_reply *reply);

// The caller serialises these calls.
void wj_listings_add_symbol(const char *name, const char *suffix, const void *code, size_t size);
