#include "target/device.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

const char *wj_target_name(wj_target target) {
    return wj_presets[target].name;
}

const wj_device *wj_device_preset(size_t index) {
    return index < WJ_PRESET_COUNT ? &wj_presets[index] : NULL;
}

const wj_device *wj_device_find_preset(const char *name) {
    for (const wj_device *preset = wj_presets; preset < wj_presets + WJ_PRESET_COUNT; preset++)
        if (strcasecmp(name, preset->name) == 0 || strcasecmp(name, preset->marketing_name) == 0 ||
            strcasecmp(name, preset->product) == 0)
            return preset;
    return NULL;
}

wj_device wj_device_of_version(uint32_t target_version) {
    for (size_t i = 0; wj_device_preset(i); i++)
        if (wj_device_preset(i)->target_version == target_version)
            return *wj_device_preset(i);
    wj_device device = *wj_device_preset(0);
    device.target_version = target_version;
    (void)snprintf(device.name, sizeof device.name, "gfx%u%x%x", target_version / 10000,
                   target_version / 100 % 100, target_version % 100);
    return device;
}

void wj_device_pci_address(const wj_device *device, char address[WJ_PCI_ADDRESS_BYTES]) {
    (void)snprintf(address, WJ_PCI_ADDRESS_BYTES, "%04x:%02x:%02x.%x", (uint16_t)device->pci_domain,
                   (uint8_t)(device->pci_location >> 8), device->pci_location >> 3 & 31,
                   device->pci_location & 7);
}

void wj_device_set_compute_units(wj_device *device, uint32_t count) {
    while (count % device->arrays_per_engine)
        device->arrays_per_engine--;
    while (count % (device->shader_engines * device->arrays_per_engine))
        device->shader_engines--;
    device->compute_units = count;
    device->units_per_array = count / (device->shader_engines * device->arrays_per_engine);
}

uint64_t wj_host_memory_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

wj_machine wj_machine_of(const wj_device *model, uint32_t count) {
    wj_machine machine = {.count = count};
    for (uint32_t i = 0; i < count; i++) {
        wj_device *device = &machine.devices[i];
        *device = *model;
        // As in Linux's amdgpu_amdkfd_xcp_memory_size, APUs divide half of the host's memory.
        if (!device->vram_bytes)
            device->vram_bytes = wj_host_memory_bytes() / 2 / count >> 20 << 20;
        device->gpu_id += i;
        device->render_minor += i;
        device->pci_location = (device->pci_location + (i << 8)) & 0xffff;
        // Zero stands for none.
        if (count > 1 && (!model->unique_id || model->unique_id > UINT64_MAX - count))
            device->unique_id = (model->unique_id ^ UINT64_C(1) << 62) - count;
        device->unique_id += i;
        if (count > 1 && !device->hive_id)
            device->hive_id = ~machine.devices[0].unique_id;
    }
    return machine;
}

int wj_machine_find(const wj_machine *machine, uint32_t gpu_id) {
    for (uint32_t i = 0; i < machine->count; i++)
        if (machine->devices[i].gpu_id == gpu_id)
            return (int)i;
    return -1;
}

// Runtimes divide by this, so a GPU whose size was changed may have to show fewer.
uint32_t wj_device_equal_chiplets(const wj_device *device) {
    uint32_t count = device->chiplets ?: 1;
    while (device->shader_engines % count || device->compute_units % count)
        count--;
    return count;
}
