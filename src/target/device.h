// What an emulated GPU looks like to programs. The presets come from targets.toml.
#pragma once

#include "target/target.h"

#include <stddef.h>
#include <stdint.h>

enum { WJ_MAX_GPUS = 8, WJ_MAX_COMPUTE_UNITS = 512, WJ_MAX_THREADS = 1024 };
enum { WJ_DRM_MAJOR = 226, WJ_PCI_ADDRESS_BYTES = 16 };

// The doorbell type and debug firmware: bits of `capability` that say how to talk to this driver.
#define WJ_DRIVER_CAPABILITIES (3U << 12 | 1U << 29)
// What the driver adds for debuggers: firmware, traps, their overrides, launch modes, precise
// faults and four address watches.
#define WJ_DEBUG_CAPABILITIES (1U << 29 | 0xfU << 15 | 1U << 7 | 2U << 8)
// Every wave says which dispatch it is of, and a watch may leave out any of an address's bits 0
// to 29.
#define WJ_DEBUG_PROPERTIES (1U << 10 | 29U << 4)
// The bit of `capability` that says that the host's and the GPU's caches are coherent.
enum { WJ_CAPABILITY_COHERENT_HOST = 1 << 28 };

// Records cross the daemon's socket, so they hold no pointers.
typedef struct {
    char name[16];    // As --gpu and --offload-arch spell it.
    char product[16]; // Such as "MI210".
    char chip_name[32];
    char marketing_name[64];
    wj_target target;
    uint32_t target_version; // 90010 for gfx90a.

    uint32_t gpu_id;
    uint32_t render_minor;
    uint32_t pci_domain;
    uint32_t pci_location; // Bus, device and function.
    uint64_t unique_id;
    uint64_t hive_id; // GPUs that share a nonzero one are joined by xGMI.

    uint32_t vendor_id;
    uint32_t device_id;
    uint32_t family_id;
    uint32_t chip_revision;
    uint32_t external_revision;
    uint32_t pci_revision;
    uint32_t firmware_version;
    uint32_t sdma_firmware_version;
    uint32_t capability; // KFD's bits.
    uint32_t more_capability;
    uint32_t debug_properties;

    uint32_t compute_units;
    uint32_t chiplets;
    uint32_t shader_engines; // In all chiplets.
    uint32_t arrays_per_engine;
    uint32_t units_per_array;
    uint32_t simds_per_unit;
    uint32_t waves_per_simd;
    uint32_t wave_size;
    uint32_t scratch_slots_per_unit;
    uint32_t lds_kib;
    uint32_t l1_kib;
    uint32_t l1_line_bytes;
    uint32_t l1_ways;
    uint32_t l2_kib;
    uint32_t l2_line_bytes;
    uint32_t l2_ways;

    uint64_t vram_bytes; // In a model of an APU, 0 leaves it to wj_machine_of.
    uint32_t integrated; // An APU, whose VRAM is the host's memory.
    uint32_t hides_vram; // The host cannot map it, as with a small BAR.
    uint32_t vram_type;  // AMDGPU_VRAM_TYPE_*.
    uint32_t vram_width;
    uint32_t vram_clock_mhz;
    uint32_t shader_clock_mhz;
    uint32_t wall_clock_khz;

    uint32_t compute_queues;
    uint32_t sdma_engines;
    uint32_t sdma_xgmi_engines;
    uint32_t sdma_queues_per_engine;
    uint32_t wave_barriers; // Global wave sync resources, which cooperative launches ask for.
} wj_device;

typedef struct {
    uint32_t count;
    wj_device devices[WJ_MAX_GPUS];
} wj_machine;

// Each target's own, by its number, and then the further products.
extern const wj_device wj_presets[WJ_PRESET_COUNT];

// The presets in order, then NULL. The first is the default.
const wj_device *wj_device_preset(size_t index);
// By target, product or marketing name, in either case.
const wj_device *wj_device_find_preset(const char *name);

// The preset of a target version. For one that has none, the default under that target's name.
wj_device wj_device_of_version(uint32_t target_version);

// Such as "0000:c1:00.0".
void wj_device_pci_address(const wj_device *device, char address[WJ_PCI_ADDRESS_BYTES]);

// As KFD shows them.
uint32_t wj_device_equal_chiplets(const wj_device *device);

// Changes the number of compute units, and arranges them in equal shader arrays.
void wj_device_set_compute_units(wj_device *device, uint32_t count);

uint64_t wj_host_memory_bytes(void);

// Makes `count` GPUs like `model`, each with its own identity, in one hive.
wj_machine wj_machine_of(const wj_device *model, uint32_t count);

// The index of the GPU with a KFD id, or -1.
int wj_machine_find(const wj_machine *machine, uint32_t gpu_id);
