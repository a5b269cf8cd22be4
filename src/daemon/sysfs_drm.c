// The formats are those of Linux's pci-sysfs.c and amdgpu.
#include "daemon/sysfs.h"
#include "util/util.h"

#include <inttypes.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <unistd.h>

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

// The host is one NUMA node, so all its processors are near.
static void write_local_processors(wj_tree *tree) {
    unsigned count = (unsigned)WJ_MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    wj_tree_file(tree, "local_cpulist", count > 1 ? "0-%u\n" : "%u\n", count - 1);
    char mask[4096];
    int length = snprintf(mask, sizeof mask, "%" PRIx64, wj_low_bits((count - 1) % 32 + 1));
    for (unsigned words = (count - 1) / 32; words && length < (int)sizeof mask; words--)
        length += snprintf(mask + length, sizeof mask - (size_t)length, ",ffffffff");
    wj_tree_file(tree, "local_cpus", "%s\n", mask);
}

// lspci stops at a device that lacks these. There are no capabilities, interrupts or address
// ranges.
static void write_configuration_space(wj_tree *tree, const wj_device *device) {
    const uint16_t words[PCI_CFG_SPACE_SIZE / 2] = {
        [PCI_VENDOR_ID / 2] = (uint16_t)device->vendor_id,
        [PCI_DEVICE_ID / 2] = (uint16_t)device->device_id,
        [PCI_COMMAND / 2] = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER,
        [PCI_REVISION_ID / 2] = (uint16_t)device->pci_revision,
        [PCI_CLASS_DEVICE / 2] = 0x0380,
        [PCI_SUBSYSTEM_VENDOR_ID / 2] = (uint16_t)device->vendor_id,
        [PCI_SUBSYSTEM_ID / 2] = (uint16_t)device->device_id,
    };
    static const char none[] = "0x0000000000000000 0x0000000000000000 0x0000000000000000\n";
    wj_tree_bytes(tree, "config", words, sizeof words);
    wj_tree_file(tree, "irq", "0\n");
    wj_tree_file(tree, "resource", "%1$s%1$s%1$s%1$s%1$s%1$s%1$s", none); // Six BARs and the ROM.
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
    wj_tree_file(tree, "current_link_speed", "16.0 GT/s PCIe\n");
    wj_tree_file(tree, "current_link_width", "16\n");
    wj_tree_file(tree, "enable", "1\n");
    wj_tree_file(tree, "power_state", "D0\n");
    wj_tree_file(tree, "modalias", "pci:v%08Xd%08Xsv%08Xsd%08Xbc03sc80i00\n", device->vendor_id,
                 device->device_id, device->vendor_id, device->device_id);
    write_local_processors(tree);
    write_configuration_space(tree, device);
    wj_tree_file(tree, "uevent", "DRIVER=amdgpu\nPCI_ID=%04X:%04X\nPCI_SLOT_NAME=%s\n",
                 device->vendor_id, device->device_id, pci->address);
    wj_tree_link(tree, "subsystem", "../../../bus/pci");
    wj_tree_link(tree, "driver", "../../../bus/pci/drivers/amdgpu");
    wj_tree_enter(tree, "sys/%s/power", pci->path);
    wj_tree_file(tree, "runtime_status", "active\n");
    wj_tree_enter(tree, "sys/bus/pci/drivers/amdgpu");
    wj_tree_link(tree, pci->address, "../../../../%s", pci->path);
    wj_tree_enter(tree, "sys/bus/pci/devices");
    wj_tree_link(tree, pci->address, "../../../%s", pci->path);
    // RCCL finds the device two folders above its bus.
    wj_tree_enter(tree, "sys/devices/pci%s/pci_bus/%s", pci->bus, pci->bus);
    wj_tree_enter(tree, "sys/class/pci_bus");
    wj_tree_link(tree, pci->bus, "../../devices/pci%s/pci_bus/%s", pci->bus, pci->bus);
}

// What amdgpu adds, as far as it has a meaning here. Each GPU is one partition, and has one level
// of each clock.
static void write_driver_files(wj_tree *tree, const wj_device *device, const pci_names *pci) {
    wj_tree_enter(tree, "sys/%s", pci->path);
    wj_tree_file(tree, "unique_id", "%016" PRIx64 "\n", device->unique_id);
    wj_tree_file(tree, "product_name", "%s\n", device->marketing_name);
    wj_tree_file(tree, "mem_info_vram_total", "%" PRIu64 "\n", device->vram_bytes);
    wj_tree_file(tree, "mem_info_vis_vram_total", "%" PRIu64 "\n", device->vram_bytes);
    wj_tree_file(tree, "mem_info_gtt_total", "%" PRIu64 "\n", wj_host_memory_bytes());
    wj_tree_file(tree, "mem_info_gtt_used", "0\n"); // Not counted, but tools want both or neither.
    wj_tree_file(tree, "pp_dpm_sclk", "0: %uMhz *\n", device->shader_clock_mhz);
    wj_tree_file(tree, "pp_dpm_mclk", "0: %uMhz *\n", device->vram_clock_mhz);
    wj_tree_file(tree, "power_dpm_force_performance_level", "auto\n");
    wj_tree_file(tree, "current_compute_partition", "SPX\n");
    wj_tree_file(tree, "available_compute_partition", "SPX\n");
    wj_tree_file(tree, "current_memory_partition", "NPS1\n");
    wj_tree_file(tree, "available_memory_partition", "NPS1\n");
}

