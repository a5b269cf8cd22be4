// Best-fit allocation of offsets. Its records are kept apart from the memory, which is the GPU's.
// The same calls give the same offsets, and that is what makes the heap symmetric.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wj_block {
    size_t offset, size;
    // For heap.c.
    uint64_t serial;
    bool abandoned, voted;
};

struct wj_allocator {
    size_t start, end, granule; // The granule is a power of two that divides the other two.
    struct wj_block *blocks;    // By offset. What lies between them is free.
    size_t count, capacity;
};

// Makes sure that the next allocation can be recorded. False if the host is out of memory.
bool wj_allocator_reserve(struct wj_allocator *allocator);
// NULL if nothing fits. Any block's address lasts until the next allocation or release.
struct wj_block *wj_allocate(struct wj_allocator *allocator, size_t size, size_t alignment);
void wj_release(struct wj_allocator *allocator, struct wj_block *block);
// The block that holds the byte, or NULL.
struct wj_block *wj_block_at(const struct wj_allocator *allocator, size_t offset);
size_t wj_largest_gap(const struct wj_allocator *allocator);
