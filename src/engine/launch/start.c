// In a short kernel, starting its waves is much of the time.
#include "engine/launch/start.h"

#include "engine/watch/watch.h"

enum { // In the descriptor's second resource word.
    WANTS_WORKGROUP_X = 1 << 7,
    WANTS_WORKGROUP_INFO = 1 << 10,
};

enum { USUAL_USER_SCALARS = WJ_MAX_USER_SCALARS / 2, ID_BITS = 10 };

// Writes the ids of a wave in a workgroup of `size`, to rows that are `pitch` dwords apart.
static void number_work_items(const wj_kernel *kernel, const uint32_t size[3], unsigned wave,
                              uint32_t *rows, unsigned pitch) {
    unsigned lanes = kernel->entry->key.lanes, first = wave * lanes;
    uint32_t id[3] = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
    for (unsigned lane = 0; lane < lanes; lane++) {
        for (unsigned row = 0; row < kernel->id_rows; row++)
            rows[row * pitch + lane] = id[row];
        if (kernel->facts->packed_ids)
            rows[lane] |= id[1] << ID_BITS | id[2] << 2 * ID_BITS;
        // Spare lanes start again, so that compiled code loads nothing extra for them.
        for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++)
            id[axis] = 0;
    }
}

void wj_plan_start(wj_kernel *kernel) {
    unsigned enables = kernel->system_enables, next = wj_field(enables, 1, 5);
    kernel->rdna = wj_generation(kernel->engine->config.target) >= 10;
    kernel->has_usual_start = next <= USUAL_USER_SCALARS && !(enables & WANTS_WORKGROUP_INFO) &&
                              !kernel->facts->architected_scratch;
    for (unsigned i = 0; i < 3; i++) {
        bool wanted = enables & WANTS_WORKGROUP_X << i && !kernel->facts->ids_in_trap_registers;
        kernel->workgroup_id_registers[i] = (uint8_t)(wanted ? next++ : WJ_SREG_LOOP_STATE);
    }
    kernel->after_ids = (uint8_t)next;
    unsigned lanes = kernel->entry->key.lanes;
    for (unsigned wave = 0; wave < kernel->info.waves; wave++)
        number_work_items(kernel, kernel->launch.workgroup, wave,
                          kernel->work_item_ids + wave * kernel->id_rows * lanes, lanes);
    const uint32_t *size = kernel->launch.workgroup;
    if (kernel->info.waves > 1 && size[0] * size[1] * size[2] % lanes == 0 &&
        !(enables & WANTS_WORKGROUP_INFO) && !(kernel->watches & WJ_WATCHES_OF_ACCESSES) &&
        !kernel->code->tiers.shuffles && kernel->code->tiers.mode != WJ_ENGINE_INTERPRETER)
        kernel->merged = wj_merged_for(kernel->entry, size, kernel->id_rows);
}

// HW_ID, or RDNA's HW_ID1: where a wave runs. A pair of RDNA's units counts as one.
static uint32_t hardware_id(unsigned unit, bool rdna) {
    if (rdna)
        return unit / 2 % 4 << 10 | unit / 8 % 2 << 16 | unit / 16 % 8 << 18;
    return unit % 16 << 8 | unit / 16 % 8 << 13;
}

static void assign_unit(const wj_kernel *kernel, uint32_t unit, wj_placement *place) {
    place->unit = unit;
    place->chiplet = unit & ((1U << kernel->facts->chiplet_bits) - 1);
    place->hardware_id = hardware_id(unit >> kernel->facts->chiplet_bits, kernel->rdna);
}

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place) {
    uint32_t work_items = 1;
    bool partial = false;
    place->index = index;
    assign_unit(kernel, (uint32_t)index % WJ_MAX(kernel->engine->config.compute_units, 1), place);
    for (unsigned i = 0; i < 3; i++) {
        uint32_t count = kernel->info.workgroups[i], whole = kernel->launch.workgroup[i];
        place->id[i] = (uint32_t)(index < count ? index : index % count);
        index = index < count ? 0 : index / count;
        place->size[i] = WJ_MIN(whole, kernel->launch.grid[i] - place->id[i] * whole);
        work_items *= place->size[i];
        partial |= place->size[i] != whole;
    }
    place->work_items = work_items;
    place->partial = partial;
    place->waves = partial ? (work_items - 1) / kernel->entry->key.lanes + 1 : kernel->info.waves;
}

// Within a row of the grid this needs no division. The last of a row may be partial.
void wj_place_next_workgroup(const wj_kernel *kernel, wj_placement *place) {
    if ((uint64_t)place->id[0] + 2 >= kernel->info.workgroups[0]) {
        wj_place_workgroup(kernel, place->index + 1, place);
        return;
    }
    place->index++;
    place->id[0]++;
    assign_unit(kernel,
                place->unit + 1 < kernel->engine->config.compute_units ? place->unit + 1 : 0,
                place);
}

static void set_pair(uint32_t *scalars, uint64_t value) {
    memcpy(scalars, &value, sizeof value);
}

