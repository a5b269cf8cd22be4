#include "check/memory/blocks.h"

#include "util/util.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum { MOST_USERS = 4 };
#define NOT_YET ((wj_start){0, UINT64_MAX})

// A stream's last kernel to touch the block.
typedef struct {
    wj_start start;
    uint64_t address;
    wj_kernel_code kernel;
    wj_side access;
} user;

typedef struct {
    uint64_t base, end;
    wj_start born;
    user users[MOST_USERS];
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *_Atomic blocks; // A tsearch tree.

// Those that overlap compare equal.
static int compare(const void *left, const void *right) {
    const block *a = left, *b = right;
    return (a->base >= b->end) - (b->base >= a->end);
}

static block *find(uint64_t base, uint64_t size) {
    const uint64_t range[] = {base, base + size};
    void *root = blocks;
    block **node = (block **)tfind(range, &root, compare);
    return node ? *node : NULL;
}

static void erase(block *old) {
    void *root = blocks;
    tdelete(old, &root, compare);
    blocks = root;
    free(old);
}

static void add(wj_mark mark, wj_start born, const wj_host_stack *stack) {
    for (block *old; (old = find(mark.base, mark.size));)
        erase(old);
    block *added = wj_allocate(1, sizeof *added);
    *added = (block){mark.base, mark.base + mark.size, .born = born};
    void *root = blocks;
    wj_require_memory(tsearch(added, &root, compare));
    blocks = root;
    wj_allocation_made((wj_allocation){.base = mark.base,
                                       .size = mark.size,
                                       .span = mark.size,
                                       .on_device = true,
                                       .is_block = true,
                                       .made = stack});
}

// What lies there now may have work ahead of it.
void wj_block_promised(uint64_t base, uint64_t size) {
    const wj_host_stack *stack = wj_host_stack_here();
    pthread_mutex_lock(&lock);
    if (!find(base, size))
        add((wj_mark){WJ_MARK_ALLOCATION, base, size}, NOT_YET, stack);
    pthread_mutex_unlock(&lock);
}

static void report(wj_finding_kind kind, uint64_t address, wj_side access, const char *event) {
    wj_finding finding = {
        .kind = kind, .address = address, .is_global = true, .sides = &access, .side_count = 1};
    if (!wj_is_repeat(&finding))
        wj_report(&finding,
                  "%s of address 0x%" PRIx64 " is in a pool's block, and nothing puts it %s",
                  access.action, address, event);
}

static void release(block *old, const wj_work *work) {
    wj_allocation_freed(old->base, true, work->stack);
    for (user *each = old->users; each < old->users + MOST_USERS; each++) {
        each->access.kernel = &each->kernel;
        if (!wj_past_has(&work->past, each->start))
            report(WJ_FINDING_USE_AFTER_FREE, each->address, each->access,
                   "before the block's release");
    }
    erase(old);
}

void wj_block_marked(const wj_work *work) {
    pthread_mutex_lock(&lock);
    block *old = find(work->mark.base, 1);
    if (work->mark.kind == WJ_MARK_ALLOCATION)
        add(work->mark, work->start, work->stack);
    else if (old && old->base == work->mark.base)
        release(old, work);
    pthread_mutex_unlock(&lock);
}

// Its stream's, or else the oldest.
static user *place_for(block *used, wj_start start) {
    user *oldest = used->users;
    for (user *each = used->users; each < used->users + MOST_USERS; each++) {
        if (each->start.stream == start.stream)
            return each;
        oldest = each->start.time < oldest->start.time ? each : oldest;
    }
    return oldest;
}

bool wj_block_knows(const wj_work *work, uint64_t address) {
    if (!blocks || !work)
        return true;
    pthread_mutex_lock(&lock);
    block *used = find(address, 1);
    bool knows = !used || place_for(used, work->start)->start.time == work->start.time;
    pthread_mutex_unlock(&lock);
    return knows;
}

void wj_block_introduce(const wj_work *work, uint64_t address, wj_side access) {
    pthread_mutex_lock(&lock);
    block *used = find(address, 1);
    if (used && !wj_past_has(&work->past, used->born))
        report(WJ_FINDING_USE_BEFORE_ALLOCATION, address, access, "after the block's allocation");
    access.calls = NULL;
    if (used)
        *place_for(used, work->start) = (user){work->start, address, *access.kernel, access};
    pthread_mutex_unlock(&lock);
}
