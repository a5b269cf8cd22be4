#include "gpu/saved_wave.h"

#include "exec/scratch_slots.h"
#include "exec/step.h"
#include "isa/isa.h"

enum { HARDWARE_REGISTERS = 16, SAVED_SGPRS = WJ_SREG_VCC + 2 };
enum {
    STATUS_TRAP_EN = 1 << 6,
    STATUS_EXECZ = 1 << 9,
    STATUS_VCCZ = 1 << 10,
    STATUS_VALID = 1 << 16
};
enum { ACCUM_OFFSET_SHIFT = 24, ACCUM_OFFSET_UNIT = 4 };
// ROCr's trap handler keeps these in TTMP6, and the high half of a parked wave's place in TTMP11.
enum {
    TTMP_STOP = 6,
    IS_STOPPED = 1 << 30,
    WAS_HALTED = 1 << 29,
    TRAP_ID_SHIFT = 25,
    LAST_ID = 15
};
enum { TTMP_PARKED = 11, PARKED_SHIFT = 7 };
enum { TTMP_IDS = 8, TTMP_WAVE = 11, TTMP_PACKED_IDS = 7 };
#define IS_SET_UP (1U << 31)

typedef struct {
    uint8_t *lds;
    uint32_t *ttmps, *hardware, *sgprs;
    uint8_t *agprs, *vgprs;
} parts;

static const wj_context_layout *layout_of(const wj_wave *wave) {
    return wj_context_layout_of(wave->config->target);
}

static unsigned count_agprs(const wj_kernel_info *kernel) {
    return wj_facts[kernel->code.target].agprs ? kernel->agprs : 0;
}

static size_t lds_bytes_of(const wj_saved_wave *saved) {
    return saved->is_first ? saved->kernel->lds_bytes : 0;
}

size_t wj_saved_bytes(const wj_saved_wave *saved) {
    const wj_context_layout *layout = layout_of(saved->wave);
    size_t rows = saved->kernel->plain_vgprs + count_agprs(saved->kernel);
    return layout->gap + lds_bytes_of(saved) + sizeof saved->wave->debugged->ttmps +
           sizeof(uint32_t) * (HARDWARE_REGISTERS + layout->sgprs + rows * saved->wave->lanes);
}

static parts parts_of(const wj_saved_wave *saved) {
    const wj_context_layout *layout = layout_of(saved->wave);
    parts at = {.lds = saved->end - layout->gap - lds_bytes_of(saved),
                .vgprs = saved->end - wj_saved_bytes(saved)};
    at.ttmps = (uint32_t *)at.lds - WJ_COUNT(saved->wave->debugged->ttmps);
    at.hardware = at.ttmps - HARDWARE_REGISTERS;
    at.sgprs = at.hardware - layout->sgprs;
    at.agprs = at.vgprs + sizeof(uint32_t) * saved->kernel->plain_vgprs * saved->wave->lanes;
    return at;
}

static void copy(void *in_area, void *in_wave, size_t bytes, bool saves) {
    memcpy(saves ? in_area : in_wave, saves ? in_wave : in_area, bytes);
}

// All that has the same form on both sides.
static void copy_contents(const wj_saved_wave *saved, const parts *at, bool saves) {
    wj_wave *wave = saved->wave;
    wj_debugged_wave *own = wave->debugged;
    size_t row = sizeof(uint32_t) * wave->lanes;
    for (unsigned i = 0; i < saved->kernel->plain_vgprs; i++)
        copy(at->vgprs + i * row, wave->vectors[i], row, saves);
    for (unsigned i = 0; i < count_agprs(saved->kernel); i++)
        copy(at->agprs + i * row, wave->vectors[WJ_REG_AGPR0 + i], row, saves);
    copy(at->sgprs, wave->scalars, SAVED_SGPRS * sizeof(uint32_t), saves);
    copy(at->hardware + WJ_SAVED_M0, wave->scalars + WJ_SREG_M0, sizeof(uint32_t), saves);
    copy(at->hardware + WJ_SAVED_PC, &own->pc, sizeof own->pc, saves);
    copy(at->hardware + WJ_SAVED_EXEC, wave->scalars + WJ_SREG_EXEC, sizeof(uint64_t), saves);
    copy(at->hardware + WJ_SAVED_EXCEPTIONS, &own->exception_flags, sizeof(uint32_t), saves);
    copy(at->ttmps, own->ttmps, sizeof own->ttmps, saves);
    copy(at->lds, wave->lds, lds_bytes_of(saved), saves);
}

uint32_t wj_state_word(const wj_saved_wave *saved) {
    const wj_context_layout *layout = layout_of(saved->wave);
    const wj_kernel_info *kernel = saved->kernel;
    const wj_target_facts *facts = &wj_facts[kernel->code.target];
    uint32_t word = layout->state | (kernel->code.lanes == 32 ? layout->wave32 : 0) |
                    (kernel->vgprs * kernel->code.lanes / 64 / facts->vgpr_granule - 1) |
                    kernel->lds_bytes / facts->lds_size_unit << layout->lds_shift;
    if (facts->accum_offset)
        word |= (kernel->plain_vgprs / ACCUM_OFFSET_UNIT - 1) << ACCUM_OFFSET_SHIFT;
    return word;
}

