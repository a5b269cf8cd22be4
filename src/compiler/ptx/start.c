#include "compiler/ptx/start.h"

#include "compiler/ptx/lanes.h"
#include "compiler/ptx/turns.h"
#include "util/util.h"

#include <string.h>

// What a scalar register starts with.
typedef struct {
    enum {
        CONSTANT,
        PARAMETER,
        WORKGROUP_ID,
        EXEC,
        WAVE,
        INFO,
        IDS_YZ,
        DISPATCH,
        HW_ID,
        CHIPLET
    } kind;
    uint32_t value; // The constant, the parameter's byte, the axis or the half.
} source;

static void set_pair(source *pair, uint64_t value) {
    pair[0] = (source){CONSTANT, (uint32_t)value};
    pair[1] = (source){CONSTANT, (uint32_t)(value >> 32)};
}

static void find_trap_sources(const wj_target_facts *facts, source *ttmp) {
    if (facts->dispatch_in_ttmps) {
        for (unsigned i = 0; i < 2; i++)
            ttmp[6 + i] = (source){PARAMETER, WJ_PTX_PACKET + 4 * i};
        for (unsigned axis = 0; axis < 3; axis++)
            ttmp[8 + axis] = (source){WORKGROUP_ID, axis};
        ttmp[11].kind = WAVE;
    } else if (facts->ids_in_ttmps) {
        ttmp[7].kind = IDS_YZ;
        ttmp[8].kind = DISPATCH;
        ttmp[9].kind = WORKGROUP_ID;
    }
}

// A register that hardware leaves as it was is 0.
static void find_sources(const wj_ptx_request *request, source all[WJ_FIRST_VECTOR]) {
    const wj_setup *setup = &request->setup;
    const wj_target_facts *facts = &wj_facts[request->target];
    const uint32_t *size = request->workgroup;
    bool are_full =
        !request->has_partial_workgroups && size[0] * size[1] * size[2] % request->lanes == 0;
    memset(all, 0, WJ_FIRST_VECTOR * sizeof *all);
    for (unsigned i = 0; i < wj_field(setup->system_enables, 1, 5); i++)
        all[i] = i - setup->scratch_buffer_register < 4
                     ? (source){CONSTANT, setup->user_scalars[i]}
                     : (source){PARAMETER, WJ_PTX_USER_SCALARS + 4 * i};
    for (unsigned axis = 0; axis < 3; axis++)
        all[setup->workgroup_id_registers[axis]] = (source){WORKGROUP_ID, axis};
    all[setup->after_ids].kind = setup->has_workgroup_info ? INFO : CONSTANT;
    find_trap_sources(facts, all + WJ_SREG_TTMP);
    if (facts->architected_scratch && setup->system_enables & WJ_ENABLE_PRIVATE_SEGMENT)
        set_pair(all + (facts->flat_scratch_sgprs ? WJ_SREG_FLAT_SCRATCH : WJ_SREG_SCRATCH_BASE),
                 WJ_SCRATCH_ADDRESS);
    for (unsigned half = 0; half < request->lanes / WJ_WARP; half++)
        all[WJ_SREG_EXEC + half] = are_full ? (source){CONSTANT, UINT32_MAX} : (source){EXEC, half};
    set_pair(all + WJ_SREG_LDS_APERTURE, request->lds_aperture);
    set_pair(all + WJ_SREG_SCRATCH_APERTURE, request->scratch_aperture);
    all[WJ_SREG_MODE].value = setup->mode;
    all[WJ_SREG_GPR_ALLOC].value = setup->register_allocation;
    all[WJ_SREG_LDS_ALLOC] = (source){PARAMETER, WJ_PTX_LDS_ALLOCATION};
    all[WJ_SREG_HW_ID].kind = HW_ID;
    all[WJ_SREG_WAVE_INDEX].kind = WAVE;
    all[WJ_SREG_CHIPLET].kind = CHIPLET;
}

static wj_traits traits_of(source from) {
    switch (from.kind) {
    case CONSTANT: return wj_constant_traits(from.value);
    case PARAMETER: return wj_parameter_traits(from.value / 4);
    case WORKGROUP_ID:
    case IDS_YZ: return wj_bounded_traits(UINT32_MAX, 0);
    default:
        return wj_bounded_traits(UINT32_MAX, WJ_DIFFERS | (from.kind == EXEC ? WJ_IS_MASK : 0));
    }
}

