// Shared virtual memory: ranges of the program's own memory that GPUs reach at the same addresses.
// Nothing ever migrates, so attributes other than access are only remembered.
#include "base/util.h"
#include "driver/driver.h"
#include "driver/kfd.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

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
} range;

static const attributes defaults = {
    .preferred_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
    .prefetch_location = KFD_IOCTL_SVM_LOCATION_UNDEFINED,
    .flags = KFD_IOCTL_SVM_FLAG_HOST_ACCESS | KFD_IOCTL_SVM_FLAG_COHERENT,
    .granularity = 9,
};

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

static range *add(wj_process *process, range value) {
    range *added = wj_allocate(1, sizeof *added);
    *added = value;
    wj_require_memory(tsearch(added, &process->shared_ranges, compare_ranges));
    process->has_shared_ranges = true;
    return added;
}

static void split_at(wj_process *process, uint64_t address) {
    range *lower = find_first(process, address, address + 1);
    if (!lower || lower->start == address)
        return;
    range upper = {address, lower->end, lower->attributes};
    lower->end = address;
    add(process, upper);
}

static void unmap(wj_process *process, const range *subject, uint32_t gpus) {
    for (uint32_t gpu = 0; gpu < WJ_MAX_GPUS; gpu++)
        if (gpus >> gpu & 1)
            wj_address_map_remove(process->gpus[gpu].memory, subject->start,
                                  subject->end - subject->start);
}

static bool find_neighbour(wj_process *process, wj_address_map *map, uint64_t address,
                           bool writable, wj_region *region) {
    return find_first(process, address, address + 1) && wj_address_map_find(map, address, region) &&
           region->writable == writable;
}

// Advice cuts an allocation into ranges, but kernels run fastest when it stays one region.
static void map_joined(wj_process *process, wj_address_map *map, const range *subject) {
    bool writable = !(subject->attributes.flags & KFD_IOCTL_SVM_FLAG_GPU_RO);
    uint64_t start = subject->start;
    uint64_t end = subject->end;
    wj_region region;
    if (find_neighbour(process, map, start - 1, writable, &region))
        start = region.base;
    if (find_neighbour(process, map, end, writable, &region))
        end = region.base + region.size;
    wj_address_map_insert(map, (wj_region){start, end - start, wj_user_pointer(start), writable});
}

static void update_gpus(wj_process *process, const range *subject, attributes old) {
    attributes now = subject->attributes;
    unmap(process, subject, old.access & ~now.access);
    bool protection_changed = (old.flags ^ now.flags) & KFD_IOCTL_SVM_FLAG_GPU_RO;
    uint32_t changed = protection_changed ? now.access : now.access & ~old.access;
    for (uint32_t gpu = 0; gpu < WJ_MAX_GPUS; gpu++)
        if (changed >> gpu & 1)
            map_joined(process, process->gpus[gpu].memory, subject);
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
    attributes trial = defaults;
    for (uint32_t i = 0; i < args->nattr; i++)
        if (!apply(process, &trial, args->attrs[i]))
            return EINVAL;
    uint64_t end = args->start_addr + args->size;
    split_at(process, args->start_addr);
    split_at(process, end);
    for (uint64_t at = args->start_addr; at < end;) {
        range *piece = find_first(process, at, end);
        if (!piece || piece->start > at)
            piece = add(process, (range){at, piece ? piece->start : end, defaults});
        attributes old = piece->attributes;
        for (uint32_t i = 0; i < args->nattr; i++)
            apply(process, &piece->attributes, args->attrs[i]);
        update_gpus(process, piece, old);
        at = piece->end;
    }
    return 0;
}

static uint32_t common_location(uint32_t a, uint32_t b) {
    return a == b ? a : KFD_IOCTL_SVM_LOCATION_UNDEFINED;
}

// What holds for all of a span. `any_flags` gets the flags that hold for some of it.
static attributes summarise(wj_process *process, uint64_t start, uint64_t end,
                            uint32_t *any_flags) {
    attributes all = defaults;
    for (uint64_t at = start; at < end;) {
        const range *piece = find_first(process, at, end);
        range gap = {at, piece ? piece->start : end, defaults};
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

int wj_kfd_svm(wj_process *process, void *argument) {
    struct kfd_ioctl_svm_args *args = argument;
    if (!args->start_addr || !args->size || (args->start_addr | args->size) % WJ_PAGE_BYTES)
        return EINVAL;
    if (!wj_is_host_memory(args->start_addr, args->size))
        return EFAULT;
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
    range *piece = NULL;
    while ((piece = find_first(process, address, end))) {
        unmap(process, piece, piece->attributes.access);
        tdelete(piece, &process->shared_ranges, compare_ranges);
        free(piece);
    }
}

void wj_driver_host_unmapping(void *address, size_t size) {
    wj_process *process = wj_process_peek();
    if (!process || !process->has_shared_ranges || (uintptr_t)address % WJ_PAGE_BYTES ||
        !wj_lock_memory())
        return;
    wj_svm_forget(process, (uintptr_t)address, wj_round_up(size, WJ_PAGE_BYTES));
    wj_unlock_memory();
}
