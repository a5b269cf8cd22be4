#include "allocator.h"

#include <stdlib.h>
#include <string.h>

static size_t round_up(size_t value, size_t power) {
    return (value + power - 1) & -power;
}

// Gap i lies before block i.
static size_t gap_start(const struct wj_allocator *allocator, size_t i) {
    if (i == 0)
        return allocator->start;
    const struct wj_block *before = &allocator->blocks[i - 1];
    return round_up(before->offset + before->size, allocator->granule);
}

static size_t gap_end(const struct wj_allocator *allocator, size_t i) {
    return i < allocator->count ? allocator->blocks[i].offset : allocator->end;
}

bool wj_allocator_reserve(struct wj_allocator *allocator) {
    if (allocator->count < allocator->capacity)
        return true;
    size_t capacity = 2 * allocator->capacity + 16;
    struct wj_block *blocks = reallocarray(allocator->blocks, capacity, sizeof *blocks);
    if (blocks) {
        allocator->blocks = blocks;
        allocator->capacity = capacity;
    }
    return blocks;
}

struct wj_block *wj_allocate(struct wj_allocator *allocator, size_t size, size_t alignment) {
    size_t best = SIZE_MAX, least = SIZE_MAX;
    for (size_t i = 0; i <= allocator->count; i++) {
        size_t start = round_up(gap_start(allocator, i), alignment), end = gap_end(allocator, i);
        if (start <= end && size <= end - start && end - start < least) {
            best = i;
            least = end - start;
        }
    }
    if (best == SIZE_MAX)
        return NULL;
    struct wj_block *block = &allocator->blocks[best];
    memmove(block + 1, block, (allocator->count++ - best) * sizeof *block);
    *block =
        (struct wj_block){.offset = round_up(gap_start(allocator, best), alignment), .size = size};
    return block;
}

void wj_release(struct wj_allocator *allocator, struct wj_block *block) {
    memmove(block, block + 1, (allocator->blocks + --allocator->count - block) * sizeof *block);
}

static int locate(const void *key, const void *element) {
    size_t offset = *(const size_t *)key;
    const struct wj_block *block = element;
    return offset < block->offset ? -1 : offset - block->offset >= block->size;
}

struct wj_block *wj_block_at(const struct wj_allocator *allocator, size_t offset) {
    if (!allocator->count)
        return NULL;
    return bsearch(&offset, allocator->blocks, allocator->count, sizeof(struct wj_block), locate);
}

size_t wj_largest_gap(const struct wj_allocator *allocator) {
    size_t largest = 0;
    for (size_t i = 0; i <= allocator->count; i++) {
        size_t size = gap_end(allocator, i) - gap_start(allocator, i);
        largest = size > largest ? size : largest;
    }
    return largest;
}