static uint16_t parameter_of(uint8_t reg) {
    return reg == WJ_NO_REGISTER ? 0 : WJ_PTX_USER_SCALARS / 4 + reg;
}

void wj_ptx_describe_start(const wj_ptx_request *request, wj_start_traits *start) {
    const wj_setup *setup = &request->setup;
    source all[WJ_FIRST_VECTOR];
    find_sources(request, all);
    *start = (wj_start_traits){.pc = WJ_PTX_PC / 4,
                               .packet = parameter_of(setup->packet_register),
                               .arguments = parameter_of(setup->arguments_register),
                               .first_argument = WJ_PTX_ARGUMENTS / 4,
                               .argument_bytes = WJ_MIN(wj_round_up(setup->argument_bytes, 16),
                                                        WJ_PTX_MOST_ARGUMENT_BYTES)};
    for (unsigned reg = 0; reg < WJ_KERNEL_REGISTERS; reg++)
        start->registers[reg] = reg < WJ_FIRST_VECTOR ? traits_of(all[reg]) : wj_constant_traits(0);
    uint32_t most[3] = {0};
    for (unsigned axis = 0; axis < setup->id_axes; axis++)
        most[axis % setup->id_rows] |= (request->workgroup[axis] - 1)
                                       << axis / setup->id_rows * WJ_ID_BITS;
    for (unsigned row = 0; row < setup->id_rows; row++)
        start->registers[WJ_FIRST_VECTOR + row] = wj_bounded_traits(most[row], WJ_DIFFERS);
}

static wj_ptx workgroup_id(wj_ptx_text *t, unsigned axis) {
    return WJ_B32(t, "mov.u32", wj_ptx_format(t, "%%ctaid.%c", "xyz"[axis]));
}

// Along x, then y, then z. It wraps.
static wj_ptx workgroup_index(wj_ptx_text *t) {
    wj_ptx row = WJ_B32(t, "mad.lo.u32", workgroup_id(t, 2), WJ_B32(t, "mov.u32", "%nctaid.y"),
                        workgroup_id(t, 1));
    return WJ_B32(t, "mad.lo.u32", row, WJ_B32(t, "mov.u32", "%nctaid.x"), workgroup_id(t, 0));
}

static wj_ptx size_along(wj_ptx_emitter *e, unsigned axis) {
    wj_ptx_text *t = e->t;
    wj_ptx whole = wj_ptx_k(t, e->request->workgroup[axis]);
    if (!e->request->has_partial_workgroups)
        return whole;
    wj_ptx left = WJ_B32(t, "sub.u32", wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_GRID + 4 * axis),
                         WJ_B32(t, "mul.lo.u32", workgroup_id(t, axis), whole));
    return WJ_B32(t, "min.u32", left, whole);
}

static wj_ptx count_items(wj_ptx_emitter *e) {
    return WJ_B32(e->t, "mul.lo.u32",
                  WJ_B32(e->t, "mul.lo.u32", size_along(e, 0), size_along(e, 1)), size_along(e, 2));
}

static wj_ptx count_waves(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    return WJ_B32(t, "div.u32",
                  WJ_B32(t, "add.u32", count_items(e), wj_ptx_k(t, e->request->lanes - 1)),
                  wj_ptx_k(t, e->request->lanes));
}

static wj_ptx wave_index(wj_ptx_text *t) {
    return WJ_B32(t, "shr.u32", WJ_B32(t, "mov.u32", "%tid.x"), "5");
}

static wj_ptx item_of(wj_ptx_emitter *e, unsigned half) {
    wj_ptx_text *t = e->t;
    return WJ_B32(t, "mad.lo.u32", wave_index(t), wj_ptx_k(t, e->request->lanes),
                  WJ_B32(t, "add.u32", "%lane", wj_ptx_k(t, WJ_WARP * half)));
}

