// Scalar loads, stores, atomics, prefetches and clocks. Only plain loads are common, so the
// other accesses run as vector ones in lane 0.
#include "ir/lift/memory.h"
#include "util/util.h"

// The argument of a load or store: the bytes that one step of its offset register covers.
enum { BYTES = 1, SCRATCH_ROWS = 64 };
enum { MAX_LANE_DWORDS = 4, DESCRIPTOR_DWORDS = 4 };

static wj_value register_offset(wj_lifter *l, uint32_t unit) {
    wj_value offset = wj_read_raw(l, &l->in->scalar_offset);
    return offset ? wj_op_k(l, WJ_OP_MUL, offset, unit) : wj_ir_u32(l->ir, 0);
}

static wj_value base_address(wj_lifter *l, uint32_t unit) {
    wj_value base = wj_read_raw(l, &l->in->base);
    return wj_op2(l, WJ_OP_ADD, base, wj_ir_widen(l->ir, register_offset(l, unit), false));
}

// The scalar unit heeds only a descriptor's address and size, which counts strides if there is one.
static wj_value raw_descriptor(wj_lifter *l) {
    wj_value descriptor = wj_read_raw(l, &l->in->base);
    wj_value address = wj_op_k(l, WJ_OP_AND, wj_ir_part(l->ir, descriptor, 0, 2), wj_low_bits(48));
    wj_value stride = wj_bits(l, wj_dword(l, descriptor, 1), 16, 14, false);
    wj_value size =
        wj_op2(l, WJ_OP_MUL, wj_dword(l, descriptor, 2), wj_op_k(l, WJ_OP_MAX_U, stride, 1));
    return wj_op2(l, WJ_OP_PACK, address, wj_ir_widen(l->ir, size, false));
}

static wj_value aligned(wj_lifter *l, wj_value address) {
    wj_value sum = wj_op_k(l, WJ_OP_ADD, address, (uint64_t)l->in->offset);
    return wj_op_k(l, WJ_OP_AND, sum, ~UINT64_C(3));
}

static wj_location locate(wj_lifter *l, unsigned bytes, uint32_t unit) {
    wj_location at = {.access = {.space = WJ_SPACE_GLOBAL, .bytes = (uint8_t)bytes}};
    at.arg[WJ_ARG_MASK] = wj_op1(l, WJ_OP_LANE_BIT, wj_ir_constant(l->ir, l->lanes / 32, 1));
    if (l->in->base.dwords == DESCRIPTOR_DWORDS) {
        at.access.space = WJ_SPACE_BUFFER;
        at.arg[WJ_ARG_BASE] = raw_descriptor(l);
        at.arg[WJ_ARG_ADDRESS] = aligned(l, register_offset(l, unit));
    } else {
        at.arg[WJ_ARG_BASE] = aligned(l, base_address(l, unit));
    }
    return at;
}

// Adds the dwords of lane 0 above `whole`, which may be absent.
static wj_value append_first_lane(wj_lifter *l, wj_value whole, wj_value rows) {
    for (unsigned i = 0; i < wj_ir_dwords(l->ir, rows); i++) {
        wj_value dword = wj_op2(l, WJ_OP_READ_LANE, wj_dword(l, rows, i), wj_ir_u32(l->ir, 0));
        whole = wj_ir_join(l->ir, whole, dword);
    }
    return whole;
}

static wj_value load(wj_lifter *l, const wj_value *s, uint32_t unit) {
    wj_access access = {
        .space = WJ_SPACE_GLOBAL, .bytes = 4 * l->in->dst[0].dwords, .offset = l->in->offset};
    return wj_load_from(l, (wj_location){access, {[WJ_ARG_BASE] = base_address(l, unit)}});
}

static wj_value load_from_buffer(wj_lifter *l, const wj_value *s, uint32_t unit) {
    int dwords = l->in->dst[0].dwords;
    wj_location from = locate(l, 4 * WJ_MIN(dwords, MAX_LANE_DWORDS), unit);
    wj_value whole = WJ_NONE;
    for (; from.access.offset < 4 * dwords; from.access.offset += from.access.bytes)
        whole = append_first_lane(l, whole, wj_load_from(l, from));
    return whole;
}

// A byte or a short.
static wj_value load_part(wj_lifter *l, const wj_value *s, uint32_t move) {
    unsigned bytes = move & WJ_MOVE_SIZE;
    bool buffered = l->in->base.dwords == DESCRIPTOR_DWORDS;
    wj_value address = buffered ? register_offset(l, BYTES) : base_address(l, BYTES);
    wj_value low = wj_op_k(l, WJ_OP_ADD, wj_dword(l, address, 0), (uint32_t)l->in->offset);
    wj_value within = wj_op_k(l, WJ_OP_AND, low, 4 - bytes), part;
    wj_location from = locate(l, 4, BYTES);
    if (buffered) { // Only its own bytes must be in range.
        from.access.bytes = (uint8_t)bytes;
        from.arg[WJ_ARG_ADDRESS] = wj_op2(l, WJ_OP_OR, from.arg[WJ_ARG_ADDRESS], within);
        part = append_first_lane(l, WJ_NONE, wj_load_from(l, from));
    } else {
        from.arg[WJ_ARG_MASK] = WJ_NONE;
        part = wj_op2(l, WJ_OP_SHR_U, wj_load_from(l, from), wj_op_k(l, WJ_OP_SHL, within, 3));
    }
    return wj_bits(l, part, 0, 8 * bytes, move & WJ_MOVE_SIGNED);
}

