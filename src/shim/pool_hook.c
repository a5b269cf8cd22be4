// A block's marks are calls of hipMemsetAsync, as check/memory/blocks.h explains. Where a pool puts
// blocks side by side, a spare one is allocated behind each, so that an overrun lands in none.
#include "shim/pool_hook.h"

#include "check/allocations.h"
#include "check/journal.h"
#include "check/memory/blocks.h"
#include "check/poison.h"
#include "check/streams/signals.h"
#include "driver/process.h"
#include "object/rocm.h"
#include "shim/hip_streams.h"
#include "util/util.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#define WAVEJIT_DEFINES_POOL_CALLS
#include "wavejit/pool.h"

enum { SUCCESS = 0, POOL_ALIGNMENT = 256 };

typedef struct {
    uint64_t base, spacer;
} loan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *loans; // A tsearch tree.
static _Thread_local struct {
    wj_mark mark;
    bool is_taken;
} marking;

wj_mark wj_take_mark(void) {
    marking.is_taken = true;
    return marking.mark;
}

void wj_mark_packets(wj_mark mark) {
    marking.mark = mark;
    marking.is_taken = false;
}

static int by_base(const void *a, const void *b) {
    uint64_t left = ((const loan *)a)->base, right = ((const loan *)b)->base;
    return (left > right) - (left < right);
}

// Gives false if it is not a block.
static bool take_loan(uint64_t base, loan *taken) {
    pthread_mutex_lock(&lock);
    loan **node = (loan **)tfind(&base, &loans, by_base), *found = node ? *node : NULL;
    tdelete(&base, &loans, by_base);
    pthread_mutex_unlock(&lock);
    *taken = found ? *found : (loan){0};
    free(found);
    return taken->base;
}

static void add_loan(loan made) {
    take_loan(made.base, &(loan){0});
    loan *added = wj_allocate(1, sizeof *added);
    *added = made;
    pthread_mutex_lock(&lock);
    wj_require_memory(tsearch(added, &loans, by_base));
    pthread_mutex_unlock(&lock);
}

// The host's own marks come after all that the caller can know of, and before anything else.
static void mark_now(wj_mark mark) {
    wj_block_marked(
        &(wj_work){.past = wj_thread_past(), .stack = wj_host_stack_here(), .mark = mark});
}

// Says false if HIP has left the fill to another thread, which it can be told to do.
static bool mark_in(uint64_t stream, wj_mark mark) {
    static wj_rocm_import import = {.name = "hipMemsetAsync"};
    int (*fill)(uint64_t, int, size_t, uint64_t) = wj_rocm_require(&import);
    wj_mark_packets(mark);
    fill(mark.base, (uint8_t)WJ_POISON, 1, stream);
    marking.mark = (wj_mark){0};
    return marking.is_taken;
}

static bool has_marks(void) {
    return wj_run_watches(WJ_CHECK_MEMORY | WJ_CHECK_INIT) && !wj_stream_defers(0);
}

static void begin_in(uint64_t stream, uint64_t base, uint64_t size) {
    wj_mark mark = {WJ_MARK_ALLOCATION, base, size};
    wj_block_promised(base, size);
    if (!mark_in(stream, mark))
        mark_now(mark);
}

static void end_in(uint64_t stream, uint64_t base) {
    wj_mark mark = {WJ_MARK_RELEASE, base, 0};
    if (!mark_in(stream, mark))
        mark_now(mark);
}

static uint64_t allocate_spacer(uint64_t pool, uint64_t stream) {
    static wj_rocm_import own = {.name = "hipMallocAsync"};
    static wj_rocm_import given = {.name = "hipMallocFromPoolAsync"};
    int (*allocate)(uint64_t *, size_t, uint64_t, uint64_t) = wj_rocm_require(pool ? &given : &own);
    uint64_t spacer = 0;
    return allocate(&spacer, POOL_ALIGNMENT, pool ? pool : stream, stream) == SUCCESS ? spacer : 0;
}

void wj_pool_allocated(uint64_t result, uint64_t size, uint64_t pool, uint64_t stream) {
    loan made = {*(const uint64_t *)wj_user_pointer(result), 0};
    if (!has_marks() || !size || !made.base)
        return;
    if (wj_stream_defers(stream)) {
        wj_blocks_unmapped(made.base, size); // It may lie where a block was freed.
        return;
    }
    if (size % POOL_ALIGNMENT == 0 && !wj_is_whole_allocation(made.base))
        made.spacer = allocate_spacer(pool, stream);
    add_loan(made);
    begin_in(stream, made.base, size);
}

static void free_spacer(loan ended, uint64_t stream) {
    static wj_rocm_import import = {.name = "hipFreeAsync"};
    int (*release)(uint64_t, uint64_t) = wj_rocm_require(&import);
    if (ended.spacer)
        release(ended.spacer, stream);
}

void wj_pool_frees(uint64_t block, uint64_t stream) {
    loan ended;
    if (!take_loan(block, &ended) || wj_stream_defers(stream))
        return;
    end_in(stream, block);
    free_spacer(ended, stream);
}

void wj_pool_gets_back(uint64_t block) {
    loan ended;
    if (!take_loan(block, &ended))
        return;
    mark_now((wj_mark){WJ_MARK_RELEASE, block, 0});
    free_spacer(ended, 0);
}

void wavejit_describe_block(wavejit_block_event event, const void *block, size_t size,
                            void *stream) {
    uint64_t base = (uintptr_t)block;
    bool begins = event == WAVEJIT_ALLOCATED || event == WAVEJIT_ALLOCATED_IN_STREAM;
    if (!has_marks() || !base || (begins && !size))
        return;
    if (event == WAVEJIT_ALLOCATED || event == WAVEJIT_FREED) {
        mark_now((wj_mark){begins ? WJ_MARK_ALLOCATION : WJ_MARK_RELEASE, base, size});
    } else if (!wj_stream_defers((uintptr_t)stream)) {
        wj_call_begin(WJ_CALL_SUBMITS, wj_identify_stream((uintptr_t)stream));
        if (begins)
            begin_in((uintptr_t)stream, base, size);
        else
            end_in((uintptr_t)stream, base);
        wj_call_end(true);
    }
}
