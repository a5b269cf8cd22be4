#include "engine/variant.h"

#include <stdlib.h>

wj_variant *wj_variant_after(wj_variant *variant) {
    wj_variant *next = atomic_load_explicit(&variant->next, memory_order_acquire);
    if (next)
        return next;
    wj_variant *made = wj_allocate(1, sizeof *made);
    made->level = variant->level + 1;
    made->full = variant->full;
    made->merged = variant->merged;
    made->pc = variant->pc;
    made->block = variant->block;
    if (atomic_compare_exchange_strong(&variant->next, &next, made))
        return made;
    free(made);
    return next;
}

void wj_variants_free(wj_variant *first) {
    for (wj_variant *variant = first, *next; variant; variant = next) {
        next = variant->next;
        if (variant->ordered)
            wj_service_cancel(&variant->order);
        free(variant->blocks);
        if (variant != first)
            free(variant);
    }
}