// Linux leaves out a version of 0.
static void write_firmware(wj_tree *tree, const wj_device *device, const pci_names *pci) {
    wj_tree_enter(tree, "sys/%s/fw_version", pci->path);
    if (device->firmware_version)
        wj_tree_file(tree, "mec_fw_version", "0x%08x\n", device->firmware_version);
    if (device->sdma_firmware_version)
        wj_tree_file(tree, "sdma_fw_version", "0x%08x\n", device->sdma_firmware_version);
}

// Only the nominal clocks. Nothing here has a temperature, a fan or a power supply to measure.
static void write_monitor(wj_tree *tree, const wj_device *device, uint32_t gpu,
                          const pci_names *pci) {
    wj_tree_enter(tree, "sys/%s/hwmon/hwmon%u", pci->path, gpu);
    wj_tree_file(tree, "name", "amdgpu\n");
    wj_tree_file(tree, "freq1_label", "sclk\n");
    wj_tree_file(tree, "freq1_input", "%u000000\n", device->shader_clock_mhz);
    wj_tree_file(tree, "freq2_label", "mclk\n");
    wj_tree_file(tree, "freq2_input", "%u000000\n", device->vram_clock_mhz);
    wj_tree_link(tree, "device", "../../../%s", pci->address);
}

// Each GPU has one link to every other.
static void write_hive(wj_tree *tree, const wj_machine *machine, uint32_t gpu,
                       const pci_names *pci) {
    const wj_device *device = &machine->devices[gpu];
    char each_peer[3 * WJ_MAX_GPUS + 1];
    for (size_t peer = 0; peer < machine->count; peer++)
        (void)snprintf(each_peer + 3 * peer, 4, "%02x ", peer != gpu);
    wj_tree_enter(tree, "sys/%s", pci->path);
    wj_tree_file(tree, "xgmi_device_id", "%" PRIu64 "\n", device->unique_id);
    wj_tree_file(tree, "xgmi_physical_id", "%u\n", gpu);
    wj_tree_file(tree, "xgmi_num_hops", "%s\n", each_peer);
    wj_tree_file(tree, "xgmi_num_links", "%s\n", each_peer);
    wj_tree_enter(tree, "sys/%s/xgmi_hive_info", pci->path);
    wj_tree_file(tree, "xgmi_hive_id", "%" PRIu64 "\n", device->hive_id);
    for (uint32_t peer = 0; peer < machine->count; peer++) {
        char name[NAME_BYTES];
        (void)snprintf(name, sizeof name, "node%u", peer + 1);
        pci_names member = name_pci_device(&machine->devices[peer]);
        wj_tree_link(tree, name, "../../../../%s", member.path);
    }
}

// The versions of a GPU's blocks, by which programs that drive it themselves choose registers.
static void write_block_versions(wj_tree *tree, const wj_device *device, const pci_names *pci) {
    static const unsigned ids[] = {11, 42, 108}; // Graphics and compute, SDMA, and the bus.
    static const char *const parts[] = {"major", "minor", "revision"};
    for (size_t block = 0; block < WJ_COUNT(ids) && device->target < WJ_TARGET_COUNT; block++) {
        wj_tree_enter(tree, "sys/%s/ip_discovery/die/0/%u/0", pci->path, ids[block]);
        for (size_t part = 0; part < WJ_COUNT(parts); part++)
            wj_tree_file(tree, parts[part], "%u\n",
                         wj_identities[device->target].block_versions[block][part]);
    }
}

static void write_drm_node(wj_tree *tree, const pci_names *pci, bool renders, uint32_t minor) {
    char name[NAME_BYTES], number[NAME_BYTES], by_path[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s%u", renders ? "renderD" : "card", minor);
    (void)snprintf(by_path, sizeof by_path, "pci-%s-%s", pci->address, renders ? "render" : "card");
    (void)snprintf(number, sizeof number, "%u:%u", WJ_DRM_MAJOR, minor);
    wj_tree_enter(tree, "dev/dri");
    wj_tree_node(tree, name);
    wj_tree_enter(tree, "dev/dri/by-path");
    wj_tree_link(tree, by_path, "../%s", name);
    wj_tree_enter(tree, "sys/%s/drm/%s", pci->path, name);
    wj_tree_file(tree, "dev", "%s\n", number);
    wj_tree_file(tree, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=dri/%s\n", WJ_DRM_MAJOR, minor, name);
    wj_tree_link(tree, "device", "../../../%s", pci->address);
    wj_tree_link(tree, "subsystem", "../../../../../class/drm");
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
        write_driver_files(tree, device, &pci);
        write_firmware(tree, device, &pci);
        write_monitor(tree, device, gpu, &pci);
        if (device->hive_id)
            write_hive(tree, machine, gpu, &pci);
        write_block_versions(tree, device, &pci);
        // libdrm tells GPUs apart by their cards, and merges those that have none.
        write_drm_node(tree, &pci, false, gpu);
        write_drm_node(tree, &pci, true, device->render_minor);
    }
    wj_tree_enter(tree, "sys/bus/pci/drivers/amdgpu");
    wj_tree_link(tree, "module", "../../../../module/amdgpu");
    wj_sysfs_write_usage(tree, machine, NULL);
}
