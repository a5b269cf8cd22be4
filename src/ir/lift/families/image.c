// Image instructions. What they do depends on their descriptors, so each stays one access.
#include "ir/lift/memory.h"

// Runs of registers are read whole, which needs no copies.
static wj_value read_address(wj_lifter *l) {
    const uint8_t *registers = l->in->image.address;
    wj_value address = WJ_NONE;
    for (unsigned first = 0, count = l->in->image.address_count, end; first < count; first = end) {
        for (end = first + 1; end < count && registers[end] == registers[end - 1] + 1;)
            end++;
        address =
            wj_ir_join(l->ir, address, wj_ir_get_vector(l->ir, registers[first], end - first));
    }
    return address;
}

static wj_location locate_texel(wj_lifter *l, unsigned bytes) {
    const wj_instruction *in = l->in;
    wj_location at = {{.space = WJ_SPACE_IMAGE,
                       .bytes = (uint8_t)bytes,
                       .flags = WJ_ACCESS_FORMATTED,
                       .offset = in->image.form.bits},
                      {[WJ_ARG_MASK] = l->mask}};
    at.arg[WJ_ARG_ADDRESS] = read_address(l);
    at.arg[WJ_ARG_BASE] = wj_read_raw(l, &in->base);
    at.arg[WJ_ARG_SCALAR_OFFSET] = wj_read_raw(l, &in->scalar_offset);
    return at;
}

static wj_value transfer(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_image_form form = l->in->image.form;
    if (l->in->has_stray_modifier)
        return wj_unsupported(l);
    unsigned count = form.action == WJ_IMAGE_GATHERS ? 4 : (unsigned)__builtin_popcount(form.dmask);
    wj_location at = locate_texel(l, 4 * count);
    if (form.action != WJ_IMAGE_WRITES) {
        wj_value components = wj_load_from(l, at);
        return wj_deliver(l, form.d16 ? wj_pair_halves(l, components, false) : components, 0);
    }
    wj_value data = wj_read_raw(l, &l->in->data);
    wj_store_to(l, at, form.d16 ? wj_split_halves(l, data, 0, count) : data);
    return WJ_NONE;
}

static wj_value update(wj_lifter *l, const wj_value *s, uint32_t atomic) {
    if (l->in->has_stray_modifier)
        return wj_unsupported(l);
    wj_location at = locate_texel(l, wj_atomic_bytes(l, atomic));
    return wj_update(l, at, atomic, wj_read_raw(l, &l->in->data), WJ_NONE);
}

#define TRANSFER(name, action, parts) {WJ_IMAGE_##name, transfer},
#define ATOMIC(name, atomic) {WJ_IMAGE_ATOMIC_##name, update, WJ_ATOMIC_##atomic},

const wj_meaning wj_image_meanings[] = {WJ_IMAGE_TRANSFERS(TRANSFER) WJ_IMAGE_ATOMICS(ATOMIC){0}};
