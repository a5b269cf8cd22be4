#include "check/init/definedness.h"

#include "check/allocations.h"
#include "check/init/host_writes.h"
#include "check/journal.h"
#include "util/util.h"

#include <pthread.h>
#include <string.h>

#define PAGE_BYTES UINT64_C(4096)
#define WINDOW_BYTES (UINT64_C(1) << 32)

static uint8_t *zeros, *sink;

static void make_windows(void) {
    zeros = wj_reserve(WINDOW_BYTES, "shadow memory");
    sink = wj_reserve(WINDOW_BYTES, "shadow memory");
}

wj_region wj_shadow_at(uint64_t address, bool write) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    wj_stretch stretch = wj_stretch_at(address);
    if (stretch.shadow)
        return (wj_region){stretch.base, stretch.end - stretch.base, stretch.shadow, true, false};
    pthread_once(&once, make_windows);
    uint64_t window = address / WINDOW_BYTES * WINDOW_BYTES, base = WJ_MAX(stretch.base, window);
    return (wj_region){base, WJ_MIN(stretch.end - window, WINDOW_BYTES) - (base - window),
                       (write ? sink : zeros) + (base - window), true, false};
}

static uint64_t count_defined(const uint8_t *shadow, uint64_t size) {
    static const uint8_t defined[PAGE_BYTES];
    uint64_t count = 0;
    while (size - count >= PAGE_BYTES && memcmp(shadow + count, defined, PAGE_BYTES) == 0)
        count += PAGE_BYTES;
    while (count < size && !shadow[count])
        count++;
    return count;
}

wj_region wj_defined_around(wj_address_map *memory, uint64_t address) {
    wj_stretch stretch = wj_stretch_at(address);
    if (!stretch.shadow)
        return wj_shadow_at(address, false);
    uint64_t known = *stretch.defined, end = known, size = stretch.end - stretch.base;
    for (uint64_t step = 1; step && end < size && address - stretch.base + PAGE_BYTES >= known;
         end += step) {
        uint64_t piece = WJ_MIN(size - end, PAGE_BYTES - end % PAGE_BYTES);
        void *host = stretch.shadow[end]
                         ? wj_address_map_translate(memory, stretch.base + end, piece, false)
                         : NULL;
        if (host)
            wj_notice_host_writes(memory, (uintptr_t)host, piece);
        step = count_defined(stretch.shadow + end, size - end);
    }
    atomic_compare_exchange_strong(stretch.defined, &known, end);
    return (wj_region){stretch.base, end, stretch.shadow, false, false};
}

void wj_note_undefined(uint64_t address) {
    wj_stretch stretch = wj_stretch_at(address);
    if (stretch.shadow && address - stretch.base < *stretch.defined) {
        *stretch.defined = address - stretch.base;
        wj_allocations_touch();
    }
}

// The shadow of `address`, or NULL, with `size` cut down to what shares that answer.
static uint8_t *find_piece(uint64_t address, uint64_t *size) {
    wj_stretch stretch = wj_stretch_at(address);
    *size = WJ_MIN(*size, stretch.end - address);
    return stretch.shadow ? stretch.shadow + (address - stretch.base) : NULL;
}

void wj_copy_definedness(uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0, piece; done < size && wj_run_watches(WJ_CHECK_INIT); done += piece) {
        piece = size - done;
        const uint8_t *source = from ? find_piece(from + done, &piece) : NULL;
        uint8_t *shadow = find_piece(to + done, &piece);
        if (shadow && source)
            memmove(shadow, source, piece);
        else if (shadow)
            memset(shadow, 0, piece);
        if (shadow && source && count_defined(shadow, piece) < piece)
            wj_note_undefined(to + done);
    }
}

void wj_mark_defined(uint64_t address, uint64_t size) {
    wj_copy_definedness(address, 0, size);
}
