#include "check/init/host_writes.h"

#include "check/allocations.h"
#include "check/poison.h"
#include "util/guard.h"
#include "util/util.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };
#define EACH_BYTE 0x01010101U

static int page_table = -1;

static void open_page_table(void) {
    page_table = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    wj_guard(&page_table);
}

// The emulator has a mapping of its own, so a page is in the program's only if the host used it.
static bool host_has_touched(uint64_t address) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_page_table);
    uint64_t entry = 0;
    wj_guard_pin();
    bool known = pread(page_table, &entry, sizeof entry,
                       (off_t)(address / PAGE_BYTES * sizeof entry)) == sizeof entry;
    wj_guard_unpin();
    return !known || entry >> 62;
}

static uint32_t never_written(uint32_t shadow) {
    for (unsigned shift = 1; shift < 8; shift *= 2)
        shadow &= shadow >> shift;
    return (shadow & EACH_BYTE) * UINT8_MAX;
}

// Within one page. A dword of which the host has changed any byte counts as written.
static void notice_in_page(const wj_stretch *stretch, uint64_t address, const uint8_t *host,
                           uint64_t size) {
    enum { UNASKED, UNTOUCHED, TOUCHED } page = stretch->is_poisoned ? TOUCHED : UNASKED;
    host -= address % 4;
    for (uint64_t at = address / 4 * 4; at < address + size; at += 4, host += 4) {
        uint32_t *shadow = (uint32_t *)(stretch->shadow + (at - stretch->base));
        uint32_t doubted = never_written(*shadow), value = *(const uint32_t *)host;
        // The few bytes at an allocation's end may look like the pattern by chance.
        bool is_tail = stretch->end - at < 4;
        bool is_unsure =
            is_tail && (at == stretch->base || ((const uint32_t *)host)[-1] != WJ_POISON);
        if (is_tail)
            doubted &= (uint32_t)wj_low_bits(8 * (unsigned)(stretch->end - at));
        if (!((value ^ WJ_POISON) & doubted) && !is_unsure)
            continue;
        if (page == UNASKED && !(value & doubted))
            page = host_has_touched(at) ? TOUCHED : UNTOUCHED;
        if (page == TOUCHED || value & doubted)
            __atomic_fetch_and(shadow, ~doubted, __ATOMIC_RELAXED);
    }
}

// It has no size if no GPU address leads there.
static const wj_region *region_of(wj_address_map *memory, uintptr_t host) {
    static _Thread_local wj_region recent[4];
    static _Thread_local uint64_t generation;
    static _Thread_local unsigned next;
    if (generation != wj_address_map_generation(memory))
        memset(recent, 0, sizeof recent);
    generation = wj_address_map_generation(memory);
    for (size_t i = 0; i < WJ_COUNT(recent); i++)
        if (host - (uintptr_t)recent[i].host < recent[i].size)
            return &recent[i];
    wj_region *found = &recent[next++ % WJ_COUNT(recent)];
    if (!wj_address_map_find(memory, wj_address_map_address_of(memory, host), found))
        *found = (wj_region){0};
    return found;
}

bool wj_is_fine_grained(wj_address_map *memory, uintptr_t host) {
    return region_of(memory, host)->is_fine_grained;
}

uint64_t wj_gpu_address_of(wj_address_map *memory, uintptr_t host) {
    const wj_region *region = region_of(memory, host);
    return region->size ? region->base + (host - (uintptr_t)region->host) : 0;
}

void wj_notice_host_writes(wj_address_map *memory, uintptr_t host, uint64_t size) {
    uint64_t address = wj_gpu_address_of(memory, host);
    for (uint64_t done = 0, piece; address && done < size; done += piece) {
        uint64_t at = address + done;
        wj_stretch stretch = wj_stretch_at(at);
        piece = WJ_MIN(size - done, stretch.end - at);
        if (!stretch.shadow)
            continue;
        piece = WJ_MIN(piece, PAGE_BYTES - at % PAGE_BYTES);
        notice_in_page(&stretch, at, (const uint8_t *)host + done, piece);
    }
}
