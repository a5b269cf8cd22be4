// The GPUs that --gpu names.
#include "base/device.h"
#include "base/util.h"

#include <string.h>
#include <strings.h>

// Bit 29, debug firmware, stays clear: ROCr then takes trap reports through the queue's signal.
enum {
    CAPABILITY_AQL_DOORBELL = 2 << 12,
    CAPABILITY_SRAM_ECC = 1 << 26,
    CAPABILITY_SVM = 1 << 27,
};

// clang-format off
#define ANY_GPU                                                                                    \
    .render_minor = 128, .pci_location = 0xc100, .vendor_id = 0x1002, .scratch_slots_per_unit = 32,\
    .wave_barriers = 64

#define INSTINCT                                                                                   \
    ANY_GPU, .family_id = 141, .arrays_per_engine = 1, .simds_per_unit = 4, .wave_size = 64,       \
    .capability = CAPABILITY_AQL_DOORBELL | CAPABILITY_SRAM_ECC | CAPABILITY_SVM, .vram_type = 6,  \
    .compute_queues = 24, .sdma_engines = 2, .sdma_queues_per_engine = 8

#define RADEON                                                                                     \
    ANY_GPU, .arrays_per_engine = 2, .units_per_array = 8, .simds_per_unit = 2, .wave_size = 32,   \
    .capability = CAPABILITY_AQL_DOORBELL | CAPABILITY_SVM, .waves_per_simd = 16, .lds_kib = 64,   \
    .chiplets = 1, .l1_line_bytes = 128, .vram_type = 9, .wall_clock_khz = 100000

