#include "backend/cuda/vram.h"

#include "backend/cuda/card.h"
#include "backend/cuda/pins.h"
#include "backend/cuda/transfers.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct wj_vram_block {
    uint8_t *host;
    uint64_t size;
    wj_card_address on_card; // Or 0, once it is home for good.
    bool is_current_on_card, is_current_at_home;
    bool is_released;
    bool is_lost; // It stayed on the card as the program began to exit.
    unsigned holders_on_card, holders_at_home;
    uint64_t cpu_period;   // The last in which a kernel on the CPU used it.
    uint64_t code_version; // When its home last got what the card has, or 0.
} block;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t let_go;
    void *blocks; // A tsearch tree.
    unsigned cpu_kernels, card_kernels;
    uint64_t cpu_period; // It ends when none is left.
    _Atomic uint64_t code_version;
} vram = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0, 0, 1, 1};

// Those that overlap compare equal.
static int compare(const void *left, const void *right) {
    const block *a = left, *b = right;
    uintptr_t first = (uintptr_t)a->host, second = (uintptr_t)b->host;
    return (first >= second + b->size) - (second >= first + a->size);
}

// If it finds a block, it keeps the lock and enters a context, until `unlock`.
static block *lock_block(const uint8_t *host) {
    if (!wj_card())
        return NULL;
    pthread_mutex_lock(&vram.lock);
    block **found =
        (block **)tfind(&(block){.host = (uint8_t *)host, .size = 1}, &vram.blocks, compare);
    if (!found) {
        pthread_mutex_unlock(&vram.lock);
        return NULL;
    }
    wj_card_enter(0);
    return *found;
}

static void unlock(void) {
    wj_card_leave();
    pthread_mutex_unlock(&vram.lock);
}

static bool add_block(uint8_t *host, uint64_t size) {
    block made = {.host = host,
                  .size = size,
                  .on_card = wj_card_allocate(size),
                  .is_current_on_card = !vram.card_kernels,
                  .is_current_at_home = true};
    if (!made.on_card)
        return false;
    if (made.is_current_on_card)
        wj_card_fill(made.on_card, 0, size);
    block *added = memcpy(wj_allocate(1, sizeof made), &made, sizeof made);
    return wj_require_memory(tsearch(added, &vram.blocks, compare));
}

bool wj_vram_adopt(uint8_t *host, uint64_t size) {
    if (!wj_card())
        return true;
    pthread_mutex_lock(&vram.lock);
    wj_card_enter(0);
    bool fits = wj_card_excuse() || add_block(host, size);
    unlock();
    return fits;
}

static void free_if_unused(block *b) {
    if (!b->is_released || b->holders_on_card || b->holders_at_home)
        return;
    if (b->on_card)
        wj_card_free(b->on_card);
    free(b);
}

void wj_vram_release(const uint8_t *host) {
    block *b = lock_block(host);
    if (!b)
        return;
    tdelete(b, &vram.blocks, compare);
    b->is_released = true;
    free_if_unused(b);
    unlock();
}

// The caller counts as a holder meanwhile, so that the block outlasts the wait.
static void await_card(block *b) {
    enum { PATIENCE_SECONDS = 10 };
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    while (b->holders_on_card)
        if (pthread_cond_timedwait(&vram.let_go, &vram.lock, &deadline) == ETIMEDOUT) {
            wj_log(
                "the CPU is waiting for VRAM that a kernel on the card holds; if that kernel waits "
                "for the CPU's work in turn, the program needs --backend cpu");
            deadline.tv_sec = INT32_MAX;
        }
}

static void require_contents(const block *b) {
    if (b->is_lost)
        wj_give_up("an exit handler uses %" PRIu64
                   " MiB of VRAM after NVIDIA's driver has shut down; "
                   "use it before main returns, or run with --backend cpu",
                   b->size >> 20);
}

static void bring_home(block *b, bool for_good) {
    b->holders_at_home++;
    await_card(b);
    b->holders_at_home--;
    if (!b->is_current_at_home && !b->is_released)
        wj_card_download(b->host, b->on_card, b->size);
    b->is_current_at_home = true;
    b->is_current_on_card = false;
    b->cpu_period = vram.cpu_period;
    if (for_good && b->on_card) {
        wj_card_free(b->on_card);
        b->on_card = 0;
    }
    free_if_unused(b);
}

static void fetch(const wj_region *region, wj_memory_use use) {
    block *b = use == WJ_FOR_TRANSFER ? NULL : lock_block(region->host);
    if (!b)
        return;
    require_contents(b);
    if (use != WJ_FOR_CODE) {
        bring_home(b, use == WJ_FOR_GOOD);
    } else if (b->code_version != vram.code_version) {
        b->code_version = vram.code_version;
        if (!b->is_current_at_home)
            wj_card_download(b->host, b->on_card, b->size);
    }
    unlock();
}

