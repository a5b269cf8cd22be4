#include "check/lanes.h"

#include "check/source_lines.h"
#include "exec/step.h"
#include "object/loaded.h"

static void record_frames(wj_lane_record *record, const wj_calls *calls, uint64_t base) {
    record->depth = calls->depth + 1;
    for (unsigned i = 0; i <= calls->depth; i++) {
        unsigned level = calls->depth - i;
        if (i)
            record->frames[i].offset = calls->returns[level] - sizeof(uint32_t) - base;
        record->frames[i].stack_pointer = level ? calls->stack_pointers[level - 1] : 0;
    }
}

wj_lane_record *wj_record_lane(const wj_kernel_code *kernel, const wj_wave *wave, uint64_t pc,
                               int lane) {
    wj_region loaded;
    uint64_t active = wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes;
    if ((lane < 0 && !active) || wave->calls.depth > WJ_MOST_CALLS || !wj_has_variables(kernel) ||
        !wj_code_object_at(kernel->memory, pc, &loaded))
        return NULL;
    size_t dwords = WJ_MIN(wave->private_bytes + 3, WJ_MOST_PRIVATE_BYTES) / 4;
    size_t size = wj_round_up(sizeof(wj_lane_record) + 4 * dwords, 8);
    wj_lane_record *record = wj_allocate(1, size);
    *record = (wj_lane_record){.record.size = (uint32_t)size,
                               .kernel = kernel->entry - loaded.base,
                               .private_aperture = wave->config->scratch_aperture,
                               .target = kernel->target,
                               .lanes = wave->lanes,
                               .lane = (uint32_t)(lane < 0 ? __builtin_ctzll(active) : lane),
                               .has_registers = kernel->keeps_registers,
                               .scales_stack = kernel->scales_stack,
                               .frames[0].offset = pc - loaded.base};
    record_frames(record, &wave->calls, loaded.base);
    memcpy(record->scalars, wave->scalars, sizeof record->scalars);
    for (size_t i = 0; i < WJ_LANE_VECTORS && record->has_registers; i++)
        record->vectors[i] = wave->vectors[i][record->lane];
    for (size_t i = 0; i < dwords; i++)
        memcpy(record->private_memory + 4 * i, wave->scratch + 4 * (i * wave->lanes + record->lane),
               4);
    return record;
}
