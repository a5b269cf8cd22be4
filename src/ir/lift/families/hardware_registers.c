// s_getreg, s_setreg, and the instructions that set a field of MODE.
#include "ir/lift/integers.h"
#include "util/util.h"

enum { STATUS_EXECZ = 1 << 9, STATUS_VCCZ = 1 << 10, STATUS_VALID = 1 << 16 };
enum { PRIVILEGED_SCC_BIT = 9, SHORT_CLOCK_BITS = 20 };

static wj_value scalar(wj_lifter *l, uint32_t reg) {
    return wj_ir_get_scalar(l->ir, reg, 1);
}

static wj_value zero(wj_lifter *l, uint32_t unused) {
    return wj_ir_u32(l->ir, 0);
}

static wj_value chiplet(wj_lifter *l, uint32_t unused) {
    if (!l->facts->chiplet_bits)
        wj_unsupported(l);
    return scalar(l, WJ_SREG_CHIPLET);
}

static wj_value flag_if_empty(wj_lifter *l, unsigned mask, uint32_t flag) {
    wj_value any = wj_is_nonzero(l, wj_ir_get_scalar(l->ir, mask, l->lanes / 32));
    return wj_ir_select(l->ir, any, wj_ir_u32(l->ir, 0), wj_ir_u32(l->ir, flag));
}

static wj_value status(wj_lifter *l, uint32_t has_scc) {
    wj_value bits =
        wj_op_k(l, WJ_OP_OR, has_scc ? scalar(l, WJ_SREG_SCC) : zero(l, 0), STATUS_VALID);
    bits = wj_op2(l, WJ_OP_OR, bits, flag_if_empty(l, WJ_SREG_EXEC, STATUS_EXECZ));
    return wj_op2(l, WJ_OP_OR, bits, flag_if_empty(l, WJ_SREG_VCC, STATUS_VCCZ));
}

static wj_value scc_at(wj_lifter *l, uint32_t bit) {
    return wj_op_k(l, WJ_OP_SHL, scalar(l, WJ_SREG_SCC), bit);
}

// The top 16 bits of each aperture's address.
static wj_value apertures(wj_lifter *l, uint32_t unused) {
    wj_value scratch = wj_op_k(l, WJ_OP_SHR_U, scalar(l, WJ_SREG_SCRATCH_APERTURE + 1), 16);
    return wj_insert(l, scalar(l, WJ_SREG_LDS_APERTURE + 1), 0, 16, scratch);
}

static wj_value clock_dword(wj_lifter *l, uint32_t index) {
    return wj_dword(l, wj_ir_effect(l->ir, WJ_OP_CLOCK, WJ_NONE, WJ_CLOCK_SHADER), index);
}

static wj_value short_clock(wj_lifter *l, uint32_t unused) {
    return wj_bits(l, clock_dword(l, 0), 0, SHORT_CLOCK_BITS, false);
}

typedef struct {
    uint8_t id;
    wj_target_set targets;
    wj_value (*read)(wj_lifter *l, uint32_t argument);
    uint32_t argument;
    bool writable; // Then the argument is its place. Others are read-only outside a trap handler.
} hardware_register;