static const wj_device presets[] = {
    {INSTINCT, .name = "gfx90a", .target = WJ_GFX90A, .target_version = 90010,
     .chip_name = "aldebaran", .marketing_name = "AMD Instinct MI210",
     .gpu_id = 0x9a00, .unique_id = 0x776a90a000000001, .device_id = 0x740f,
     .chip_revision = 1, .external_revision = 0x3d, .pci_revision = 2,
     .firmware_version = 78, .sdma_firmware_version = 8, .sdma_xgmi_engines = 3,
     .compute_units = 104, .chiplets = 1, .shader_engines = 8, .units_per_array = 14,
     .waves_per_simd = 8, .lds_kib = 64,
     .l1_kib = 16, .l1_line_bytes = 64, .l2_kib = 8192, .l2_line_bytes = 128,
     .vram_bytes = UINT64_C(65520) << 20, .vram_width = 4096, .vram_clock_mhz = 1600,
     .shader_clock_mhz = 1700, .wall_clock_khz = 25000},

    {INSTINCT, .name = "gfx908", .target = WJ_GFX908, .target_version = 90008,
     .chip_name = "arcturus", .marketing_name = "AMD Instinct MI100",
     .gpu_id = 0x9800, .unique_id = 0x776a908000000001, .device_id = 0x738c,
     .chip_revision = 2, .external_revision = 0x34, .pci_revision = 1,
     .firmware_version = 65, .sdma_firmware_version = 18, .sdma_xgmi_engines = 6,
     .compute_units = 120, .chiplets = 1, .shader_engines = 8, .units_per_array = 16,
     .waves_per_simd = 10, .lds_kib = 64,
     .l1_kib = 16, .l1_line_bytes = 64, .l2_kib = 8192, .l2_line_bytes = 64,
     .vram_bytes = UINT64_C(32752) << 20, .vram_width = 4096, .vram_clock_mhz = 1200,
     .shader_clock_mhz = 1502, .wall_clock_khz = 25000},

    {INSTINCT, .name = "gfx942", .target = WJ_GFX942, .target_version = 90402,
     .chip_name = "ip discovery", .marketing_name = "AMD Instinct MI300X",
     .gpu_id = 0x9420, .unique_id = 0x776a942000000001, .device_id = 0x74a1,
     .chip_revision = 1, .external_revision = 0x47,
     .firmware_version = 177, .sdma_firmware_version = 22, .sdma_xgmi_engines = 14,
     .compute_units = 304, .chiplets = 8, .shader_engines = 32, .units_per_array = 10,
     .waves_per_simd = 8, .lds_kib = 64,
     .l1_kib = 32, .l1_line_bytes = 128, .l2_kib = 4096, .l2_line_bytes = 128,
     .vram_bytes = UINT64_C(196592) << 20, .vram_width = 8192, .vram_clock_mhz = 1300,
     .shader_clock_mhz = 2100, .wall_clock_khz = 100000},

    {INSTINCT, .name = "gfx950", .target = WJ_GFX950, .target_version = 90500,
     .chip_name = "ip discovery", .marketing_name = "AMD Instinct MI355X",
     .gpu_id = 0x9500, .unique_id = 0x776a950000000001, .device_id = 0x75a3,
     .external_revision = 0x46,
     .firmware_version = 24, .sdma_firmware_version = 11, .sdma_xgmi_engines = 14,
     .compute_units = 256, .chiplets = 8, .shader_engines = 32, .units_per_array = 9,
     .waves_per_simd = 8, .lds_kib = 160,
     .l1_kib = 32, .l1_line_bytes = 128, .l2_kib = 4096, .l2_line_bytes = 128,
     .vram_bytes = UINT64_C(294896) << 20, .vram_width = 8192, .vram_clock_mhz = 2000,
     .shader_clock_mhz = 2400, .wall_clock_khz = 100000},

    {RADEON, .name = "gfx1030", .target = WJ_GFX1030, .target_version = 100300,
     .chip_name = "sienna_cichlid", .marketing_name = "AMD Radeon PRO W6800",
     .gpu_id = 0x1030, .unique_id = 0x776a103000000001, .device_id = 0x73a3, .family_id = 143,
     .chip_revision = 1, .external_revision = 0x29,
     .firmware_version = 118, .sdma_firmware_version = 83,
     .compute_queues = 8, .sdma_engines = 4, .sdma_queues_per_engine = 8,
     .compute_units = 60, .shader_engines = 4, .l1_kib = 16, .l2_kib = 4096, .l2_line_bytes = 128,
     .vram_bytes = UINT64_C(30704) << 20, .vram_width = 256, .vram_clock_mhz = 1000,
     .shader_clock_mhz = 2555},

    {RADEON, .name = "gfx1100", .target = WJ_GFX1100, .target_version = 110000,
     .chip_name = "ip discovery", .marketing_name = "AMD Radeon PRO W7900",
     .gpu_id = 0x1100, .unique_id = 0x776a110000000001, .device_id = 0x7448, .family_id = 145,
     .external_revision = 1,
     .firmware_version = 2250, .sdma_firmware_version = 21,
     .compute_queues = 8, .sdma_engines = 2, .sdma_queues_per_engine = 6,
     .compute_units = 96, .shader_engines = 6, .l1_kib = 32, .l2_kib = 6144, .l2_line_bytes = 128,
     .vram_bytes = UINT64_C(46064) << 20, .vram_width = 384, .vram_clock_mhz = 1124,
     .shader_clock_mhz = 1760},

    {RADEON, .name = "gfx1201", .target = WJ_GFX1201, .target_version = 120001,
     .chip_name = "ip discovery", .marketing_name = "AMD Radeon AI PRO R9700",
     .gpu_id = 0x1210, .unique_id = 0x776a120100000001, .device_id = 0x7551, .family_id = 152,
     .chip_revision = 1, .external_revision = 0x51, .pci_revision = 0xc0,
     .firmware_version = 2850, .sdma_firmware_version = 838,
     .compute_queues = 4, .sdma_engines = 2, .sdma_queues_per_engine = 6,
     .compute_units = 64, .shader_engines = 4, .l1_kib = 32, .l2_kib = 8192, .l2_line_bytes = 256,
     .vram_bytes = UINT64_C(30576) << 20, .vram_width = 256, .vram_clock_mhz = 1258,
     .shader_clock_mhz = 2350},
};
// clang-format on

const wj_device *wj_device_preset(size_t index) {
    return index < WJ_COUNT(presets) ? &presets[index] : NULL;
}

const char *wj_device_product(const wj_device *device) {
    const char *space = strrchr(device->marketing_name, ' ');
    return space ? space + 1 : device->marketing_name;
}

const wj_device *wj_device_find_preset(const char *name) {
    for (const wj_device *preset = presets; preset < presets + WJ_COUNT(presets); preset++)
        if (strcasecmp(name, preset->name) == 0 || strcasecmp(name, preset->marketing_name) == 0 ||
            strcasecmp(name, wj_device_product(preset)) == 0)
            return preset;
    return NULL;
}
