#include "base/device.h"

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
        if (count > 1 && !device->hive_id && device->sdma_xgmi_engines)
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
