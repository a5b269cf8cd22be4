#include "base/device.h"

#include "base/util.h"

#include <string.h>

// Bit 29, debug firmware, stays clear: ROCr then takes trap reports through the queue's signal.
enum {
    CAPABILITY_AQL_DOORBELL = 2 << 12,
    CAPABILITY_SRAM_ECC = 1 << 26,
    CAPABILITY_SVM = 1 << 27,
};

static const wj_device presets[] = {
    {
        .name = "gfx90a",
        .chip_name = "aldebaran",
        .marketing_name = "AMD Instinct MI210",
        .target = WJ_GFX90A,
        .target_version = 90010,
        .gpu_id = 0x9a00,
        .render_minor = 128,
        .pci_location = 0xc100,
        .unique_id = 0x776a90a000000001,
        .vendor_id = 0x1002,
        .device_id = 0x740f,
        .family_id = 141,
        .chip_revision = 1,
        .external_revision = 0x3d,
        .pci_revision = 2,
        .firmware_version = 78,
        .sdma_firmware_version = 8,
        .capability = CAPABILITY_AQL_DOORBELL | CAPABILITY_SRAM_ECC | CAPABILITY_SVM,
        .compute_units = 104,
        .shader_engines = 8,
        .arrays_per_engine = 1,
        .units_per_array = 14,
        .simds_per_unit = 4,
        .waves_per_simd = 8,
        .wave_size = 64,
        .scratch_slots_per_unit = 32,
        .lds_kib = 64,
        .l1_kib = 16,
        .l1_line_bytes = 64,
        .l2_kib = 8192,
        .l2_line_bytes = 128,
        .vram_bytes = UINT64_C(65520) << 20,
        .vram_type = 6,
        .vram_width = 4096,
        .vram_clock_mhz = 1600,
        .shader_clock_mhz = 1700,
        .wall_clock_khz = 25000,
        .compute_queues = 24,
        .sdma_engines = 2,
        .sdma_xgmi_engines = 3,
        .sdma_queues_per_engine = 8,
        .wave_barriers = 64,
    },
};

const wj_device *wj_device_preset(size_t index) {
    return index < WJ_COUNT(presets) ? &presets[index] : NULL;
}

const wj_device *wj_device_find_preset(const char *name) {
    for (size_t i = 0; i < WJ_COUNT(presets); i++)
        if (strcmp(presets[i].name, name) == 0)
            return &presets[i];
    return NULL;
}

void wj_device_set_compute_units(wj_device *device, uint32_t count) {
    while (count % device->arrays_per_engine)
        device->arrays_per_engine--;
    while (count % (device->shader_engines * device->arrays_per_engine))
        device->shader_engines--;
    device->compute_units = count;
    device->units_per_array = count / (device->shader_engines * device->arrays_per_engine);
}

wj_machine wj_machine_of(const wj_device *model, uint32_t count) {
    wj_machine machine = {.count = count};
    for (uint32_t i = 0; i < count; i++) {
        wj_device *device = &machine.devices[i];
        *device = *model;
        device->gpu_id += i;
        device->render_minor += i;
        device->pci_location = (device->pci_location + (i << 8)) & 0xffff;
        device->unique_id += i;
        if (count > 1 && !device->hive_id)
            device->hive_id = ~model->unique_id;
    }
    return machine;
}

int wj_machine_find(const wj_machine *machine, uint32_t gpu_id) {
    for (uint32_t i = 0; i < machine->count; i++)
        if (machine->devices[i].gpu_id == gpu_id)
            return (int)i;
    return -1;
}