void wj_join_launch(wj_wave *wave, const wj_kernel *kernel) {
    wj_engine *engine = kernel->engine;
    wave->launch = kernel->serial;
    wave->lanes = kernel->entry->key.lanes;
    wave->all_lanes = wj_low_bits(wave->lanes);
    wave->lds_bytes = kernel->info.lds_bytes;
    wave->private_bytes = kernel->private_bytes;
    if (kernel->watches & WJ_CHECK_MEMORY) {
        wave->lds_bytes = kernel->launch.lds_bytes;
        wave->private_bytes = WJ_MIN(kernel->launch.private_bytes, kernel->private_bytes);
    }
    wave->kernel = kernel;
    wave->watch = NULL;
    wave->handlers = kernel->code->tiers.handlers;
    wave->config = &engine->config;
    wave->sync = &engine->sync;
    wave->faulted = wave->awaits_sync = false;
    set_pair(wave->scalars + WJ_SREG_LDS_APERTURE, engine->config.lds_aperture);
    set_pair(wave->scalars + WJ_SREG_SCRATCH_APERTURE, engine->config.scratch_aperture);
    wave->scalars[WJ_SREG_GPR_ALLOC] = kernel->register_allocation;
    wave->scalars[WJ_SREG_LDS_ALLOC] = kernel->info.lds_bytes / 256 << 12;
}

static void start_other_scalars(uint32_t *scalars, const wj_kernel *kernel,
                                const wj_placement *place, unsigned index) {
    bool rdna = kernel->rdna;
    for (unsigned i = USUAL_USER_SCALARS; i < wj_field(kernel->system_enables, 1, 5); i++)
        scalars[i] = kernel->user_scalars[i];
    if (kernel->facts->ids_in_trap_registers) {
        scalars[WJ_SREG_TTMP + 7] = place->id[2] << 16 | (place->id[1] & UINT16_MAX);
        scalars[WJ_SREG_TTMP + 8] = index << 25;
        scalars[WJ_SREG_TTMP + 9] = place->id[0];
    }
    if (kernel->system_enables & WANTS_WORKGROUP_INFO) {
        scalars[kernel->after_ids] =
            (uint32_t)(index == 0) << 31 | (rdna ? index << 20 : 0) | place->waves;
        scalars[kernel->after_ids + 1] = 0;
    }
    scalars[WJ_SREG_CHIPLET] = place->chiplet;
    if (kernel->facts->architected_scratch)
        set_pair(scalars + (rdna ? WJ_SREG_SCRATCH_BASE : WJ_SREG_FLAT_SCRATCH),
                 WJ_SCRATCH_ADDRESS);
}

// Not inlined, so that the usual start saves no registers.
__attribute__((noinline)) static void start_unusually(wj_wave *wave, const wj_kernel *kernel,
                                                      const wj_placement *place, unsigned index) {
    unsigned lanes = wave->lanes;
    if (!kernel->has_usual_start)
        start_other_scalars(wave->scalars, kernel, place, index);
    if (place->partial)
        number_work_items(kernel, place->size, index, wave->vectors[0], WJ_MAX_LANES);
    for (unsigned row = 0; !place->partial && row < kernel->id_rows; row++)
        memcpy(wave->vectors[row], kernel->work_item_ids + (index * kernel->id_rows + row) * lanes,
               lanes * sizeof(uint32_t));
}

void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index) {
    uint32_t *scalars = wave->scalars;
    memcpy(scalars, kernel->user_scalars, USUAL_USER_SCALARS * sizeof *scalars);
    for (unsigned i = 0; i < 3; i++)
        scalars[kernel->workgroup_id_registers[i]] = place->id[i];
    scalars[kernel->after_ids] = 0; // The wave's offset in scratch.

    unsigned lanes = wave->lanes;
    uint64_t exec = wj_low_bits(WJ_MIN(place->work_items - index * lanes, lanes));
    set_pair(scalars + WJ_SREG_EXEC, exec);
    scalars[WJ_SREG_MODE] = kernel->entry->key.mode;
    scalars[WJ_SREG_TRAP_STATUS] = 0;
    scalars[WJ_SREG_HW_ID] = place->hardware_id | index / 4 | index % 4 << (kernel->rdna ? 8 : 4);
    scalars[WJ_SREG_WAVE_INDEX] = index;
    wave->repeated_polls = 0;
    wave->stall_places = wave->poll_pc = 0;
    scalars[WJ_SREG_PENDING] = 0;
    wave->resume = &kernel->entry->variants[exec == wave->all_lanes];
    if (!index && kernel->merged && !place->partial && wj_merged_is_useful(kernel->merged))
        wave->resume = &kernel->merged->first;
    if (place->partial || !kernel->has_usual_start || kernel->id_rows > 1)
        start_unusually(wave, kernel, place, index);
    else
        memcpy(wave->vectors[0], kernel->work_item_ids + index * lanes, lanes * sizeof(uint32_t));
}
