#include "backend/cuda/pins.h"

#include "util/util.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

// A launch has a grant for each chunk that it touches, and room for only so many.
enum { PAGE_BYTES = 4096, SMALLEST_CHUNK = 2 << 20, MOST_CHUNKS = 256 };

struct wj_pin {
    uintptr_t start, end;
    wj_card_address on_card;
    unsigned holders;
    bool is_leased, is_stale;
    wj_pin *next_stale;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *pins; // A tsearch tree.
static wj_pin *first_stale;

// Those that overlap compare equal.
static int compare(const void *left, const void *right) {
    const wj_pin *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static wj_pin *find(uintptr_t start, uintptr_t end) {
    wj_pin **found = (wj_pin **)tfind(&(wj_pin){.start = start, .end = end}, &pins, compare);
    return found && start < end ? *found : NULL;
}

static void *pointer_to(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

// The pages of the region around a byte that are in its chunk, and in no pin.
static wj_pin choose_pages(const wj_region *region, uintptr_t host) {
    uint64_t bytes = wj_round_up(region->size / MOST_CHUNKS + 1, SMALLEST_CHUNK);
    uintptr_t first = (uintptr_t)region->host, chunk = host / bytes * bytes;
    wj_pin pages = {.start = WJ_MAX(chunk, first / PAGE_BYTES * PAGE_BYTES),
                    .end = WJ_MIN(chunk + bytes, wj_round_up(first + region->size, PAGE_BYTES))};
    for (const wj_pin *other; (other = find(pages.start, pages.end));) {
        if (other->start < host)
            pages.start = other->end;
        else
            pages.end = other->start;
    }
    return pages;
}

static wj_pin *add(wj_pin pages) {
    if (wj_cuda.cuMemHostRegister(pointer_to(pages.start), pages.end - pages.start,
                                  WJ_CUDA_PORTABLE_AND_MAPPED))
        return NULL;
    wj_pin *pin = wj_allocate(1, sizeof *pin);
    *pin = pages;
    WJ_CUDA(cuMemHostGetDevicePointer, &pin->on_card, pointer_to(pin->start), 0);
    wj_require_memory(tsearch(pin, &pins, compare));
    return pin;
}

wj_pin *wj_pin_hold(wj_region *region, uint64_t address, bool is_leased, wj_card_address *on_card) {
    uint64_t shift = region->base - (uintptr_t)region->host;
    pthread_mutex_lock(&lock);
    wj_pin *pin = find(address - shift, address - shift + 1);
    wj_pin pages = pin ? *pin : choose_pages(region, address - shift);
    pages.is_leased = is_leased;
    pin = !pin ? add(pages) : pin->is_stale ? NULL : pin;
    wj_clip_region(region, pages.start + shift, pages.end + shift);
    if (pin) {
        pin->holders++;
        *on_card = pin->on_card + ((uintptr_t)region->host - pin->start);
    }
    pthread_mutex_unlock(&lock);
    return pin;
}

static void make_stale(wj_pin *pin) {
    if (pin->is_stale)
        return;
    pin->is_stale = true;
    pin->next_stale = first_stale;
    first_stale = pin;
}

void wj_pin_let_go(wj_pin *pin) {
    pthread_mutex_lock(&lock);
    if (!--pin->holders && pin->is_leased)
        make_stale(pin);
    pthread_mutex_unlock(&lock);
}

void wj_pins_forget(const wj_region *region) {
    uintptr_t start = (uintptr_t)region->host, end = start + region->size;
    pthread_mutex_lock(&lock);
    for (wj_pin *pin; (pin = find(start, end)); start = pin->end) {
        for (wj_pin *lower; (lower = find(start, pin->start));)
            pin = lower;
        make_stale(pin);
    }
    pthread_mutex_unlock(&lock);
}

void wj_pins_tidy(void) {
    pthread_mutex_lock(&lock);
    for (wj_pin *pin; (pin = first_stale); free(pin)) {
        first_stale = pin->next_stale;
        WJ_CUDA(cuMemHostUnregister, pointer_to(pin->start));
        tdelete(pin, &pins, compare);
    }
    pthread_mutex_unlock(&lock);
}
