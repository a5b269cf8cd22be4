#include "heap.h"

#include "allocator.h"
#include "gpu.h"
#include "health.h"
#include "job.h"
#include "meeting.h"
#include "teams.h"

#include <pthread.h>
#include <rocshmem/host.h>
#include <stdlib.h>

// All that HIP promises of where a heap starts.
enum { MOST_ALIGNMENT = 4096 };

static struct wj_allocator allocator;
// Never held while waiting for other PEs, so that other threads' transfers go on.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t abandoned_count;
// Tells a block from an earlier one at the same address.
static uint64_t last_serial;

void wj_heap_open(void) {
    allocator = (struct wj_allocator){
        .start = WJ_HEAP_OVERHEAD, .end = wj_state.heap_size, .granule = ROCSHMEMX_GRANULE};
    abandoned_count = 0;
}

void wj_heap_close(void) {
    free(allocator.blocks);
    allocator = (struct wj_allocator){0};
}

size_t wj_heap_offset(const void *address) {
    return (uintptr_t)address - (uintptr_t)wj_state.heap;
}

// A copy of the block that holds the address. Its size is 0 if there is none.
static struct wj_block block_at(const void *address) {
    pthread_mutex_lock(&lock);
    const struct wj_block *found = wj_block_at(&allocator, wj_heap_offset(address));
    struct wj_block block = found ? *found : (struct wj_block){0};
    pthread_mutex_unlock(&lock);
    return block;
}

bool wj_check_symmetric(const char *call, const void *start, size_t bytes, size_t alignment) {
    size_t offset = wj_heap_offset(start);
    if (!bytes)
        return true;
    if (offset >= wj_state.heap_size || bytes > wj_state.heap_size - offset)
        return wj_mistake(call, ROCSHMEMX_OUTSIDE_HEAP, (uintptr_t)start, bytes);
    struct wj_block block = block_at(start);
    if (offset + bytes > block.offset + block.size)
        return wj_mistake(call, ROCSHMEMX_NOT_ALLOCATED, (uintptr_t)start, bytes);
    return offset % alignment == 0 ||
           wj_mistake(call, ROCSHMEMX_MISALIGNED, (uintptr_t)start, alignment);
}

bool wj_check_local(const char *call, const void *start, size_t bytes) {
    if (!start && bytes)
        return wj_fail(call, "the local address is null");
    return wj_heap_offset(start) >= wj_state.heap_size || wj_check_symmetric(call, start, bytes, 1);
}

static bool check_freeable(const char *call, const void *address) {
    struct wj_block block = block_at(address);
    if (wj_heap_offset(address) >= wj_state.heap_size)
        return wj_fail(call, "%p is outside the symmetric heap", address);
    if (!block.size || block.abandoned)
        return wj_fail(call, "%p is not allocated: a double free", address);
    return block.offset == wj_heap_offset(address) ||
           wj_fail(call, "%p is inside an allocation, not at its start", address);
}

// For the checks that kernels make.
static bool mark(const char *call, struct wj_block block, bool allocated) {
    return wj_gpu_fill(call, wj_state.allocated + block.offset / ROCSHMEMX_GRANULE, allocated,
                       (block.size + ROCSHMEMX_GRANULE - 1) / ROCSHMEMX_GRANULE);
}

static _Atomic uint64_t *votes_for(const struct wj_block *block) {
    return &wj_job->abandoned_by[block->offset / ROCSHMEMX_GRANULE];
}

static bool surely_fits(size_t size, size_t alignment) {
    size_t gap = wj_largest_gap(&allocator);
    return gap >= size && gap - size >= alignment;
}

// Votes are cast only before a meeting and counted only during it, so all PEs count alike.
// Voting waits for the device, whose streams may wait for the host, so it is a last resort.
static bool prepare(const char *call, size_t size, size_t alignment) {
    bool voted = false;
    pthread_mutex_lock(&lock);
    bool short_of_room = abandoned_count && !surely_fits(size, alignment);
    for (size_t i = 0; short_of_room && i < allocator.count; i++) {
        struct wj_block *block = &allocator.blocks[i];
        if (block->abandoned && !block->voted) {
            *votes_for(block) |= (uint64_t)1 << wj_state.my_pe;
            voted = block->voted = true;
        }
    }
    bool reserved = wj_allocator_reserve(&allocator);
    pthread_mutex_unlock(&lock);
    // A kernel may still be using what its owner has dropped.
    return (reserved || wj_fail(call, "the host is out of memory")) &&
           (!voted || wj_gpu_wait_for_device(call));
}

