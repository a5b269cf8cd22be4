#include "driver/svm.h"

#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t preferred_location;
    uint32_t prefetch_location;
    uint32_t flags;
    uint32_t granularity;
    uint32_t access;   // A bit for each GPU, in either manner.
    uint32_t in_place; // Those of `access` that were asked not to migrate.
} attributes;

typedef struct {
    uint64_t start;
    uint64_t end;
    attributes attributes;
    wj_witness *witness; // Of its last page.
    bool is_pinned;
} range;

static attributes defaults_of(const wj_process *process) {
    return (attributes){.preferred_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
                        .prefetch_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
                        .flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT,
                        .granularity = 9,
                        .access = process->has_xnack ? UINT32_MAX : 0};
}

static bool is_writable(const range *subject) {
    return !(subject->attributes.flags & KFD_IOCTL_SVM_FLAG_GPU_RO);
}

static bool is_fine_grained(const range *subject) {
    return subject->attributes.flags & KFD_IOCTL_SVM_FLAG_COHERENT;
}

static bool is_like(const range *other, const range *subject) {
    return other && is_writable(other) == is_writable(subject) &&
           is_fine_grained(other) == is_fine_grained(subject);
}

// Ranges that overlap compare equal.
static int compare_ranges(const void *left, const void *right) {
    const range *a = left;
    const range *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

// The lowest range that overlaps [start, end).
static range *find_first(wj_process *process, uint64_t start, uint64_t end) {
    range *first = NULL;
    while (start < end) {
        range key = {.start = start, .end = end};
        range **node = (range **)tfind(&key, &process->shared_ranges, compare_ranges);
        if (!node)
            break;
        first = *node;
        end = first->start;
    }
    return first;
}

// One that says no more than XNACK does can do no harm by outlasting its pages.
static wj_witness *plant_witness(wj_process *process, const range *subject) {
    attributes defaults = defaults_of(process);
    if (!subject->is_pinned && memcmp(&subject->attributes, &defaults, sizeof defaults) == 0)
        return NULL;
    return wj_witness_plant(&process->witnesses, subject->start, subject->end - subject->start);
}

static range *add(wj_process *process, range value) {
    range *added = wj_allocate(1, sizeof *added);
    *added = value;
    wj_require_memory(tsearch(added, &process->shared_ranges, compare_ranges));
    return added;
}

static void discard(wj_process *process, range *subject) {
    wj_witness_release(&process->witnesses, subject->witness);
    tdelete(subject, &process->shared_ranges, compare_ranges);
    free(subject);
}

static void revoke_leases(wj_process *process, const range *subject) {
    for (uint32_t gpu = 0; gpu < process->session.machine.count; gpu++)
        if (subject->attributes.access >> gpu & 1)
            wj_address_map_revoke(process->gpus[gpu].memory, subject->start,
                                  subject->end - subject->start);
}

static void drop(wj_process *process, range *subject) {
    revoke_leases(process, subject);
    if (subject->is_pinned)
        wj_session_refund(&process->session, WJ_HOST_MEMORY, subject->end - subject->start);
    discard(process, subject);
}

// Like find_first, but drops those whose pages have gone.
static range *find_standing(wj_process *process, uint64_t start, uint64_t end) {
    range *first;
    while ((first = find_first(process, start, end)) &&
           !wj_witness_stands(&process->witnesses, first->witness))
        drop(process, first);
    return first;
}

// Drops all such in a span, and returns how many of its bytes the others cover.
static uint64_t sweep(wj_process *process, uint64_t start, uint64_t end) {
    uint64_t covered = 0;
    for (const range *each; (each = find_standing(process, start, end)); start = each->end)
        covered += WJ_MIN(each->end, end) - WJ_MAX(each->start, start);
    return covered;
}

int wj_charge_host_memory(wj_process *process, uint64_t bytes) {
    int error = wj_session_charge(&process->session, WJ_HOST_MEMORY, bytes);
    if (error != ENOMEM)
        return error;
    sweep(process, 0, WJ_ADDRESS_LIMIT);
    error = wj_session_charge(&process->session, WJ_HOST_MEMORY, bytes);
    static atomic_bool warned;
    if (error == ENOMEM && !atomic_exchange(&warned, true))
        wj_log("the GPUs cannot have more pinned or managed memory than the host has");
    return error;
}

static void split_at(wj_process *process, uint64_t address) {
    range *lower = find_standing(process, address, address + 1);
    if (!lower || lower->start == address)
        return;
    range upper = *lower;
    upper.start = lower->end = address;
    lower->witness = plant_witness(process, lower);
    add(process, upper);
}

// Copies from a heap overlap in every way, and would leave ever more ranges.
static range *merge_into(wj_process *process, range *lower, range *upper) {
    if (memcmp(&lower->attributes, &upper->attributes, sizeof lower->attributes) == 0 &&
        lower->is_pinned == upper->is_pinned) {
        uint64_t start = lower->start;
        discard(process, lower);
        upper->start = start;
    }
    return upper;
}

static const range *find_for_gpu(wj_process *process, uint32_t gpu, uint64_t address) {
    const range *found = find_standing(process, address, address + 1);
    return found && found->attributes.access >> gpu & 1 ? found : NULL;
}

// Advice cuts an allocation into ranges, but kernels run fastest when it stays one region.
bool wj_svm_find(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region) {
    enum { MOST_JOINED = 16 }; // On each side. Every one costs system calls.
    const range *found = address < WJ_ADDRESS_LIMIT ? find_for_gpu(process, gpu, address) : NULL;
    if (!found)
        return false;
    uint64_t start = found->start, end = found->end;
    const range own = *found;
    for (unsigned i = 0;
         i < MOST_JOINED && is_like(found = find_for_gpu(process, gpu, start - 1), &own); i++)
        start = found->start;
    for (unsigned i = 0; i < MOST_JOINED && is_like(found = find_for_gpu(process, gpu, end), &own);
         i++)
        end = found->end;
    *region = (wj_region){start, end - start, wj_user_pointer(start), is_writable(&own),
                          is_fine_grained(&own)};
    return wj_host_narrow(region, address);
}

bool wj_svm_restrict(wj_process *process, uint32_t gpu, uint64_t address, wj_region *region) {
    const range *each;
    for (uint64_t at = region->base;
         (each = find_standing(process, at, region->base + region->size)); at = each->end) {
        bool has_access = each->attributes.access >> gpu & 1;
        if ((has_access && is_writable(each) && is_fine_grained(each)) ||
            wj_keep_out(region, address, each->start, each->end))
            continue;
        wj_clip_region(region, each->start, each->end);
        region->writable &= is_writable(each);
        region->is_fine_grained = is_fine_grained(each);
        return has_access;
    }
    return true;
}

static uint32_t gpu_bit(const wj_process *process, uint32_t gpu_id) {
    int gpu = wj_process_find_gpu(process, gpu_id);
    return gpu < 0 ? 0 : 1U << gpu;
}

// Returns false for an attribute that is not valid.
static bool apply(const wj_process *process, attributes *to, struct kfd_ioctl_svm_attribute set) {
    uint32_t gpu = gpu_bit(process, set.value);
    switch (set.type) {
    case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC:
        to->preferred_location = set.value;
        return gpu || set.value == KFD_IOCTL_SVM_LOCATION_SYSMEM ||
               set.value == KFD_IOCTL_SVM_LOCATION_UNDEFINED;
    case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC:
        to->prefetch_location = set.value;
        return gpu || set.value == KFD_IOCTL_SVM_LOCATION_SYSMEM;
    case KFD_IOCTL_SVM_ATTR_ACCESS:
        to->access |= gpu;
        to->in_place &= ~gpu;
        return gpu;
    case KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE:
        to->access |= gpu;
        to->in_place |= gpu;
        return gpu;
    case KFD_IOCTL_SVM_ATTR_NO_ACCESS:
        to->access &= ~gpu;
        to->in_place &= ~gpu;
        return gpu;
    case KFD_IOCTL_SVM_ATTR_SET_FLAGS: to->flags |= set.value; return true;
    case KFD_IOCTL_SVM_ATTR_CLR_FLAGS: to->flags &= ~set.value; return true;
    case KFD_IOCTL_SVM_ATTR_GRANULARITY: to->granularity = WJ_MIN(set.value, 63); return true;
    default: return false;
    }
}

static int set_attributes(wj_process *process, const struct kfd_ioctl_svm_args *args) {
    const attributes defaults = defaults_of(process);
    attributes trial = defaults;
    for (uint32_t i = 0; i < args->nattr; i++)
        if (!apply(process, &trial, args->attrs[i]))
            return EINVAL;
    uint64_t end = args->start_addr + args->size;
    split_at(process, args->start_addr);
    split_at(process, end);
    uint64_t fresh = args->size - sweep(process, args->start_addr, end);
    int error = process->has_xnack ? 0 : wj_charge_host_memory(process, fresh);
    if (error)
        return error;
    range *previous = NULL;
    for (uint64_t at = args->start_addr; at < end; at = previous->end) {
        range *piece = find_first(process, at, end);
        if (!piece || piece->start > at)
            piece = add(process, (range){at, piece ? piece->start : end, defaults, NULL,
                                         !process->has_xnack});
        attributes changed = piece->attributes;
        for (uint32_t i = 0; i < args->nattr; i++)
            apply(process, &changed, args->attrs[i]);
        if (memcmp(&changed, &piece->attributes, sizeof changed) != 0)
            revoke_leases(process, piece);
        piece->attributes = changed;
        if (!piece->witness)
            piece->witness = plant_witness(process, piece);
        // The first page may be shared with an allocation that outlasts this one.
        previous =
            at > args->start_addr + WJ_PAGE_BYTES ? merge_into(process, previous, piece) : piece;
    }
    return 0;
}

static uint32_t common_location(uint32_t a, uint32_t b) {
    return a == b ? a : KFD_IOCTL_SVM_LOCATION_UNDEFINED;
}

// What holds for all of a span. `any_flags` gets the flags that hold for some of it.
static attributes summarise(wj_process *process, uint64_t start, uint64_t end,
                            uint32_t *any_flags) {
    const attributes defaults = defaults_of(process);
    attributes all = defaults;
    for (uint64_t at = start; at < end;) {
        const range *piece = find_standing(process, at, end);
        range gap = {at, piece ? piece->start : end, defaults, NULL, false};
        if (!piece || piece->start > at)
            piece = &gap;
        const attributes *own = &piece->attributes;
        if (at == start)
            all = *own;
        all.preferred_location = common_location(all.preferred_location, own->preferred_location);
        all.prefetch_location = common_location(all.prefetch_location, own->prefetch_location);
        all.granularity = WJ_MIN(all.granularity, own->granularity);
        all.flags &= own->flags;
        all.access &= own->access;
        all.in_place &= own->in_place;
        *any_flags |= own->flags;
        at = piece->end;
    }
    return all;
}

static uint32_t access_type(const attributes *all, uint32_t gpu) {
    if (all->in_place & gpu)
        return KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE;
    return all->access & gpu ? KFD_IOCTL_SVM_ATTR_ACCESS : KFD_IOCTL_SVM_ATTR_NO_ACCESS;
}

static int get_attributes(wj_process *process, struct kfd_ioctl_svm_args *args) {
    uint32_t any_flags = 0;
    attributes all =
        summarise(process, args->start_addr, args->start_addr + args->size, &any_flags);
    for (uint32_t i = 0; i < args->nattr; i++) {
        struct kfd_ioctl_svm_attribute *asked = &args->attrs[i];
        switch (asked->type) {
        case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC: asked->value = all.preferred_location; break;
        case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC: asked->value = all.prefetch_location; break;
        case KFD_IOCTL_SVM_ATTR_SET_FLAGS: asked->value = all.flags; break;
        case KFD_IOCTL_SVM_ATTR_CLR_FLAGS: asked->value = ~any_flags; break;
        case KFD_IOCTL_SVM_ATTR_GRANULARITY: asked->value = all.granularity; break;
        case KFD_IOCTL_SVM_ATTR_ACCESS:
            if (!gpu_bit(process, asked->value))
                return EINVAL;
            asked->type = access_type(&all, gpu_bit(process, asked->value));
            break;
        default: return EINVAL;
        }
    }
    return 0;
}

static bool overlaps_buffer(wj_process *process, uint64_t start, uint64_t size) {
    for (uint32_t gpu = 0; gpu < process->session.machine.count; gpu++)
        if (wj_address_map_overlaps(process->gpus[gpu].memory, start, size))
            return true;
    return false;
}

int wj_kfd_svm(wj_process *process, void *argument) {
    struct kfd_ioctl_svm_args *args = argument;
    if (!args->start_addr || !args->size || (args->start_addr | args->size) % WJ_PAGE_BYTES)
        return EINVAL;
    if (!wj_host_is_mapped(args->start_addr, args->size))
        return EFAULT;
    if (overlaps_buffer(process, args->start_addr, args->size))
        return EADDRINUSE;
    switch (args->op) {
    case KFD_IOCTL_SVM_OP_SET_ATTR: return set_attributes(process, args);
    case KFD_IOCTL_SVM_OP_GET_ATTR: return get_attributes(process, args);
    default: return EINVAL;
    }
}

void wj_svm_forget(wj_process *process, uint64_t address, uint64_t size) {
    uint64_t end = address + size;
    if (!find_first(process, address, end))
        return;
    split_at(process, address);
    split_at(process, end);
    for (range *piece; (piece = find_first(process, address, end));)
        drop(process, piece);
}
