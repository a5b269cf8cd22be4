// Numbers that name objects, counted from 0 and reused. A zeroed table is empty. Not thread-safe.
#pragma once

#include <stdint.h>

typedef struct {
    void **objects;
    uint32_t limit; // No number from this one on was ever given out.
    uint32_t count, capacity;
    uint32_t first_free; // No lower number is free.
} wj_handles;

// Returns the lowest free number.
uint32_t wj_handles_add(wj_handles *handles, void *object);

// These return NULL for a number that names nothing.
void *wj_handles_find(const wj_handles *handles, uint64_t number);
void *wj_handles_remove(wj_handles *handles, uint64_t number);
