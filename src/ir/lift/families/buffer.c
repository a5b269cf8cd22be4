// Untyped and typed buffer instructions.
#include "ir/lift/memory.h"

// A formatted access's argument is its number of components, with these.
enum { COMPONENTS = 7, HALVES = WJ_MOVE_LOW_HALF, HIGH = WJ_MOVE_HIGH_HALF };

static wj_location locate_element(wj_lifter *l, uint32_t shape) {
    wj_location at = wj_location_of(l, 4 * (shape & COMPONENTS));
    at.access.flags |= WJ_ACCESS_FORMATTED | (shape & HALVES ? WJ_ACCESS_HALVES : 0);
    return at;
}

static wj_value load_format(wj_lifter *l, const wj_value *s, uint32_t shape) {
    wj_value components = wj_load_from(l, locate_element(l, shape));
    return wj_deliver(l, shape & HALVES ? wj_pair_halves(l, components, shape & HIGH) : components,
                      0);
}

static wj_value store_format(wj_lifter *l, const wj_value *s, uint32_t shape) {
    wj_value data = wj_read_raw(l, &l->in->data);
    if (shape & HALVES)
        data = wj_split_halves(l, data, shape & HIGH ? 1 : 0, shape & COMPONENTS);
    wj_store_to(l, locate_element(l, shape), data);
    return WJ_NONE;
}

static wj_value store_from_lds(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (l->in->offen || l->in->idxen) // It has no vector operand.
        return wj_unsupported(l);
    wj_take(l, WJ_LDS);
    wj_value data = wj_load_from(l, wj_location_by_lane(l));
    wj_store_to(l, wj_location_of(l, 4), data);
    return WJ_NONE;
}

// clang-format off
#define FORMAT_MEANINGS(P, lift)                                                                   \
    {P##_FORMAT_X, lift, 1},                                                                       \
    {P##_FORMAT_XY, lift, 2},                                                                      \
    {P##_FORMAT_XYZ, lift, 3},                                                                     \
    {P##_FORMAT_XYZW, lift, 4},                                                                    \
    {P##_FORMAT_D16_X, lift, 1 | HALVES},                                                          \
    {P##_FORMAT_D16_XY, lift, 2 | HALVES},                                                         \
    {P##_FORMAT_D16_XYZ, lift, 3 | HALVES},                                                        \
    {P##_FORMAT_D16_XYZW, lift, 4 | HALVES}
// clang-format on

const wj_meaning wj_buffer_meanings[] = {
    WJ_TRANSFER_MEANINGS(WJ_BUFFER),
    WJ_VECTOR_ATOMIC_MEANINGS(WJ_BUFFER),
    FORMAT_MEANINGS(WJ_BUFFER_LOAD, load_format),
    FORMAT_MEANINGS(WJ_BUFFER_STORE, store_format),
    FORMAT_MEANINGS(WJ_TBUFFER_LOAD, load_format),
    FORMAT_MEANINGS(WJ_TBUFFER_STORE, store_format),
    {WJ_BUFFER_LOAD_FORMAT_D16_HI_X, load_format, 1 | HALVES | HIGH},
    {WJ_BUFFER_STORE_FORMAT_D16_HI_X, store_format, 1 | HALVES | HIGH},
    {WJ_BUFFER_STORE_LDS_DWORD, store_from_lds},
    {0},
};
