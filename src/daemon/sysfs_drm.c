#include "base/util.h"
#include "daemon/sysfs.h"

#include <inttypes.h>
#include <stdio.h>

enum { NAME_BYTES = 64 };

typedef struct {
    char bus[8];                        // 0000:c1
    char address[WJ_PCI_ADDRESS_BYTES]; // 0000:c1:00.0
    char path[NAME_BYTES];              // Below /sys.
} pci_names;

static pci_names name_pci_device(const wj_device *device) {
    pci_names names;
    wj_device_pci_address(device, names.address);
    (void)snprintf(names.bus, sizeof names.bus, "%.7s", names.address);
    (void)snprintf(names.path, sizeof names.path, "devices/pci%s/%s", names.bus, names.address);
    return names;
}

static void write_pci_device(wj_tree *tree, const wj_device *device, const pci_names *pci) {
    wj_tree_enter(tree, "sys/%s", pci->path);
    wj_tree_file(tree, "vendor", "0x%04x\n", device->vendor_id);
    wj_tree_file(tree, "device", "0x%04x\n", device->device_id);
    wj_tree_file(tree, "subsystem_vendor", "0x%04x\n", device->vendor_id);
    wj_tree_file(tree, "subsystem_device", "0x%04x\n", device->device_id);
    wj_tree_file(tree, "revision", "0x%02x\n", device->pci_revision);
    wj_tree_file(tree, "class", "0x038000\n");
    wj_tree_file(tree, "numa_node", "0\n");
    wj_tree_file(tree, "max_link_speed", "16.0 GT/s PCIe\n");
    wj_tree_file(tree, "max_link_width", "16\n");
    wj_tree_file(tree, "uevent", "DRIVER=amdgpu\nPCI_ID=%04X:%04X\nPCI_SLOT_NAME=%s\n",
                 device->vendor_id, device->device_id, pci->address);
    wj_tree_link(tree, "subsystem", "../../../bus/pci");
    wj_tree_enter(tree, "sys/bus/pci/devices");
    wj_tree_link(tree, pci->address, "../../../%s", pci->path);
    // RCCL finds the device two folders above its bus.
    wj_tree_enter(tree, "sys/devices/pci%s/pci_bus/%s", pci->bus, pci->bus);
    wj_tree_enter(tree, "sys/class/pci_bus");
    wj_tree_link(tree, pci->bus, "../../devices/pci%s/pci_bus/%s", pci->bus, pci->bus);
}

// What amdgpu adds, as far as it has a meaning here. There are no sensors.
static void write_driver_files(wj_tree *tree, const wj_device *device, uint32_t gpu,
                               const pci_names *pci) {
    wj_tree_enter(tree, "sys/%s", pci->path);
    wj_tree_file(tree, "unique_id", "%016" PRIx64 "\n", device->unique_id);
    wj_tree_file(tree, "product_name", "%s\n", device->marketing_name);
    wj_tree_file(tree, "mem_info_vram_total", "%" PRIu64 "\n", device->vram_bytes);
    wj_tree_file(tree, "mem_info_vis_vram_total", "%" PRIu64 "\n", device->vram_bytes);
    wj_tree_file(tree, "pp_dpm_sclk", "0: %uMhz *\n", device->shader_clock_mhz);
    wj_tree_file(tree, "pp_dpm_mclk", "0: %uMhz *\n", device->vram_clock_mhz);
    wj_tree_file(tree, "power_dpm_force_performance_level", "auto\n");
    if (!device->hive_id)
        return;
    wj_tree_file(tree, "xgmi_device_id", "%" PRIu64 "\n", device->unique_id);
    wj_tree_file(tree, "xgmi_physical_id", "%u\n", gpu);
    wj_tree_enter(tree, "sys/%s/xgmi_hive_info", pci->path);
    wj_tree_file(tree, "xgmi_hive_id", "%" PRIu64 "\n", device->hive_id);
}

// The versions of a GPU's blocks, by which programs that drive it themselves choose registers.
static void write_block_versions(wj_tree *tree, const wj_device *device, const pci_names *pci) {
    static const unsigned ids[] = {11, 42, 108}; // Graphics and compute, SDMA, and the bus.
    static const uint8_t versions[WJ_TARGET_COUNT][WJ_COUNT(ids)][3] = {
        [WJ_GFX908] = {{9, 4, 1}, {4, 2, 2}, {7, 4, 1}},
        [WJ_GFX90A] = {{9, 4, 2}, {4, 4, 0}, {7, 4, 4}},
        [WJ_GFX942] = {{9, 4, 3}, {4, 4, 2}, {7, 9, 0}},
        [WJ_GFX950] = {{9, 5, 0}, {4, 4, 5}, {7, 9, 1}},
        [WJ_GFX1030] = {{10, 3, 0}, {5, 2, 0}, {3, 3, 0}},
        [WJ_GFX1100] = {{11, 0, 0}, {6, 0, 0}, {4, 3, 0}},
        [WJ_GFX1201] = {{12, 0, 1}, {7, 0, 1}, {6, 3, 1}},
    };
    static const char *const parts[] = {"major", "minor", "revision"};
    for (size_t block = 0; block < WJ_COUNT(ids) && device->target < WJ_TARGET_COUNT; block++) {
        wj_tree_enter(tree, "sys/%s/ip_discovery/die/0/%u/0", pci->path, ids[block]);
        for (size_t part = 0; part < WJ_COUNT(parts); part++)
            wj_tree_file(tree, parts[part], "%u\n", versions[device->target][block][part]);
    }
}

static void write_drm_node(wj_tree *tree, const pci_names *pci, const char *kind, uint32_t minor) {
    char name[NAME_BYTES];
    char number[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s%u", kind, minor);
    (void)snprintf(number, sizeof number, "%u:%u", WJ_DRM_MAJOR, minor);
    wj_tree_enter(tree, "dev/dri");
    wj_tree_node(tree, name);
    wj_tree_enter(tree, "sys/%s/drm/%s", pci->path, name);
    wj_tree_file(tree, "dev", "%s\n", number);
    wj_tree_file(tree, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=dri/%s\n", WJ_DRM_MAJOR, minor, name);
    wj_tree_link(tree, "device", "../../../%s", pci->address);
    wj_tree_enter(tree, "sys/class/drm");
    wj_tree_link(tree, name, "../../%s/drm/%s", pci->path, name);
    wj_tree_enter(tree, "sys/dev/char");
    wj_tree_link(tree, number, "../../%s/drm/%s", pci->path, name);
}

void wj_sysfs_write_drm(wj_tree *tree, const wj_machine *machine) {
    for (uint32_t gpu = 0; gpu < machine->count; gpu++) {
        const wj_device *device = &machine->devices[gpu];
        pci_names pci = name_pci_device(device);
        write_pci_device(tree, device, &pci);
        write_driver_files(tree, device, gpu, &pci);
        write_block_versions(tree, device, &pci);
        // libdrm tells GPUs apart by their cards, and merges those that have none.
        write_drm_node(tree, &pci, "card", gpu);
        write_drm_node(tree, &pci, "renderD", device->render_minor);
    }
    wj_sysfs_write_usage(tree, machine, NULL);
}