// Those that read zero count what is outstanding, which nothing ever is, or give hints.
static const hardware_register registers[] = {
    {1, WJ_GROUP_ALL, scalar, WJ_SREG_MODE, true},
    {2, ~WJ_GROUP_GFX12, status, true},
    {2, WJ_GROUP_GFX12, status, false},
    {3, ~WJ_GROUP_GFX12, scalar, WJ_SREG_TRAP_STATUS, true},
    {4, ~WJ_GROUP_GFX11_ON, scalar, WJ_SREG_HW_ID},
    {4, WJ_GROUP_GFX12, scc_at, PRIVILEGED_SCC_BIT},
    {5, WJ_GROUP_ALL, scalar, WJ_SREG_GPR_ALLOC},
    {6, WJ_GROUP_ALL, scalar, WJ_SREG_LDS_ALLOC},
    {7, WJ_GROUP_ALL, zero}, // IB_STS
    {15, ~WJ_GROUP_GFX12, apertures},
    {18, WJ_GROUP_GFX12, scalar, WJ_SREG_TRAP_STATUS, true}, // EXCP_FLAG_USER
    {20, WJ_GROUP_GFX9, chiplet},
    {20, WJ_GROUP_GFX10, scalar, WJ_SREG_SCRATCH_BASE, true},
    {21, WJ_GROUP_GFX10, scalar, WJ_SREG_SCRATCH_BASE + 1, true},
    {20, WJ_GROUP_GFX11_ON, scalar, WJ_SREG_SCRATCH_BASE},
    {21, WJ_GROUP_GFX11_ON, scalar, WJ_SREG_SCRATCH_BASE + 1},
    {23, WJ_GROUP_GFX10_ON, scalar, WJ_SREG_HW_ID},
    {24, WJ_GROUP_GFX10_ON, zero}, // HW_ID2
    {26, WJ_GROUP_GFX12, zero},    // SCHED_MODE
    {28, WJ_GROUP_GFX10_ON, zero}, // IB_STS2
    {29, WJ_GROUP_RDNA2 | WJ_GROUP_GFX11, short_clock},
    {29, WJ_GROUP_GFX12, clock_dword, 0},
    {30, WJ_GROUP_GFX12, clock_dword, 1},
};

// NULL for one that is not emulated.
static const hardware_register *named_register(const wj_lifter *l) {
    for (const hardware_register *r = registers; r < registers + WJ_COUNT(registers); r++)
        if (r->id == l->in->hwreg.id && wj_target_in(l->target, r->targets))
            return r;
    return NULL;
}

static wj_value get_register(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const hardware_register *r = named_register(l);
    if (!r)
        return wj_unsupported(l);
    unsigned first = l->in->hwreg.offset, count = l->in->hwreg.size;
    return wj_bits(l, r->read(l, r->argument), first, WJ_MIN(count, 32 - first), false);
}

static wj_value set_register(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const hardware_register *r = named_register(l);
    if (!r || !r->writable)
        return r ? WJ_NONE : wj_unsupported(l);
    wj_value changed =
        wj_insert(l, scalar(l, r->argument), l->in->hwreg.offset, l->in->hwreg.size, s[0]);
    uint64_t mode;
    if (r->argument == WJ_SREG_MODE && l->facts->exceptions_in_mode &&
        wj_ir_is_constant(l->ir, changed, &mode) && mode & WJ_MODE_EXCEPTIONS)
        return wj_unsupported(l); // Arithmetic raises none here.
    if (r->argument == WJ_SREG_MODE)
        wj_set_mode(l, changed);
    else
        wj_write_scalar(l, r->argument, changed);
    return WJ_NONE;
}

static wj_value set_mode_fields(wj_lifter *l, const wj_value *s, uint32_t first) {
    wj_set_mode(l, wj_insert(l, scalar(l, WJ_SREG_MODE), first, 4, s[0]));
    return WJ_NONE;
}

static wj_value skip_vectors(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value bit = wj_op2(l, WJ_OP_SHR_U, s[0], s[1]);
    wj_set_mode(l,
                wj_insert(l, scalar(l, WJ_SREG_MODE), __builtin_ctz(WJ_MODE_SKIP_VECTORS), 1, bit));
    return WJ_NONE;
}

const wj_meaning wj_hardware_registers_meanings[] = {
    {WJ_S_GETREG_B32, get_register},
    {WJ_S_SETREG_B32, set_register},
    {WJ_S_SETREG_IMM32_B32, set_register},
    {WJ_S_ROUND_MODE, set_mode_fields, WJ_MODE_ROUND_F32},
    {WJ_S_DENORM_MODE, set_mode_fields, WJ_MODE_DENORMALS_F32},
    {WJ_S_SETVSKIP, skip_vectors},
    {0},
};