static wj_value store(wj_lifter *l, const wj_value *s, uint32_t unit) {
    wj_location to = locate(l, 4 * l->in->data.dwords, unit);
    wj_store_to(l, to, wj_read_raw(l, &l->in->data));
    return WJ_NONE;
}

static wj_value update(wj_lifter *l, const wj_value *s, uint32_t atomic) {
    wj_location at = locate(l, wj_atomic_bytes(l, atomic), BYTES);
    return append_first_lane(l, WJ_NONE,
                             wj_update(l, at, atomic, wj_read_raw(l, &l->in->data), WJ_NONE));
}

static wj_value read_clock(wj_lifter *l, const wj_value *s, uint32_t clock) {
    return wj_ir_effect(l->ir, WJ_OP_CLOCK, WJ_NONE, clock);
}

static wj_value read_wave_index(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_ir_get_scalar(l->ir, WJ_SREG_WAVE_INDEX, 1);
}

const wj_meaning wj_scalar_memory_meanings[] = {
    {WJ_S_LOAD_DWORD, load, BYTES},
    {WJ_S_LOAD_DWORDX2, load, BYTES},
    {WJ_S_LOAD_DWORDX4, load, BYTES},
    {WJ_S_LOAD_DWORDX8, load, BYTES},
    {WJ_S_LOAD_DWORDX16, load, BYTES},
    {WJ_S_SCRATCH_LOAD_DWORD, load, SCRATCH_ROWS},
    {WJ_S_SCRATCH_LOAD_DWORDX2, load, SCRATCH_ROWS},
    {WJ_S_SCRATCH_LOAD_DWORDX4, load, SCRATCH_ROWS},
    {WJ_S_BUFFER_LOAD_DWORD, load_from_buffer, BYTES},
    {WJ_S_BUFFER_LOAD_DWORDX2, load_from_buffer, BYTES},
    {WJ_S_BUFFER_LOAD_DWORDX4, load_from_buffer, BYTES},
    {WJ_S_BUFFER_LOAD_DWORDX8, load_from_buffer, BYTES},
    {WJ_S_BUFFER_LOAD_DWORDX16, load_from_buffer, BYTES},
    {WJ_S_LOAD_B96, load, BYTES},
    {WJ_S_BUFFER_LOAD_B96, load_from_buffer, BYTES},
    {WJ_S_LOAD_U8, load_part, WJ_MOVE_BYTE},
    {WJ_S_LOAD_I8, load_part, WJ_MOVE_BYTE | WJ_MOVE_SIGNED},
    {WJ_S_LOAD_U16, load_part, WJ_MOVE_SHORT},
    {WJ_S_LOAD_I16, load_part, WJ_MOVE_SHORT | WJ_MOVE_SIGNED},
    {WJ_S_BUFFER_LOAD_U8, load_part, WJ_MOVE_BYTE},
    {WJ_S_BUFFER_LOAD_I8, load_part, WJ_MOVE_BYTE | WJ_MOVE_SIGNED},
    {WJ_S_BUFFER_LOAD_U16, load_part, WJ_MOVE_SHORT},
    {WJ_S_BUFFER_LOAD_I16, load_part, WJ_MOVE_SHORT | WJ_MOVE_SIGNED},
    {WJ_S_STORE_DWORD, store, BYTES},
    {WJ_S_STORE_DWORDX2, store, BYTES},
    {WJ_S_STORE_DWORDX4, store, BYTES},
    {WJ_S_SCRATCH_STORE_DWORD, store, SCRATCH_ROWS},
    {WJ_S_SCRATCH_STORE_DWORDX2, store, SCRATCH_ROWS},
    {WJ_S_SCRATCH_STORE_DWORDX4, store, SCRATCH_ROWS},
    {WJ_S_BUFFER_STORE_DWORD, store, BYTES},
    {WJ_S_BUFFER_STORE_DWORDX2, store, BYTES},
    {WJ_S_BUFFER_STORE_DWORDX4, store, BYTES},
    WJ_INTEGER_ATOMIC_MEANINGS(WJ_S, update),
    WJ_INTEGER_ATOMIC_MEANINGS(WJ_S_BUFFER, update),
    {WJ_S_PREFETCH_INST, wj_lift_nothing},
    {WJ_S_PREFETCH_INST_PC_REL, wj_lift_nothing},
    {WJ_S_PREFETCH_DATA, wj_lift_nothing},
    {WJ_S_PREFETCH_DATA_PC_REL, wj_lift_nothing},
    {WJ_S_BUFFER_PREFETCH_DATA, wj_lift_nothing},
    {WJ_S_DCACHE_DISCARD, wj_lift_nothing},
    {WJ_S_DCACHE_DISCARD_X2, wj_lift_nothing},
    {WJ_S_ATC_PROBE, wj_lift_nothing},
    {WJ_S_ATC_PROBE_BUFFER, wj_lift_nothing},
    {WJ_S_MEMTIME, read_clock, WJ_CLOCK_SHADER},
    {WJ_S_MEMREALTIME, read_clock, WJ_CLOCK_WALL},
    {WJ_S_GET_WAVEID_IN_WORKGROUP, read_wave_index},
    {0},
};
