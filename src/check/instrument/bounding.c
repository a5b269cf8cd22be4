#include "check/instrument/bounding.h"

#include "check/memory/neighbours.h"
#include "check/memory/private_arrays.h"
#include "util/util.h"

static wj_value low_half(wj_builder *ir, wj_value value) {
    return value ? wj_ir_part(ir, value, 0, 1) : wj_ir_u32(ir, 0);
}

// Of a private address, that is all: an aperture's low half is 0, and a buffer starts at the
// wave's.
static wj_value low_address(wj_builder *ir, const wj_node *access) {
    wj_value address = wj_ir_binary(ir, WJ_OP_ADD, wj_ir_u32(ir, (uint32_t)access->access.offset),
                                    low_half(ir, access->arg[WJ_ARG_ADDRESS]));
    if (access->access.space == WJ_SPACE_BUFFER)
        return address;
    address = wj_ir_binary(ir, WJ_OP_ADD, address, low_half(ir, access->arg[WJ_ARG_BASE]));
    return wj_ir_binary(ir, WJ_OP_ADD, address, low_half(ir, access->arg[WJ_ARG_SCALAR_OFFSET]));
}

static wj_value first_of(wj_builder *ir, wj_value address, wj_value lanes) {
    return wj_ir_is_uniform(ir, address)
               ? address
               : wj_ir_binary(ir, WJ_OP_READ_LANE, address, wj_ir_first_lane(ir, lanes));
}

// The detail is a wj_straying. The scalar unit loads whole groups of dwords, so only its first byte
// counts. Gives the lanes that stay inside, or WJ_NONE.
static wj_value keep_within(wj_pass_state *p, const wj_node *access, wj_value start,
                            uint64_t size) {
    wj_builder *ir = p->copy.ir;
    unsigned bytes = access->arg[WJ_ARG_MASK] ? access->access.bytes : 1;
    if (size < bytes)
        return WJ_NONE;
    wj_value address = low_address(ir, access);
    wj_value strays = wj_ir_compare(ir, wj_ir_binary(ir, WJ_OP_SUB, address, start), WJ_GREATER,
                                    wj_ir_u32(ir, (uint32_t)(size - bytes)));
    wj_value outside = wj_ir_binary(ir, WJ_OP_AND, wj_ir_unary(ir, WJ_OP_BALLOT, strays), p->exec);
    wj_value inside = wj_ir_binary(ir, WJ_OP_XOR, outside, p->exec);
    bool is_narrow = wj_ir_dwords(ir, p->exec) == 1;
    const wj_value detail[] = {is_narrow ? wj_ir_widen(ir, outside, false) : outside,
                               is_narrow ? wj_ir_widen(ir, inside, false) : inside,
                               first_of(ir, address, outside), first_of(ir, address, inside),
                               start};
    wj_probe_kind kind = access->op == WJ_OP_LOAD ? WJ_PROBE_STRAY_READ : WJ_PROBE_STRAY_WRITE;
    wj_ir_probe(ir, (wj_probe){kind, .is_idle = true, .bytes = access->access.bytes},
                wj_one_if(ir, wj_has_lanes(ir, outside)),
                wj_ir_join_all(ir, detail, WJ_COUNT(detail)));
    return inside;
}

static wj_value start_of(wj_pass_state *p, const wj_subscript_record *array) {
    wj_builder *ir = p->copy.ir;
    wj_value start = wj_ir_u32(ir, array->start);
    if (array->frame < 0)
        return start;
    unsigned shift = array->is_scaled ? (unsigned)__builtin_ctz(p->copy.block->lanes) : 0;
    wj_value frame = wj_ir_binary(ir, WJ_OP_SHR_U, wj_ir_get_scalar(ir, (unsigned)array->frame, 1),
                                  wj_ir_u32(ir, shift));
    return wj_ir_binary(ir, WJ_OP_ADD, frame, start);
}

void wj_watch_bounds(wj_pass_state *p, wj_node access) {
    wj_builder *ir = p->copy.ir;
    uint64_t pc = p->code->pc + p->offset;
    const wj_subscript_record *array = wj_private_array_of(p->code->identity, pc);
    if (array) {
        keep_within(p, &access, start_of(p, array), array->size);
        return;
    }
    const wj_bounds *bounds = wj_bounds_of(p->code->identity, pc);
    if (!bounds || access.access.space > WJ_SPACE_FLAT)
        return;
    wj_value start = low_half(ir, wj_ir_pc(ir, (int64_t)(bounds->start - p->code->pc)));
    wj_value inside = keep_within(p, &access, start, bounds->end - bounds->start);
    if (inside)
        wj_ir_probe(ir, (wj_probe){WJ_PROBE_INSIDE, .is_idle = true},
                    wj_one_if(ir, wj_has_lanes(ir, inside)), WJ_NONE);
}
