// free() unmaps a large block by a call inside libc, which the shim never sees, and malloc() may at
// once map another at the same address. To tell the two apart, the last page of registered memory
// is given advice about read-ahead that its neighbours lack. That makes it a VMA of its own: a
// witness. It changes nothing that a program relies on, and whatever is mapped there later comes
// without it.
//
// userfaultfd could report unmapping, but containers refuse it, MPI libraries need it for the same
// pages, and it says nothing of protection. /proc/self/maps takes a millisecond. The probes here
// take one system call each, and need no privilege.
#include "driver/host_pages.h"

#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <linux/futex.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE UINT64_C(4096)
#define ALL_ADDRESSES ((UINT64_C(1) << 47) - PAGE)
// Each takes up to two of the 65,530 VMAs that Linux allows a process by default. Small ranges
// get only half, since the blocks that free() unmaps are large.
enum { MOST_WITNESSES = 16384, LARGE_BYTES = 128 << 10 };

struct wj_witness {
    uint64_t page;
    int advice; // MADV_NORMAL while it is lifted, and so counts as standing.
    uint32_t references;
    bool gone;
};

// The calls are direct, since the shim stands in front of libc's.
bool wj_host_is_mapped(uint64_t address, uint64_t size) {
    return syscall(SYS_msync, address, size, MS_ASYNC) == 0;
}

static void advise(uint64_t page, int advice) {
    syscall(SYS_madvise, page, PAGE, advice);
}

// mremap says EFAULT for a range that is not within one VMA, before it finds that it cannot grow.
static bool in_one_vma(uint64_t address, uint64_t size) {
    return syscall(SYS_mremap, address, size, ALL_ADDRESSES, 0) < 0 && errno != EFAULT;
}

typedef enum { NO_ACCESS, READABLE, WRITABLE } protection;

// A futex call can compare a word, and fails where an instruction would fault.
static bool is_readable(uint64_t page) {
    uint32_t unused = 0;
    return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &unused, 0) >= 0 ||
           errno != EFAULT;
}

// It can also add 0 to one. That counts as a write, and dirties a file's page.
static protection protection_of(uint64_t page) {
    uint32_t unused = 0;
    if (syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff)) >= 0)
        return WRITABLE;
    return is_readable(page) ? READABLE : NO_ACCESS;
}

// How many of `most` pages, from `page` up or down, are in its VMA.
static uint64_t pages_in_vma(uint64_t page, uint64_t most, bool upwards) {
    if (most == 1 || !in_one_vma(page, PAGE)) // mremap refuses some kinds, such as hugetlbfs.
        return most;
    uint64_t inside = 1, outside = most + 1;
    for (uint64_t count = most; inside + 1 < outside;) {
        bool fits = in_one_vma(upwards ? page : page - (count - 1) * PAGE, count * PAGE);
        *(fits ? &inside : &outside) = count;
        // Usually only a witness is left over.
        count = count == most ? most - 1 : inside + (outside - inside) / 2;
    }
    return inside;
}

// Likewise through further VMAs, while they have the same protection.
static uint64_t pages_alike(uint64_t page, uint64_t most, bool upwards, protection same) {
    uint64_t count = pages_in_vma(page, most, upwards);
    while (count < most) {
        uint64_t next = upwards ? page + count * PAGE : page - count * PAGE;
        if (protection_of(next) != same)
            break;
        count += pages_in_vma(next, most - count, upwards);
    }
    return count;
}

bool wj_host_narrow(wj_region *region, uint64_t address) {
    uint64_t below = (address - region->base) / PAGE, above = region->size / PAGE - below;
    uint64_t page = (uintptr_t)region->host + below * PAGE, place = region->base + below * PAGE;
    protection found = protection_of(page);
    if (found == NO_ACCESS)
        return false;
    wj_clip_region(region, place - (pages_alike(page, below + 1, false, found) - 1) * PAGE,
                   place + pages_alike(page, above, true, found) * PAGE);
    region->writable &= found == WRITABLE;
    return true;
}

bool wj_host_narrow_gently(wj_region *region, uint64_t address) {
    uint64_t page = address & -PAGE, below = (page - region->base) / PAGE;
    if (!is_readable(page))
        return false;
    wj_clip_region(region, page - (pages_in_vma(page, below + 1, false) - 1) * PAGE,
                   page + pages_in_vma(page, region->size / PAGE - below, true) * PAGE);
    return true;
}

