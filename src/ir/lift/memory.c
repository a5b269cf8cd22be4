#include "ir/lift/memory.h"

#include "ir/lift/ordering.h"
#include "isa/buffer_format.h"
#include "target/target_id.h"

static wj_value typed_descriptor(wj_lifter *l, wj_value descriptor) {
    uint32_t format = wj_format_typed_bits(l->target, l->in->data_format, l->in->number_format);
    wj_value kept =
        wj_op_k(l, WJ_OP_AND, wj_dword(l, descriptor, 3), ~wj_format_typed_mask(l->target));
    return wj_op2(l, WJ_OP_PACK, wj_ir_part(l->ir, descriptor, 0, 3),
                  wj_op_k(l, WJ_OP_OR, kept, format));
}

static void locate_in_buffer(wj_lifter *l, wj_location *at) {
    const wj_instruction *in = l->in;
    wj_value both = at->arg[WJ_ARG_ADDRESS];
    at->access.space = WJ_SPACE_BUFFER;
    at->arg[WJ_ARG_INDEX] = in->idxen ? wj_dword(l, both, 0) : WJ_NONE;
    at->arg[WJ_ARG_ADDRESS] = in->offen ? wj_dword(l, both, in->idxen) : WJ_NONE;
    if (l->facts->oob_select)
        at->access.flags = WJ_ACCESS_OOB_SELECT;
    wj_value skipped = wj_read_raw(l, &in->scalar_offset);
    if (skipped != wj_ir_u32(l->ir, 0))
        at->arg[WJ_ARG_SCALAR_OFFSET] = skipped;
    if (in->family == WJ_FAMILY_TYPED_BUFFER)
        at->arg[WJ_ARG_BASE] = typed_descriptor(l, at->arg[WJ_ARG_BASE]);
}

static void locate_in_scratch(wj_lifter *l, wj_location *at) {
    wj_value base = at->arg[WJ_ARG_BASE], address = at->arg[WJ_ARG_ADDRESS];
    at->access.space = WJ_SPACE_SCRATCH;
    at->arg[WJ_ARG_BASE] = WJ_NONE;
    if (base)
        at->arg[WJ_ARG_ADDRESS] = address ? wj_op2(l, WJ_OP_ADD, address, base) : base;
}

wj_value wj_lane_offsets(wj_lifter *l) {
    wj_lane_table offsets;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        offsets.lane[lane] = (uint8_t)(4 * lane);
    return wj_ir_lane_constant(l->ir, &offsets);
}

wj_location wj_location_of(wj_lifter *l, unsigned bytes) {
    const wj_instruction *in = l->in;
    wj_location at = {.access = {.bytes = (uint8_t)bytes, .offset = in->offset}};
    at.arg[WJ_ARG_MASK] = l->mask;
    at.arg[WJ_ARG_ADDRESS] = wj_read_raw(l, &in->address);
    at.arg[WJ_ARG_BASE] = wj_read_raw(l, &in->base);
    switch (in->family) {
    case WJ_FAMILY_DS: at.access.space = WJ_SPACE_LDS; break;
    case WJ_FAMILY_FLAT: at.access.space = WJ_SPACE_FLAT; break;
    case WJ_FAMILY_GLOBAL: at.access.space = WJ_SPACE_GLOBAL; break;
    case WJ_FAMILY_SCRATCH: locate_in_scratch(l, &at); break;
    default: locate_in_buffer(l, &at); break;
    }
    return at;
}

wj_location wj_location_by_lane(wj_lifter *l) {
    wj_value start = wj_bits(l, wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1), 0, 16, false);
    wj_value address = wj_op2(l, WJ_OP_ADD, wj_lane_offsets(l), start);
    return (wj_location){{.space = WJ_SPACE_LDS, .bytes = 4, .offset = l->in->offset},
                         {[WJ_ARG_MASK] = l->mask, [WJ_ARG_ADDRESS] = address}};
}

wj_value wj_load_from(wj_lifter *l, wj_location from) {
    return wj_ir_memory(l->ir, WJ_OP_LOAD, wj_with_scope(l, WJ_OP_LOAD, from.access), from.arg);
}

void wj_store_to(wj_lifter *l, wj_location to, wj_value data) {
    to.arg[WJ_ARG_DATA] = data;
    wj_ir_memory(l->ir, WJ_OP_STORE, wj_with_scope(l, WJ_OP_STORE, to.access), to.arg);
}

// Only single-precision sums flush: in LDS as the mode says, and elsewhere on the first chips that
// had them.
static bool flushes(const wj_lifter *l, wj_access access) {
    bool keeps = access.space == WJ_SPACE_LDS ? l->mode >> WJ_MODE_DENORMALS_F32 & 1
                                              : !l->facts->atomic_add_flushes;
    return access.atomic == WJ_ATOMIC_FADD && access.bytes == 4 && !keeps;
}