// As the hardware does when it starts a wave for a debugger.
static void set_up_ttmps(const wj_saved_wave *saved) {
    const wj_context_layout *layout = layout_of(saved->wave);
    const uint32_t *scalars = saved->wave->scalars;
    wj_debugged_wave *own = saved->wave->debugged;
    if (wj_facts[saved->kernel->code.target].ids_in_ttmps) {
        memcpy(own->ttmps + TTMP_PACKED_IDS, scalars + WJ_SREG_TTMP + TTMP_PACKED_IDS,
               sizeof own->workgroup);
    } else {
        memcpy(own->ttmps + TTMP_IDS, own->workgroup, sizeof own->workgroup);
        own->ttmps[TTMP_WAVE] = scalars[WJ_SREG_WAVE_INDEX];
    }
    own->ttmps[layout->packet] |= saved->packet << layout->packet_shift;
    if (layout->marked)
        own->ttmps[layout->marked] |= IS_SET_UP;
    own->has_been_saved = true;
}

// As the trap handler does.
static void record_trap(wj_wave *wave) {
    const wj_context_layout *layout = layout_of(wave);
    wj_debugged_wave *own = wave->debugged;
    WJ_FOR_LANES (cause, own->causes)
        own->exception_flags |= layout->flags[cause];
    own->causes = 0;
    own->ttmps[TTMP_STOP] &= ~(uint32_t)(WAS_HALTED | LAST_ID << TRAP_ID_SHIFT);
    own->ttmps[TTMP_STOP] |= IS_STOPPED | (uint32_t)WJ_MIN(own->trap_id, LAST_ID) << TRAP_ID_SHIFT;
    if (!layout->parked_pc)
        return;
    own->ttmps[layout->parked_pc] = (uint32_t)own->pc;
    own->ttmps[TTMP_PARKED] &= ~((uint32_t)UINT16_MAX << PARKED_SHIFT);
    own->ttmps[TTMP_PARKED] |= wj_field(own->pc, 32, 16) << PARKED_SHIFT;
}

static uint32_t status_of(const wj_wave *wave) {
    bool has_exec = wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes;
    bool has_vcc = wj_read64(wave->scalars + WJ_SREG_VCC) & wave->all_lanes;
    return STATUS_VALID | STATUS_TRAP_EN | (has_exec ? 0 : STATUS_EXECZ) |
           (has_vcc ? 0 : STATUS_VCCZ);
}

uint32_t wj_save_wave(const wj_saved_wave *saved) {
    wj_wave *wave = saved->wave;
    const wj_context_layout *layout = layout_of(wave);
    const wj_debugged_wave *own = wave->debugged;
    parts at = parts_of(saved);
    if (!own->has_been_saved)
        set_up_ttmps(saved);
    if (own->causes)
        record_trap(wave);
    memset(at.sgprs, 0, (layout->sgprs + HARDWARE_REGISTERS) * sizeof(uint32_t));
    copy_contents(saved, &at, true);
    at.hardware[layout->mode] = wave->scalars[WJ_SREG_MODE];
    at.hardware[layout->control] |=
        (own->steps ? layout->steps : 0) | (own->heeds_watches ? layout->heeds_watches : 0);
    at.hardware[layout->status] = status_of(wave);
    at.hardware[WJ_SAVED_STATE] |=
        (wave->scalars[WJ_SREG_SCC] ? layout->scc : 0) | (own->is_halted ? layout->halt : 0);

    int slot = wj_move_scratch_to_slot(wave);
    uint32_t *flat_scratch =
        layout->flat_scratch ? at.hardware + layout->flat_scratch : at.sgprs + WJ_SREG_FLAT_SCRATCH;
    if (wj_facts[wave->config->target].architected_scratch)
        memcpy(flat_scratch, (const void *)&wave->scratch, sizeof wave->scratch);
    else if (layout->flat_scratch)
        memcpy(flat_scratch, wave->scalars + WJ_SREG_SCRATCH_BASE, sizeof(uint64_t));
    return (slot < 0 ? 0 : layout->has_scratch | (uint32_t)slot) |
           (saved->is_first ? layout->is_first : 0) | (saved->is_last ? layout->is_last : 0);
}

void wj_restore_wave(const wj_saved_wave *saved) {
    wj_wave *wave = saved->wave;
    const wj_context_layout *layout = layout_of(wave);
    wj_debugged_wave *own = wave->debugged;
    parts at = parts_of(saved);
    if (wj_facts[wave->config->target].architected_scratch && !layout->flat_scratch)
        memcpy(at.sgprs + WJ_SREG_FLAT_SCRATCH, wave->scalars + WJ_SREG_FLAT_SCRATCH,
               sizeof(uint64_t));
    copy_contents(saved, &at, false);
    own->steps = at.hardware[layout->control] & layout->steps;
    own->heeds_watches = at.hardware[layout->control] & layout->heeds_watches;
    own->is_halted = at.hardware[WJ_SAVED_STATE] & layout->halt;
    at.hardware[layout->control] &= ~(layout->steps | layout->heeds_watches);
    wave->scalars[WJ_SREG_MODE] = at.hardware[layout->mode];
    wave->scalars[WJ_SREG_SCC] = (at.hardware[WJ_SAVED_STATE] & layout->scc) != 0;
}

void wj_free_wave(wj_wave *wave) {
    const wj_context_layout *layout = layout_of(wave);
    wj_debugged_wave *own = wave->debugged;
    if (layout->parked_pc && own->ttmps[TTMP_STOP] & IS_STOPPED)
        own->pc = own->ttmps[layout->parked_pc] |
                  (uint64_t)wj_field(own->ttmps[TTMP_PARKED], PARKED_SHIFT, 16) << 32;
    // It takes that instruction again, which is then as it would have been with no debugger.
    if ((own->trap_id || own->has_fault) && own->pc == own->trapped_at + WJ_TRAP_BYTES)
        own->pc = own->trapped_at;
    *own =
        (wj_debugged_wave){.pc = own->pc,
                           .workgroup = {own->workgroup[0], own->workgroup[1], own->workgroup[2]},
                           .own_scratch = own->own_scratch};
}
