#include "backend/cpu/jit/version.h"

#include "exec/twins.h"

#include <stdlib.h>

enum {
    FIRST_CAUTIOUS = 8, // These guard only that addresses are affine and in range.
    FIRST_UNGUARDED = 11,
};

unsigned wj_version_disables(unsigned index) {
    return (index ? WJ_PASS_STRIDES : 0) | (index >= FIRST_CAUTIOUS ? WJ_PASS_SPECULATION : 0) |
           (index >= FIRST_UNGUARDED ? WJ_PASS_AFFINE : 0);
}

// A whole workgroup without forms would gain nothing over a cohort.
unsigned wj_version_after(const wj_versions *table, unsigned index, bool disagree,
                          unsigned disabled) {
    unsigned least = disabled & WJ_PASS_VERSIONS ? FIRST_UNGUARDED - 1
                     : disagree                  ? FIRST_CAUTIOUS
                                                 : 0;
    unsigned next = WJ_MAX(index + 1, least);
    return next >= FIRST_UNGUARDED && table->scope == WJ_SCOPE_WORKGROUP ? WJ_VERSIONS : next;
}

wj_version *wj_make_version(wj_versions *table, unsigned index, uint64_t pc) {
    wj_version *made = wj_allocate(1, sizeof *made), *known = NULL;
    made->place.pc = pc;
    made->place.demand = &made->order.demand;
    made->place.compare_twins = wj_compare_twins;
    made->place.copy_to_twins = wj_copy_to_twins;
    made->index = (uint8_t)index;
    if (atomic_compare_exchange_strong(&table->at[index], &known, made))
        return made;
    free(made);
    return known;
}

// If two threads both add to a list, the later entry hides the other.
wj_versions *wj_versions_for(_Atomic(wj_versions *) *list, wj_code_block *block,
                             const wj_shape *shape) {
    wj_versions *newest = atomic_load(list);
    for (wj_versions *known = newest; known; known = known->next)
        if (known->shape == shape)
            return known;
    wj_versions *made = wj_allocate(1, sizeof *made);
    *made = (wj_versions){
        .block = block, .scope = WJ_SCOPE_WORKGROUP, .full = true, .shape = shape, .next = newest};
    while (!atomic_compare_exchange_weak(list, &made->next, made)) {
    }
    return made;
}

wj_shape *wj_shape_for(_Atomic(wj_shape *) *list, wj_code_block *entry, uint64_t key) {
    wj_shape *newest = atomic_load(list);
    for (wj_shape *known = newest; known; known = known->next)
        if (known->key == key)
            return known;
    wj_shape *made = wj_allocate(1, sizeof *made);
    *made = (wj_shape){.key = key,
                       .start = {.block = entry,
                                 .scope = WJ_SCOPE_WORKGROUP,
                                 .full = true,
                                 .starts = true,
                                 .shape = made},
                       .next = newest};
    while (!atomic_compare_exchange_weak(list, &made->next, made)) {
    }
    return made;
}

void wj_versions_clear(wj_versions *table) {
    for (unsigned i = 0; i < WJ_VERSIONS; i++) {
        wj_version *version = table->at[i];
        if (!version)
            continue;
        if (version->ordered)
            wj_service_cancel(&version->order);
        free(version);
    }
}

void wj_versions_free(wj_versions *list) {
    for (wj_versions *next; list; list = next) {
        next = list->next;
        wj_versions_clear(list);
        free(list);
    }
}

void wj_shapes_free(wj_shape *list) {
    for (wj_shape *next; list; list = next) {
        next = list->next;
        wj_versions_clear(&list->start);
        wj_kernel_facts_free(list->facts);
        free(list);
    }
}