// The assembler would divide even by a constant. The product is exact for a count of work-items.
static wj_ptx divide_items(wj_ptx_emitter *e, wj_ptx items, unsigned axis) {
    enum { POINT = 21 };
    wj_ptx_text *t = e->t;
    if (e->request->has_partial_workgroups)
        return WJ_B32(t, "div.u32", items, size_along(e, axis));
    uint32_t inverse = ((1U << POINT) - 1) / e->request->workgroup[axis] + 1;
    return WJ_B32(t, "shr.u32", WJ_B32(t, "mul.lo.u32", items, wj_ptx_k(t, inverse)),
                  wj_ptx_k(t, POINT));
}

// Spare lanes start again, as on the CPU.
static wj_ptx work_item_ids(wj_ptx_emitter *e, unsigned row, unsigned half) {
    wj_ptx_text *t = e->t;
    const wj_setup *setup = &e->request->setup;
    uint32_t most = wj_ptx_waves(e->request) * e->request->lanes - 1;
    wj_ptx rest = item_of(e, half), ids = "0";
    for (unsigned axis = 0; axis < setup->id_axes; axis++) {
        bool is_last = !e->request->has_partial_workgroups && most < e->request->workgroup[axis];
        wj_ptx above = is_last ? "0" : divide_items(e, rest, axis);
        wj_ptx id = WJ_B32(t, "sub.u32", rest, WJ_B32(t, "mul.lo.u32", above, size_along(e, axis)));
        if (axis % setup->id_rows == row)
            ids = WJ_B32(t, "mad.lo.u32", id, wj_ptx_k(t, 1U << axis / setup->id_rows * WJ_ID_BITS),
                         ids);
        rest = above;
        most /= e->request->workgroup[axis];
    }
    return ids;
}

// Adds a field of one value to another, at a place of its own.
static wj_ptx add_field(wj_ptx_text *t, wj_ptx sum, wj_ptx value, unsigned first, unsigned count,
                        unsigned at) {
    wj_ptx field = WJ_B32(t, "bfe.u32", value, wj_ptx_k(t, first), wj_ptx_k(t, count));
    return WJ_B32(t, "or.b32", sum, WJ_B32(t, "shl.b32", field, wj_ptx_k(t, at)));
}

static wj_ptx compute_unit(wj_ptx_emitter *e) {
    return WJ_B32(e->t, "rem.u32", workgroup_index(e->t),
                  wj_ptx_k(e->t, WJ_MAX(e->request->compute_units, 1)));
}

static wj_ptx hardware_id(wj_ptx_emitter *e, const wj_target_facts *facts) {
    wj_ptx_text *t = e->t;
    wj_ptx unit = compute_unit(e), wave = wave_index(t);
    wj_ptx id = add_field(t, add_field(t, "0", wave, 2, 3, 0), wave, 0, 2, facts->simd_id_at);
    for (unsigned i = 0; i < WJ_UNIT_FIELDS; i++) {
        wj_unit_field field = wj_unit_fields[facts->workgroup_processors][i];
        id = add_field(t, id, unit, facts->chiplet_bits + field.first, field.count, field.at);
    }
    return id;
}

static wj_ptx workgroup_info(wj_ptx_emitter *e, unsigned at) {
    wj_ptx_text *t = e->t;
    wj_ptx first =
        WJ_B32(t, "selp.u32", "0x80000000", "0", WJ_TEST(t, "setp.eq.u32", wave_index(t), "0"));
    return WJ_B32(t, "or.b32", at ? add_field(t, first, wave_index(t), 0, 5, at) : "0",
                  count_waves(e));
}

static wj_ptx ids_yz(wj_ptx_text *t, unsigned enables) {
    wj_ptx ids = "0";
    if (enables & (WJ_ENABLE_WORKGROUP_Y | WJ_ENABLE_WORKGROUP_Z))
        ids = add_field(t, ids, workgroup_id(t, 1), 0, 16, 0);
    return enables & WJ_ENABLE_WORKGROUP_Z ? add_field(t, ids, workgroup_id(t, 2), 0, 16, 16) : ids;
}

static wj_ptx is_active(wj_ptx_emitter *e, unsigned half) {
    return WJ_TEST(e->t, "setp.lt.u32", item_of(e, half), count_items(e));
}

