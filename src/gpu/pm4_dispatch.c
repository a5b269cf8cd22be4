#include "gpu/pm4_dispatch.h"

#include "gpu/dispatch.h"
#include "util/util.h"

#include <string.h>

enum { // Counted from the first compute register.
    START = 0x04,
    THREADS = 0x07,
    PROGRAM = 0x0c,
    RESOURCES1 = 0x12,
    RESOURCES2 = 0x13,
    SCRATCH_SIZE = 0x18,
    USER_DATA = 0x40,
};
enum { PARTIAL_GROUPS = 1 << 1, FROM_ORIGIN = 1 << 2, IN_WORK_ITEMS = 1 << 5, WAVE32 = 1 << 15 };

// The register gives each wave's share.
static uint32_t private_bytes(const uint32_t *registers, const wj_target_facts *facts,
                              bool wave32) {
    uint32_t bytes =
        wj_field(registers[SCRATCH_SIZE], 12, facts->scratch_size_bits) * facts->scratch_size_unit;
    return registers[RESOURCES2] & 1 ? bytes / (wave32 ? 32 : 64) : 0;
}

static bool set_grid(wj_launch *launch, const uint32_t *registers, const uint32_t size[3],
                     uint32_t initiator, unsigned bits) {
    bool fits = true;
    for (unsigned i = 0; i < 3; i++) {
        uint32_t whole = launch->workgroup[i] = wj_field(registers[THREADS + i], 0, bits);
        uint32_t last = initiator & PARTIAL_GROUPS ? wj_field(registers[THREADS + i], 16, 16) : 0;
        uint64_t items = (uint64_t)size[i] * whole - (size[i] && last ? whole - last : 0);
        launch->grid[i] = initiator & IN_WORK_ITEMS ? size[i] : (uint32_t)items;
        fits &= (initiator & IN_WORK_ITEMS || items <= UINT32_MAX) &&
                (initiator & FROM_ORIGIN || !registers[START + i]);
    }
    return fits;
}

bool wj_pm4_dispatch(wj_queue *queue, const uint32_t size[3], uint32_t initiator) {
    const uint32_t *registers = queue->pm4.registers;
    const wj_target_facts *facts = &wj_facts[queue->gpu->config.target];
    wj_launch_registers given = {registers[RESOURCES1], registers[RESOURCES2],
                                 registers[facts->resources3_register],
                                 .is_wave32 = facts->wave32 && initiator & WAVE32};
    memcpy(given.user_data, registers + USER_DATA, sizeof given.user_data);
    wj_launch launch = {
        .descriptor = (registers[PROGRAM] | (uint64_t)(uint8_t)registers[PROGRAM + 1] << 32) << 8,
        .registers = &given,
        .queue = queue->header_address,
        .lds_bytes = wj_field(given.resources2, 15, 9) * facts->lds_size_unit,
        .private_bytes = private_bytes(registers, facts, given.is_wave32),
    };
    if (!set_grid(&launch, registers, size, initiator, facts->thread_count_bits)) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_DIMENSIONS,
                      "a PM4 dispatch must start at 0, and have under 2^32 work-items each way");
        return false;
    }
    return wj_dispatch_start(queue, &launch, NULL, NULL);
}
