#include "check/race/guards.h"

#include "check/race/race.h"
#include "check/race/unwritten.h"
#include "check/streams/signals.h"
#include "check/streams/streams.h"
#include "util/util.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE_BYTES UINT64_C(4096)
#define MOST_BYTES (UINT64_C(64) << 20) // That are looked at behind one address.
#define OPEN (PROT_READ | PROT_WRITE)
enum { MOST_GUARDS = 256 };

typedef struct {
    uint64_t base, end;
} range;

typedef struct {
    range pages;
    int protection;
    wj_start work;
    wj_address_map *memory;
} guard;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; // A tsearch tree.
static atomic_uint allocation_count, guard_count;
static guard guards[MOST_GUARDS];
static unsigned running;
static bool is_armed;

// Those that overlap compare equal.
static int compare(const void *left, const void *right) {
    const range *a = left, *b = right;
    return (a->base >= b->end) - (b->base >= a->end);
}

static range *allocation_at(uint64_t address) {
    range **node = (range **)tfind(&(range){address, address + 1}, &allocations, compare);
    return node ? *node : NULL;
}

static void protect(range pages, int protection) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    (void)mprotect((void *)(uintptr_t)pages.base, pages.end - pages.base, protection);
}

static void disarm(void) {
    for (unsigned i = 0; is_armed && i < guard_count; i++)
        protect(guards[i].pages, OPEN);
    is_armed = false;
}

// Work that has raised a flag in the host's memory may have been waited for that way.
static void arm(void) {
    wj_past host = wj_host_past();
    for (unsigned i = guard_count; i-- > 0;) {
        if (wj_past_has(&host, guards[i].work) || host.acquired >= guards[i].work.time) {
            disarm();
            guards[i] = guards[--guard_count];
        }
    }
    if (running || is_armed)
        return;
    for (int protection = PROT_READ; protection >= PROT_NONE; protection--)
        for (unsigned i = 0; i < guard_count; i++)
            if (guards[i].protection == protection)
                protect(guards[i].pages, protection);
    is_armed = true;
}

// Leaves them disarmed.
static void drop_guards_in(range pages) {
    disarm();
    for (unsigned i = guard_count; i-- > 0;)
        if (!compare(&guards[i].pages, &pages))
            guards[i] = guards[--guard_count];
}

void wj_guard_allocation(uint64_t base, uint64_t size) {
    range *added = wj_allocate(1, sizeof *added);
    *added = (range){base, base + size};
    pthread_mutex_lock(&lock);
    if (size && *(range **)wj_require_memory(tsearch(added, &allocations, compare)) == added)
        allocation_count++;
    else
        free(added);
    pthread_mutex_unlock(&lock);
}

void wj_unguard_allocation(uint64_t base) {
    pthread_mutex_lock(&lock);
    range *found = allocation_at(base);
    if (found) {
        drop_guards_in(*found);
        tdelete(found, &allocations, compare);
        allocation_count--;
    }
    pthread_mutex_unlock(&lock);
    free(found);
}

void wj_guards_forget(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    disarm();
    allocations = NULL;
    allocation_count = guard_count = running = 0;
}

bool wj_has_guarded_allocations(void) {
    return allocation_count;
}

void wj_guards_open(void) {
    pthread_mutex_lock(&lock);
    running++;
    disarm();
    pthread_mutex_unlock(&lock);
}

void wj_guards_close(void) {
    pthread_mutex_lock(&lock);
    running--;
    arm();
    pthread_mutex_unlock(&lock);
}

void wj_guards_review(void) {
    if (!guard_count)
        return;
    pthread_mutex_lock(&lock);
    arm();
    pthread_mutex_unlock(&lock);
}

static bool has_stamp_of(const wj_ordered_kernel *work, uint64_t address, wj_role_in_race role) {
    wj_line line = wj_line_in(wj_chunk_of(address), WJ_CHUNK_BYTES / WJ_LINE_BYTES,
                              address % WJ_CHUNK_BYTES / WJ_LINE_BYTES);
    wj_stamp stamp = line.summary->stamps[role];
    if (stamp == WJ_IN_CELLS)
        stamp = line.cells[role]->stamps[address / 4 % WJ_LINE_DWORDS];
    return (uint32_t)(stamp >> WJ_STAMP_GROUP_SHIFT) - work->first < work->count;
}

static int protection_for(const wj_ordered_kernel *work, range bytes) {
    bool has_written = true, has_read = true;
    for (uint64_t at = bytes.base; at < bytes.end && (has_written || has_read); at += 4) {
        has_written &= has_stamp_of(work, at, WJ_WRITER);
        has_read &= has_stamp_of(work, at, WJ_READER);
    }
    return has_written ? PROT_NONE : has_read ? PROT_READ : OPEN;
}

static void add_guard(guard added) {
    guard *last = &guards[guard_count ? guard_count - 1 : 0];
    if (guard_count && last->pages.end == added.pages.base &&
        last->protection == added.protection && last->work.time == added.work.time)
        last->pages.end = added.pages.end;
    else if (guard_count < MOST_GUARDS)
        guards[guard_count++] = added;
}

void wj_guard_after(const wj_ordered_kernel *work, uint64_t address, uint64_t bytes) {
    if (!allocation_count)
        return;
    pthread_mutex_lock(&lock);
    const range *within = allocation_at(address);
    uint64_t end = within ? WJ_MIN(within->end, address + WJ_MIN(bytes, MOST_BYTES)) : 0;
    for (uint64_t page = address / PAGE_BYTES * PAGE_BYTES; page < end; page += PAGE_BYTES) {
        range used = {page, WJ_MIN(page + PAGE_BYTES, within->end)};
        wj_stamp_reads_of(work, page);
        int protection = protection_for(work, used);
        if (protection != OPEN)
            add_guard((guard){
                {page, page + PAGE_BYTES}, protection, work->work.start, work->code.memory});
    }
    pthread_mutex_unlock(&lock);
}

// Cuts one page out of the guards, and gives the memory of one that had it, or NULL.
static wj_address_map *open_page(range page) {
    wj_address_map *memory = NULL;
    for (unsigned i = guard_count; i-- > 0;) {
        guard old = guards[i], after = old;
        if (compare(&old.pages, &page))
            continue;
        memory = old.memory;
        guards[i] = guards[--guard_count];
        old.pages.end = page.base;
        after.pages.base = page.end;
        if (old.pages.base < old.pages.end)
            guards[guard_count++] = old;
        if (after.pages.base < after.pages.end && guard_count < MOST_GUARDS)
            guards[guard_count++] = after;
        else if (after.pages.base < after.pages.end)
            protect(after.pages, OPEN);
    }
    return memory;
}

// Another thread may have opened the page since the fault.
bool wj_guards_admit(uintptr_t address, bool write, void *instruction) {
    if (!allocation_count)
        return false;
    range page = {address / PAGE_BYTES * PAGE_BYTES, (address / PAGE_BYTES + 1) * PAGE_BYTES};
    static _Thread_local uintptr_t last_unguarded;
    pthread_mutex_lock(&lock);
    wj_address_map *memory = open_page(page);
    bool may_retry = allocation_at(page.base) && last_unguarded != address;
    last_unguarded = memory ? 0 : address;
    if (memory)
        protect(page, OPEN);
    pthread_mutex_unlock(&lock);
    if (memory) {
        wj_work host = {.past = wj_thread_past(), .stack = wj_host_stack_at(instruction)};
        wj_ordered_kernel *access = wj_race_start_agent(&host, memory, "the host");
        wj_race_sweep(access, address, 1, write, NULL);
        wj_order_end(access);
    }
    return memory || may_retry;
}