const wj_keeper wj_vram_keeper = {fetch, wj_pins_forget};

bool wj_vram_is_adopted(const uint8_t *host) {
    bool is_found = lock_block(host);
    if (is_found)
        unlock();
    return is_found;
}

void wj_vram_keep_at_home(const uint8_t *host) {
    fetch(&(wj_region){.host = (uint8_t *)host}, WJ_FOR_GOOD);
}

void wj_vram_count_cpu_kernel(bool starts) {
    pthread_mutex_lock(&vram.lock);
    vram.cpu_kernels += starts ? 1 : -1U;
    vram.cpu_period += !vram.cpu_kernels;
    pthread_mutex_unlock(&vram.lock);
}

void wj_vram_count_card_kernel(bool starts) {
    pthread_mutex_lock(&vram.lock);
    vram.card_kernels += starts ? 1 : -1U;
    pthread_mutex_unlock(&vram.lock);
}

void wj_vram_invalidate_code(void) {
    vram.code_version++;
}

static wj_vram_hold hold(const uint8_t *host, bool writes, bool for_kernel) {
    block *b = lock_block(host);
    if (!b)
        return (wj_vram_hold){0};
    if (!writes)
        require_contents(b);
    bool is_busy = b->holders_at_home || (vram.cpu_kernels && b->cpu_period == vram.cpu_period);
    if (!b->is_current_on_card && for_kernel && b->on_card && !is_busy) {
        wj_card_upload(b->on_card, b->host, b->size);
        b->is_current_on_card = true;
    }
    wj_vram_hold made = {b, b->is_current_on_card ? b->on_card + (uint64_t)(host - b->host) : 0};
    ++*(made.on_card ? &b->holders_on_card : &b->holders_at_home);
    b->is_current_at_home &= !(made.on_card && writes);
    unlock();
    return made;
}

wj_vram_hold wj_vram_bring(const uint8_t *host, bool writes) {
    return hold(host, writes, true);
}

static void let_go(wj_vram_hold held, bool has_transferred) {
    if (!held.block)
        return;
    pthread_mutex_lock(&vram.lock);
    --*(held.on_card ? &held.block->holders_on_card : &held.block->holders_at_home);
    if (has_transferred) // Loaders do not always say that code which they copy in has changed.
        held.block->code_version = 0;
    free_if_unused(held.block);
    pthread_cond_broadcast(&vram.let_go);
    pthread_mutex_unlock(&vram.lock);
}

void wj_vram_let_go(wj_vram_hold held) {
    let_go(held, false);
}

bool wj_vram_copy(uint8_t *to, const uint8_t *from, uint64_t size) {
    wj_vram_hold source = hold(from, false, false), destination = hold(to, true, false);
    if (!source.block && !destination.block)
        return false;
    wj_card_enter(0);
    if (source.on_card && destination.on_card)
        wj_card_copy(destination.on_card, source.on_card, size);
    else if (source.on_card)
        wj_card_download(to, source.on_card, size);
    else if (destination.on_card)
        wj_card_upload(destination.on_card, from, size);
    else
        memmove(to, from, size);
    let_go(source, false);
    let_go(destination, true);
    wj_card_leave();
    return true;
}

bool wj_vram_fill(uint8_t *to, uint32_t pattern, uint64_t size) {
    wj_vram_hold destination = hold(to, true, false);
    if (!destination.block)
        return false;
    wj_card_enter(0);
    if (destination.on_card)
        wj_card_fill(destination.on_card, pattern, size);
    else
        wj_fill(to, pattern, size);
    let_go(destination, true);
    wj_card_leave();
    return true;
}

typedef struct {
    block **blocks;
    size_t count;
} block_list;

static void hold_in_list(const void *node, VISIT visit, void *context) {
    block_list *list = context;
    if (visit != leaf && visit != postorder)
        return;
    list->blocks = (block **)wj_reallocate((void *)list->blocks, list->count + 1, sizeof(block *));
    list->blocks[list->count] = *(block *const *)node;
    list->blocks[list->count++]->holders_at_home++;
}

// Few programs look at their memory from here on, so none should wait long for it to come home.
void wj_vram_retire(void) {
    enum { LARGEST_KEPT = 16 << 20 };
    uint64_t left = 256 << 20;
    pthread_mutex_lock(&vram.lock);
    wj_card_enter(0);
    block_list all = {0};
    twalk_r(vram.blocks, hold_in_list, &all);
    for (size_t i = 0; i < all.count; i++) {
        block *b = all.blocks[i];
        await_card(b);
        b->holders_at_home--;
        b->is_lost = !b->is_current_at_home && b->size > WJ_MIN(left, LARGEST_KEPT);
        b->is_current_at_home |= b->is_lost;
        left -= b->is_current_at_home ? 0 : b->size;
        bring_home(b, true);
    }
    free((void *)all.blocks);
    unlock();
}
