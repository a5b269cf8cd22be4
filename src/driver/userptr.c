// A runtime pins its own memory in place, and gives it up through munmap, which the shim sees. That
// memory holds signals and arguments, so it stays mapped. A program's memory gets a second address,
// an alias, and may go by free() while it is pinned, so it is only leased.
#include "driver/userptr.h"

#include "util/util.h"

#include <search.h>
#include <stdlib.h>

struct wj_userptr {
    wj_region region;
    uint32_t mapped; // A bit for each GPU.
    bool gone;
    wj_witness *witness;
    LIST_ENTRY(wj_userptr) link;
};

static bool is_in_place(const wj_userptr *pin) {
    return pin->region.base == (uintptr_t)pin->region.host;
}

// Pins whose pages overlap compare equal.
static int compare_pins(const void *left, const void *right) {
    const wj_region *a = left, *b = right;
    uintptr_t first = (uintptr_t)a->host, second = (uintptr_t)b->host;
    return (first >= second + b->size) - (second >= first + a->size);
}

static void update_gpu(wj_process *process, const wj_userptr *pin, uint32_t gpu, bool mapped) {
    wj_address_map *map = process->gpus[gpu].memory;
    if (!is_in_place(pin))
        wj_address_map_revoke(map, pin->region.base, pin->region.size);
    else if (mapped)
        wj_address_map_insert(map, pin->region);
    else
        wj_address_map_remove(map, pin->region.base, pin->region.size);
}

void wj_userptr_set_mapped(wj_process *process, wj_userptr *pin, uint32_t gpu, bool mapped) {
    if (pin->gone || (pin->mapped >> gpu & 1) == mapped)
        return;
    pin->mapped ^= 1U << gpu;
    update_gpu(process, pin, gpu, mapped);
}

static void withdraw(wj_process *process, wj_userptr *pin) {
    if (pin->gone)
        return;
    for (uint32_t gpu = 0; gpu < WJ_MAX_GPUS; gpu++)
        wj_userptr_set_mapped(process, pin, gpu, false);
    if (is_in_place(pin))
        tdelete(pin, &process->pins_in_place, compare_pins);
    else
        LIST_REMOVE(pin, link);
    wj_witness_release(&process->witnesses, pin->witness);
    pin->gone = true;
}

static void withdraw_in_place(wj_process *process, const wj_region *pages) {
    for (wj_userptr **node;
         (node = (wj_userptr **)tfind(pages, &process->pins_in_place, compare_pins));)
        withdraw(process, *node);
}

wj_userptr *wj_userptr_create(wj_process *process, wj_region region) {
    wj_region allowed = region;
    allowed.writable = true;
    if (!wj_host_is_mapped((uintptr_t)region.host, region.size) ||
        !wj_host_narrow(&allowed, region.base) || allowed.size < region.size || !allowed.writable)
        return NULL;
    wj_userptr *pin = wj_allocate(1, sizeof *pin);
    pin->region = region;
    if (is_in_place(pin)) {
        withdraw_in_place(process, &region); // A GPU address has one buffer.
        wj_require_memory(tsearch(pin, &process->pins_in_place, compare_pins));
    } else {
        pin->witness = wj_witness_plant(&process->witnesses, (uintptr_t)region.host, region.size);
        LIST_INSERT_HEAD(&process->aliased_pins, pin, link);
    }
    return pin;
}

void wj_userptr_destroy(wj_process *process, wj_userptr *pin) {
    withdraw(process, pin);
    free(pin);
}

bool wj_userptr_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region) {
    wj_userptr *pin;
    LIST_FOREACH(pin, &process->aliased_pins, link) {
        if (address - pin->region.base < pin->region.size && pin->mapped >> gpu & 1)
            break;
    }
    if (!pin || !wj_witness_stands(&process->witnesses, pin->witness))
        return false;
    *region = pin->region;
    region->writable = true;
    if (!wj_host_narrow(region, address) || !region->writable) // Linux needs that even to read.
        return false;
    region->writable = pin->region.writable;
    return true;
}

void wj_userptr_forget(wj_process *process, uint64_t address, uint64_t size) {
    wj_region pages = {.size = size, .host = wj_user_pointer(address)};
    withdraw_in_place(process, &pages);
    for (wj_userptr *pin = LIST_FIRST(&process->aliased_pins), *next; pin; pin = next) {
        next = LIST_NEXT(pin, link);
        if (compare_pins(&pages, pin) == 0)
            withdraw(process, pin);
    }
}