static void reclaim(const char *call) {
    for (size_t i = allocator.count; abandoned_count && i-- > 0;) {
        struct wj_block *block = &allocator.blocks[i];
        if (block->voted && __builtin_popcountll(*votes_for(block)) == wj_state.n_pes) {
            mark(call, *block, false);
            wj_release(&allocator, block);
            abandoned_count--;
        }
    }
}

static void *allocate(const char *call, size_t size, size_t alignment, bool zero) {
    if (!wj_is_started(call) ||
        !wj_meet(call, wj_world(), wj_enter(call) && prepare(call, size, alignment),
                 "%zu bytes aligned to %zu", size, alignment))
        return NULL;
    bool possible = alignment && !(alignment & (alignment - 1)) && alignment <= MOST_ALIGNMENT;
    pthread_mutex_lock(&lock);
    reclaim(call);
    struct wj_block *made = size && possible ? wj_allocate(&allocator, size, alignment) : NULL;
    if (made)
        made->serial = ++last_serial;
    struct wj_block block = made ? *made : (struct wj_block){0};
    size_t largest = made ? 0 : wj_largest_gap(&allocator);
    pthread_mutex_unlock(&lock);

    char *address = made ? wj_state.heap + block.offset : NULL;
    bool ready =
        !made || (mark(call, block, true) && (!zero || wj_gpu_fill(call, address, 0, size)));
    if (!wj_part(call, wj_world()) || !ready)
        return NULL;
    // An earlier block may have started here. All PEs have counted its votes by now.
    if (made)
        *votes_for(&block) &= ~((uint64_t)1 << wj_state.my_pe);
    else if (!possible)
        wj_refuse(call, "an alignment is a power of two up to %d, not %zu", MOST_ALIGNMENT,
                  alignment);
    else if (size)
        wj_refuse(call,
                  "the symmetric heap is exhausted: %zu bytes were wanted, and the largest free "
                  "block has %zu; ROCSHMEM_HEAP_SIZE is %zu",
                  size, largest, wj_job->heap_size);
    return address;
}

void *rocshmem_malloc(size_t size) {
    return allocate(__func__, size, ROCSHMEMX_GRANULE, false);
}

void *rocshmem_calloc(size_t count, size_t size) {
    return allocate(__func__, rocshmemx_bytes(count, size), ROCSHMEMX_GRANULE, true);
}

void *rocshmem_align(size_t alignment, size_t size) {
    return allocate(__func__, size, alignment, false);
}

void rocshmem_free(void *ptr) {
    if (!wj_is_started(__func__) || !ptr)
        return;
    size_t offset = wj_heap_offset(ptr);
    bool valid =
        wj_enter(__func__) && check_freeable(__func__, ptr) && wj_gpu_wait_for_stream(__func__);
    if (!wj_meet(__func__, wj_world(), valid, "the block at offset %zu", offset))
        return;
    mark(__func__, block_at(ptr), false);
    pthread_mutex_lock(&lock);
    wj_release(&allocator, wj_block_at(&allocator, offset));
    pthread_mutex_unlock(&lock);
    wj_part(__func__, wj_world());
}

uint64_t rocshmemx_allocation(const void *ptr) {
    struct wj_block block = rocshmemx_started() ? block_at(ptr) : (struct wj_block){0};
    return block.abandoned ? 0 : block.serial;
}

void rocshmemx_abandon(void *ptr, uint64_t allocation) {
    if (!rocshmemx_started())
        return;
    pthread_mutex_lock(&lock);
    struct wj_block *block = wj_block_at(&allocator, wj_heap_offset(ptr));
    if (block && block->serial == allocation && !block->abandoned) {
        block->abandoned = true;
        abandoned_count++;
    }
    pthread_mutex_unlock(&lock);
}