static bool is_alone(uint64_t page) {
    return !in_one_vma(page - PAGE, 2 * PAGE) && !in_one_vma(page, 2 * PAGE) &&
           in_one_vma(page, PAGE);
}

// A key stands for the pages from one address up to another, and a witness for its own.
typedef struct {
    uint64_t start, end;
} span;

static int compare_span(const void *key, const void *node) {
    uint64_t page = ((const wj_witness *)node)->page;
    return (((const span *)key)->start > page) - (((const span *)key)->end <= page);
}

static int compare_witnesses(const void *left, const void *right) {
    uint64_t page = ((const wj_witness *)left)->page;
    return compare_span(&(span){page, page + PAGE}, right);
}

static wj_witness *find_lowest(wj_witnesses *all, uint64_t start, uint64_t end) {
    wj_witness *lowest = NULL;
    for (wj_witness **node;
         start < end &&
         (node = (wj_witness **)tfind(&(span){start, end}, &all->by_page, compare_span));
         end = lowest->page)
        lowest = *node;
    return lowest;
}

// Tries each kind of advice until the page is a VMA of its own, or is no longer one. The program
// may have given either to the pages around it. That of a witness beside it would merge the two.
static bool set_apart(wj_witnesses *all, wj_witness *witness, bool apart) {
    static const int kinds[] = {MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL};
    uint64_t page = witness->page;
    const wj_witness *below = find_lowest(all, page - PAGE, page);
    const wj_witness *above = find_lowest(all, page + PAGE, page + 2 * PAGE);
    for (size_t i = apart; i < WJ_COUNT(kinds); i++) {
        if ((below && below->advice == kinds[i]) || (above && above->advice == kinds[i]))
            continue;
        advise(page, witness->advice = kinds[i]);
        if (is_alone(page) == apart)
            return true;
    }
    advise(page, witness->advice = MADV_NORMAL);
    return false;
}

static void remove_from(wj_witnesses *all, wj_witness *witness) {
    tdelete(witness, &all->by_page, compare_witnesses);
    all->count--;
}

bool wj_witness_stands(wj_witnesses *all, wj_witness *witness) {
    if (witness && !witness->gone && witness->advice != MADV_NORMAL && !is_alone(witness->page)) {
        remove_from(all, witness);
        witness->gone = true;
    }
    return !witness || !witness->gone;
}

static bool has_room(wj_witnesses *all, uint64_t size) {
    if (all->count < (size < LARGE_BYTES ? MOST_WITNESSES / 2 : MOST_WITNESSES))
        return true;
    if (!all->has_overflowed)
        wj_log("more than %u ranges of host memory are registered; if a further one is freed, a "
               "kernel that still uses it may not fault",
               all->count);
    all->has_overflowed = true;
    return false;
}

wj_witness *wj_witness_plant(wj_witnesses *all, uint64_t start, uint64_t size) {
    uint64_t page = start + size - PAGE;
    wj_witness *witness = find_lowest(all, page, page + PAGE);
    if (!witness || !wj_witness_stands(all, witness)) {
        wj_witness planted = {.page = page};
        // Parts of a VMA that was split before its first write can never be merged again.
        protection_of(page);
        if (!has_room(all, size) || !set_apart(all, &planted, true))
            return NULL;
        witness = wj_allocate(1, sizeof *witness);
        *witness = planted;
        wj_require_memory(tsearch(witness, &all->by_page, compare_witnesses));
        all->count++;
    }
    witness->references++;
    return witness;
}

void wj_witness_release(wj_witnesses *all, wj_witness *witness) {
    if (!witness || --witness->references)
        return;
    if (wj_witness_stands(all, witness)) {
        set_apart(all, witness, false);
        remove_from(all, witness);
    }
    free(witness);
}

void wj_witnesses_lift(wj_witnesses *all, uint64_t start, uint64_t end) {
    for (wj_witness *each; (each = find_lowest(all, start, end)); start = each->page + PAGE) {
        if (wj_witness_stands(all, each)) {
            set_apart(all, each, false);
            each->advice = MADV_NORMAL;
        }
    }
}

void wj_witnesses_restore(wj_witnesses *all, uint64_t start, uint64_t end) {
    for (wj_witness *each; (each = find_lowest(all, start, end)); start = each->page + PAGE)
        set_apart(all, each, true);
}
