#include "engine/merged.h"

#include "engine/code.h"

#include <stdlib.h>

wj_merged *wj_merged_for(wj_code_block *entry, const uint32_t workgroup[3], unsigned id_axes) {
    uint64_t shape = id_axes;
    for (unsigned i = 0; i < 3; i++)
        shape = shape << 16 | workgroup[i];
    wj_merged *newest = atomic_load(&entry->merged);
    for (wj_merged *known = newest; known; known = known->next)
        if (known->shape == shape)
            return known;
    wj_merged *made = wj_allocate(1, sizeof *made);
    *made =
        (wj_merged){.first = {.pc = entry->key.pc, .full = true, .merged = true, .block = entry},
                    .shape = shape,
                    .next = newest};
    while (!atomic_compare_exchange_weak(&entry->merged, &made->next, made)) {
    }
    return made;
}

bool wj_merging_may_pay(wj_code_block *entry) {
    for (wj_variant *variant = &entry->variants[true]; variant; variant = variant->next)
        if (wj_variant_code(variant) && variant->last->source.ir.exit.kind == WJ_EXIT_END)
            return true;
    return false;
}

void wj_merged_free(wj_merged *list) {
    for (wj_merged *next; list; list = next) {
        next = list->next;
        wj_variants_free(&list->first);
        free(list);
    }
}