static wj_ptx value_of(wj_ptx_emitter *e, source from) {
    wj_ptx_text *t = e->t;
    const wj_target_facts *facts = &wj_facts[e->request->target];
    switch (from.kind) {
    case PARAMETER: return wj_ptx_parameter(t, WJ_PTX_B32, from.value);
    case WORKGROUP_ID: return workgroup_id(t, from.value);
    case EXEC: return WJ_B32(t, "vote.sync.ballot.b32", is_active(e, from.value), "-1");
    case WAVE: return wave_index(t);
    case INFO: return workgroup_info(e, facts->wave_id_at);
    case IDS_YZ: return ids_yz(t, e->request->setup.system_enables);
    case DISPATCH:
        return add_field(t, wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_DISPATCH_BITS), wave_index(t), 0,
                         5, 25);
    case HW_ID: return hardware_id(e, facts);
    case CHIPLET: return add_field(t, "0", compute_unit(e), 0, facts->chiplet_bits, 0);
    default: return wj_ptx_k(t, from.value);
    }
}

wj_ptx wj_ptx_own_bit(wj_ptx_text *t, wj_ptx bits) {
    return WJ_TEST(t, "setp.ne.u32", WJ_B32(t, "and.b32", "%own", bits), "0");
}

static void start_scalar(wj_ptx_emitter *e, unsigned reg, source from, unsigned forms) {
    wj_ptx_text *t = e->t;
    if (forms & WJ_NEEDS_BITS)
        wj_ptx_line(t, "mov.b32 %%s%u, %s", reg, value_of(e, from));
    if (forms & WJ_NEEDS_OWN_BIT)
        wj_ptx_line(t, "mov.pred %%m%u, %s", reg,
                    from.kind == EXEC ? is_active(e, from.value)
                                      : wj_ptx_own_bit(t, value_of(e, from)));
}

void wj_ptx_heed_stop(wj_ptx_text *t) {
    wj_ptx asked = wj_ptx_fresh(t, WJ_PTX_B32);
    wj_ptx_line(t, "ld.volatile.global.u32 %s, [%s]", asked,
                wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_STOP));
    wj_ptx_line(t, "@%s exit", wj_ptx_any(t, WJ_TEST(t, "setp.ne.u32", asked, "0")));
}

static wj_ptx lock_of(wj_ptx_text *t, wj_ptx slot) {
    return wj_ptx_format(
        t, "[%s + %u]",
        WJ_B64(t, "mad.wide.u32", slot, "4", wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_RECORD)),
        WJ_RECORD_SCRATCH_LOCKS);
}

// The first wave looks for a free slot. Nearly always, that of its workgroup's number is.
static void find_slot(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    wj_ptx slots = wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_SCRATCH_SLOTS);
    wj_ptx slot = wj_ptx_copy(t, WJ_PTX_B32, WJ_B32(t, "rem.u32", workgroup_index(t), slots));
    wj_ptx again = wj_ptx_label(t), found = wj_ptx_label(t);
    wj_ptx_place(t, again);
    wj_ptx was = wj_ptx_copy(t, WJ_PTX_B32, "1");
    wj_ptx_line(t, "@%s atom.acquire.gpu.global.exch.b32 %s, %s, 1",
                WJ_TEST(t, "setp.eq.u32", "%lane", "0"), was, lock_of(t, slot));
    wj_ptx_line(t, "@%s bra.uni %s", wj_ptx_any(t, WJ_TEST(t, "setp.eq.u32", was, "0")), found);
    wj_ptx_heed_stop(t);
    wj_ptx_line(t, "rem.u32 %s, %s, %s", slot, WJ_B32(t, "add.u32", slot, "1"), slots);
    wj_ptx_line(t, "bra.uni %s", again);
    wj_ptx_place(t, found);
    wj_ptx_line(t, "st.shared.v2.u32 [wj_shared + %u], {%s, %s}", WJ_PTX_SCRATCH_SLOT, slot,
                count_waves(e));
}