wj_value wj_update(wj_lifter *l, wj_location at, wj_atomic atomic, wj_value data, wj_value data2) {
    unsigned dwords = at.access.bytes / 4U;
    at.access.atomic = atomic;
    if (flushes(l, at.access))
        at.access.flags |= WJ_ACCESS_FLUSH;
    at.arg[WJ_ARG_DATA] = wj_ir_part(l->ir, data, 0, dwords);
    at.arg[WJ_ARG_DATA2] =
        wj_ir_dwords(l->ir, data) > dwords ? wj_ir_part(l->ir, data, dwords, dwords) : data2;
    return wj_ir_memory(l->ir, WJ_OP_ATOMIC, wj_with_scope(l, WJ_OP_ATOMIC, at.access), at.arg);
}

unsigned wj_atomic_bytes(const wj_lifter *l, wj_atomic atomic) {
    bool paired = atomic == WJ_ATOMIC_COMPARE_SWAP || atomic == WJ_ATOMIC_FCOMPARE_SWAP;
    return l->in->data.dwords * (paired ? 2U : 4U);
}

wj_value wj_fill_half(wj_lifter *l, unsigned dword, wj_value bits, bool high) {
    if (high)
        bits = wj_op_k(l, WJ_OP_SHL, bits, 16);
    if (l->facts->d16_clears && !wj_ecc_is_disabled)
        return bits;
    wj_value old = wj_ir_get_vector(l->ir, l->in->dst[0].reg + dword, 1);
    return wj_op2(l, WJ_OP_OR, wj_op_k(l, WJ_OP_AND, old, high ? 0xffff : 0xffff0000), bits);
}

// A lane has a dword of LDS, or four if it loaded more.
static void store_by_lane(wj_lifter *l, wj_value value) {
    unsigned dwords = wj_ir_dwords(l->ir, value);
    wj_value m0 = wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1);
    wj_value start = wj_bits(l, m0, 0, l->facts->lds_address_bits, false);
    wj_value offsets = wj_op_k(l, WJ_OP_SHL, wj_lane_offsets(l), dwords > 1 ? 2 : 0);
    wj_location to = {
        {.space = WJ_SPACE_LDS, .bytes = (uint8_t)(4 * dwords), .offset = l->in->offset},
        {[WJ_ARG_MASK] = l->mask, [WJ_ARG_ADDRESS] = wj_op2(l, WJ_OP_ADD, offsets, start)}};
    wj_store_to(l, to, value);
}

wj_value wj_deliver(wj_lifter *l, wj_value value, uint32_t move) {
    wj_take(l, WJ_LDS | WJ_TFE);
    if (l->in->lds) {
        store_by_lane(l, value);
        return WJ_NONE;
    }
    if (move & WJ_MOVE_LOW_HALF && move & WJ_MOVE_SIGNED)
        value = wj_bits(l, value, 0, 16, false);
    if (move & (WJ_MOVE_LOW_HALF | WJ_MOVE_HIGH_HALF))
        value = wj_fill_half(l, 0, value, move & WJ_MOVE_HIGH_HALF);
    // No page is partly resident, so the status is always good.
    return l->in->tfe ? wj_op2(l, WJ_OP_PACK, value, wj_ir_u32(l->ir, 0)) : value;
}

static unsigned bytes_moved(uint32_t move, unsigned dwords) {
    return move & WJ_MOVE_SIZE ? move & WJ_MOVE_SIZE : 4 * dwords;
}

wj_value wj_lift_load(wj_lifter *l, const wj_value *s, uint32_t move) {
    (void)s;
    wj_location from = wj_location_of(l, bytes_moved(move, l->in->dst[0].dwords - l->in->tfe));
    if (move & WJ_MOVE_SIGNED)
        from.access.flags |= WJ_ACCESS_SIGNED;
    return wj_deliver(l, wj_load_from(l, from), move);
}

wj_value wj_lift_store(wj_lifter *l, const wj_value *s, uint32_t move) {
    (void)s;
    wj_value data = wj_read_raw(l, &l->in->data);
    if (move & WJ_MOVE_HIGH_HALF)
        data = wj_op_k(l, WJ_OP_SHR_U, data, 16);
    wj_store_to(l, wj_location_of(l, bytes_moved(move, l->in->data.dwords)), data);
    return WJ_NONE;
}

wj_value wj_lift_atomic(wj_lifter *l, const wj_value *s, uint32_t atomic) {
    (void)s;
    wj_location at = wj_location_of(l, wj_atomic_bytes(l, atomic));
    wj_value data = wj_read_raw(l, &l->in->data), data2 = wj_read_raw(l, &l->in->data2);
    if (atomic == WJ_ATOMIC_WRAP && !data2) // A conditional subtraction.
        data2 = wj_ir_u32(l->ir, 0);
    return wj_update(l, at, atomic, data, data2);
}