// If the first wave is stopped as it looks, the others share slot 0 until they are too.
static void take_scratch(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    wj_ptx met = wj_ptx_label(t);
    wj_ptx_line(t, "@%s bra.uni %s", WJ_TEST(t, "setp.ne.u32", wave_index(t), "0"), met);
    t->is_conditional = true;
    wj_ptx_line(t, "st.shared.u32 [wj_shared + %u], 0", WJ_PTX_SCRATCH_SLOT);
    find_slot(e);
    t->is_conditional = false;
    wj_ptx_place(t, met);
    wj_ptx_line(t, "bar.sync 0");
    wj_ptx slot =
        WJ_B32(t, "ld.shared.u32", wj_ptx_format(t, "[wj_shared + %u]", WJ_PTX_SCRATCH_SLOT));
    wj_ptx wave =
        WJ_B32(t, "mad.lo.u32", slot, wj_ptx_k(t, wj_ptx_waves(e->request)), wave_index(t));
    wj_ptx bytes = WJ_B32(t, "mul.lo.u32", wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_PRIVATE_BYTES),
                          wj_ptx_k(t, e->request->lanes));
    wj_ptx_line(t, "mad.wide.u32 %%scratch, %s, %s, %s", wave, bytes,
                wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_SCRATCH));
}

// Every wave writes all the zeros, so that none waits for another.
static void pad_lds(wj_ptx_text *t) {
    wj_ptx end = WJ_B32(t, "add.u32", "%shared", wj_ptx_parameter(t, WJ_PTX_B32, WJ_PTX_LDS_BYTES));
    wj_ptx_line(t, "st.shared.v4.u32 [%s + %u], {0, 0, 0, 0}", end, WJ_PTX_LDS);
}

void wj_ptx_start(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    wj_ptx_line(t, "setp.eq.u32 %s, 0, 0; setp.ne.u32 %s, 0, 0", wj_ptx_yes, wj_ptx_no);
    wj_ptx_line(t, "mov.u32 %%lane, %%laneid; shl.b32 %%own, 1, %%lane");
    wj_ptx_line(t, "mov.u32 %%shared, wj_shared; mov.u32 %%rounds, 0");
    if (e->request->has_partial_workgroups)
        wj_ptx_line(t, "@%s exit", WJ_TEST(t, "setp.ge.u32", wave_index(t), count_waves(e)));
    if (e->request->setup.private_bytes)
        take_scratch(e);
    wj_ptx_start_turns(e);
    if (e->pads_lds)
        pad_lds(t);
    source all[WJ_FIRST_VECTOR];
    find_sources(e->request, all);
    for (unsigned reg = 0; reg < WJ_KERNEL_REGISTERS; reg++) {
        unsigned forms = e->demand->by_definition[e->kernel->blocks->at_start[reg]];
        unsigned row = reg - WJ_FIRST_VECTOR;
        if (reg < WJ_FIRST_VECTOR)
            start_scalar(e, reg, all[reg], forms);
        for (unsigned half = 0; reg >= WJ_FIRST_VECTOR && forms && half < e->halves; half++)
            wj_ptx_line(t, "mov.b32 %%v%u, %s", 2 * row + half,
                        row < e->request->setup.id_rows ? work_item_ids(e, row, half) : "0");
    }
}

// The last wave gives the workgroup's scratch back.
void wj_ptx_finish(wj_ptx_emitter *e) {
    wj_ptx_text *t = e->t;
    if (e->request->setup.private_bytes) {
        wj_ptx live = wj_ptx_fresh(t, WJ_PTX_B32);
        wj_ptx_line(t, "bar.warp.sync -1");
        wj_ptx_line(t, "@%s exit", WJ_TEST(t, "setp.ne.u32", "%lane", "0"));
        wj_ptx_line(t, "atom.acq_rel.cta.shared.add.u32 %s, [wj_shared + %u], -1", live,
                    WJ_PTX_LIVE_WAVES);
        wj_ptx slot =
            WJ_B32(t, "ld.shared.u32", wj_ptx_format(t, "[wj_shared + %u]", WJ_PTX_SCRATCH_SLOT));
        wj_ptx_line(t, "@%s st.release.gpu.global.u32 %s, 0", WJ_TEST(t, "setp.eq.u32", live, "1"),
                    lock_of(t, slot));
    }
    wj_ptx_line(t, "exit");
}
