#include "daemon/config.h"

#include "util/json/spelling.h"
#include "util/log.h"
#include "util/util.h"

#include <stdio.h>
#include <string.h>

enum { MOST_CHIPLETS = 8 };

// The members of vm.gpu.device that are members of a device record, as they stand.
#define FIELD(key, member, least, most)                                                            \
    {key, offsetof(wj_device, member), sizeof(((wj_device *)0)->member), least, most}

static const struct {
    const char *key;
    size_t offset;
    size_t size;
    uint64_t least;
    uint64_t most;
} fields[] = {
    // The later GPUs of a machine count up from these two.
    FIELD("gpu_id", gpu_id, 1, 65536 - WJ_MAX_GPUS),
    FIELD("drm_render_minor", render_minor, 128, 256 - WJ_MAX_GPUS),
    FIELD("location_id", pci_location, 0, UINT16_MAX),
    FIELD("domain", pci_domain, 0, UINT16_MAX),
    FIELD("unique_id", unique_id, 0, UINT64_MAX),
    FIELD("hive_id", hive_id, 0, UINT64_MAX),
    FIELD("vendor_id", vendor_id, 0, UINT16_MAX),
    FIELD("device_id", device_id, 1, UINT16_MAX),
    FIELD("family_id", family_id, 0, UINT16_MAX),
    FIELD("revision_id", chip_revision, 0, UINT8_MAX),
    FIELD("pci_revision_id", pci_revision, 0, UINT8_MAX),
    FIELD("fw_version", firmware_version, 0, UINT32_MAX),
    FIELD("sdma_fw_version", sdma_firmware_version, 0, UINT32_MAX),
    FIELD("capability", capability, 0, UINT32_MAX),
    FIELD("capability2", more_capability, 0, UINT32_MAX),
    FIELD("debug_prop", debug_properties, 0, UINT32_MAX),
    FIELD("simd_per_cu", simds_per_unit, 1, 8),
    FIELD("num_shader_arrays_per_engine", arrays_per_engine, 1, 4),
    FIELD("num_cu_per_sh", units_per_array, 1, WJ_MAX_COMPUTE_UNITS),
    FIELD("max_waves_per_simd", waves_per_simd, 1, 64),
    FIELD("wave_front_size", wave_size, 32, 64),
    FIELD("max_slots_scratch_cu", scratch_slots_per_unit, 1, 512),
    FIELD("lds_size_kb", lds_kib, 1, 512),
    FIELD("l1_size_kb", l1_kib, 1, 1 << 20),
    FIELD("l1_line_size", l1_line_bytes, 1, 4096),
    FIELD("l1_assoc", l1_ways, 0, 4096),
    FIELD("l2_size_kb", l2_kib, 1, 1 << 20),
    FIELD("l2_line_size", l2_line_bytes, 1, 4096),
    FIELD("l2_assoc", l2_ways, 0, 4096),
    FIELD("local_mem_size", vram_bytes, 16 << 20, UINT64_C(1) << 42),
    FIELD("vram_type", vram_type, 0, UINT8_MAX),
    FIELD("mem_width", vram_width, 1, 1 << 20),
    FIELD("mem_clk_max", vram_clock_mhz, 1, 1 << 20),
    FIELD("max_engine_clk_fcompute", shader_clock_mhz, 1, 4294),
    FIELD("num_cp_queues", compute_queues, 1, 1024),
    FIELD("num_sdma_engines", sdma_engines, 0, 16),
    FIELD("num_sdma_xgmi_engines", sdma_xgmi_engines, 0, 16),
    FIELD("num_sdma_queues_per_engine", sdma_queues_per_engine, 1, 64),
};

// In the order of their bits.
static const char *const sink_names[] = {"stderr", "stdout", "file"};

wj_config wj_config_default(void) {
    return (wj_config){.model = *wj_device_preset(0),
                       .gpus = 1,
                       .plugins = wj_json_object(),
                       .sinks = WJ_SINK_STDERR};
}

static uint64_t get_field(const wj_device *device, size_t index) {
    uint64_t value = 0;
    memcpy(&value, (const char *)device + fields[index].offset, fields[index].size);
    return value;
}

static bool read_target(const wj_json_place *vm, const wj_json_place *device, wj_device *model) {
    const char *architecture = NULL;
    uint64_t version = 0;
    if (!wj_json_read_text(vm, "arch", &architecture) ||
        !wj_json_read_number(device, "gfx_target_version", 60000, 999999, &version))
        return false;
    for (wj_target target = 0; architecture && !version && target < WJ_TARGET_COUNT; target++)
        if (strcasecmp(architecture, wj_identities[target].family) == 0)
            version = wj_presets[target].target_version;
    if (architecture && !version)
        return wj_json_reject(vm, "arch", "must be one of " WJ_FAMILY_NAMES ", not \"%s\"",
                              architecture);
    if (version)
        *model = wj_device_of_version((uint32_t)version);
    return true;
}

static bool read_product(const wj_json_place *vm, const wj_json_place *place, wj_device *model) {
    const char *name = NULL;
    if (!wj_json_read_text(place, "product", &name))
        return false;
    const wj_device *product = name ? wj_device_find_preset(name) : model;
    if (!product) { // Files may use the key for notes of their own.
        wj_log("the configuration's product \"%s\" is none that wavejit gpus lists, and is ignored",
               name);
        return true;
    }
    if (wj_json_member(vm, "arch") && !wj_json_member(place, "gfx_target_version") &&
        strcmp(wj_identities[product->target].family, wj_identities[model->target].family) != 0)
        return wj_json_reject(place, "product", "is a %s, but vm.arch gives %s", product->name,
                              model->name);
    if (wj_json_member(place, "gfx_target_version") &&
        product->target_version != model->target_version)
        return wj_json_reject(place, "product", "is a %s, but gfx_target_version gives %s",
                              product->name, model->name);
    *model = *product;
    return true;
}

// "num_shader_engines" is KFD's count of shader arrays, and is given for one die of several.
static bool read_layout(const wj_json_place *place, wj_device *device) {
    uint64_t simds = (uint64_t)device->compute_units * device->simds_per_unit;
    uint64_t arrays = 0;
    if (!wj_json_read_number(place, "simd_count", device->simds_per_unit,
                             WJ_MAX_COMPUTE_UNITS * device->simds_per_unit, &simds) ||
        !wj_json_read_number(place, "num_shader_engines", 1, 128, &arrays))
        return false;
    if (simds % device->simds_per_unit)
        return wj_json_reject(place, "simd_count", "must be a multiple of simd_per_cu, which is %u",
                              device->simds_per_unit);
    uint32_t units = (uint32_t)(simds / device->simds_per_unit);
    if (!arrays) {
        if (units != device->compute_units)
            wj_device_set_compute_units(device, units);
        return true;
    }
    arrays = wj_round_up(arrays, device->arrays_per_engine);
    uint64_t room = arrays * device->units_per_array;
    uint64_t dies = wj_round_up(units, room) / room;
    uint32_t engines = (uint32_t)(dies * arrays / device->arrays_per_engine);
    if (engines != device->shader_engines)
        device->chiplets = (uint32_t)WJ_MIN(dies, MOST_CHIPLETS);
    device->compute_units = units;
    device->shader_engines = engines;
    return true;
}

static bool read_device(const wj_json_place *place, wj_device *device) {
    const wj_device preset = *device;
    for (size_t i = 0; i < WJ_COUNT(fields); i++) {
        uint64_t value = get_field(device, i);
        if (!wj_json_read_number(place, fields[i].key, fields[i].least, fields[i].most, &value))
            return false;
        memcpy((char *)device + fields[i].offset, &value, fields[i].size);
    }
    device->capability = (device->capability & ~WJ_DRIVER_CAPABILITIES) |
                         (preset.capability & WJ_DRIVER_CAPABILITIES);
    if (wj_device_find_preset(preset.name) && device->wave_size != preset.wave_size)
        return wj_json_reject(place, "wave_front_size", "must be %u on %s, not %u",
                              preset.wave_size, preset.name, device->wave_size);
    const char *name = preset.marketing_name;
    if (!wj_json_read_text(place, "marketing_name", &name))
        return false;
    if (strlen(name) >= sizeof device->marketing_name)
        return wj_json_reject(place, "marketing_name", "must have at most %zu bytes",
                              sizeof device->marketing_name - 1);
    memcpy(device->marketing_name, name, strlen(name) + 1);
    return read_layout(place, device);
}

static bool read_gpus(const wj_json_place *root, wj_config *config) {
    wj_json_place vm, gpu, device;
    uint64_t count = config->gpus;
    bool read = wj_json_enter(root, "vm", &vm) && wj_json_enter(&vm, "gpu", &gpu) &&
                wj_json_enter(&gpu, "device", &device) &&
                wj_json_read_number(&gpu, "num_gpus", 1, WJ_MAX_GPUS, &count) &&
                read_target(&vm, &device, &config->model) &&
                read_product(&vm, &device, &config->model) && read_device(&device, &config->model);
    config->gpus = (uint32_t)count;
    return read;
}

static bool read_plugins(const wj_json_place *root, wj_config *config) {
    wj_json_place plugins, options;
    if (!wj_json_enter(root, "plugins", &plugins))
        return false;
    if (!plugins.object)
        return true;
    json_object_object_foreach(plugins.object, name, value) {
        if (!wj_json_enter(&plugins, name, &options))
            return false;
        wj_json_add(config->plugins, name, value ? value : wj_json_object());
    }
    return true;
}

static bool add_sink(const wj_json_place *sinks, json_object *name, wj_config *config) {
    for (size_t i = 0; name && i < WJ_COUNT(sink_names); i++)
        if (strcmp(json_object_get_string(name), sink_names[i]) == 0) {
            config->sinks |= 1U << i;
            return true;
        }
    return wj_json_reject(sinks, "types", "may hold \"stderr\", \"stdout\" and \"file\", not %s",
                          wj_json_quote(name));
}

static bool read_sinks(const wj_json_place *root, wj_config *config) {
    wj_json_place sinks;
    if (!wj_json_enter(root, "sinks", &sinks) ||
        !wj_json_read_text(&sinks, "dir", &config->sink_folder))
        return false;
    json_object *types = wj_json_member(&sinks, "types");
    if (!types)
        return true;
    if (!json_object_is_type(types, json_type_array))
        return wj_json_reject(&sinks, "types", "must be an array, not %s", wj_json_quote(types));
    config->sinks = 0;
    for (size_t i = 0; i < json_object_array_length(types); i++)
        if (!add_sink(&sinks, json_object_array_get_idx(types, i), config))
            return false;
    if (config->sinks & WJ_SINK_FILE && !(config->sink_folder && *config->sink_folder))
        return wj_json_reject(&sinks, "dir", "must name a folder for the file sink");
    return true;
}

void wj_config_add_plugin(wj_config *config, const char *name) {
    if (!json_object_object_get(config->plugins, name))
        wj_json_add_object(config->plugins, name);
}

static void write_device(json_object *object, const wj_device *device) {
    wj_json_add_number(object, "gfx_target_version", device->target_version);
    if (strcmp(device->product, wj_presets[device->target].product) != 0)
        wj_json_add_text(object, "product", device->product);
    wj_json_add_text(object, "marketing_name", device->marketing_name);
    wj_json_add_number(object, "simd_count", device->compute_units * device->simds_per_unit);
    wj_json_add_number(object, "num_shader_engines",
                       device->shader_engines * device->arrays_per_engine);
    for (size_t i = 0; i < WJ_COUNT(fields); i++)
        if (fields[i].offset != offsetof(wj_device, vram_bytes) || device->vram_bytes)
            wj_json_add_number(object, fields[i].key, get_field(device, i));
}

static json_object *document_of(const wj_config *config) {
    json_object *root = wj_json_object();
    json_object *vm = wj_json_add_object(root, "vm");
    json_object *gpu = wj_json_add_object(vm, "gpu");
    wj_json_add_number(gpu, "num_gpus", config->gpus);
    write_device(wj_json_add_object(gpu, "device"), &config->model);
    wj_json_add(root, "plugins", json_object_get(config->plugins));
    json_object *sinks = wj_json_add_object(root, "sinks");
    json_object *types = wj_json_add_array(sinks, "types");
    for (size_t i = 0; i < WJ_COUNT(sink_names); i++)
        if (config->sinks >> i & 1)
            wj_json_add_text(types, NULL, sink_names[i]);
    if (config->sink_folder)
        wj_json_add_text(sinks, "dir", config->sink_folder);
    return root;
}

const char *wj_config_write(const wj_config *config) {
    return wj_json_format(document_of(config));
}

static void check_spelling(const wj_json_place *root) {
    wj_config defaults = wj_config_default();
    defaults.sink_folder = "";
    defaults.model.product[0] = '\0';
    json_object *known = document_of(&defaults);
    wj_json_add_text(json_object_object_get(known, "vm"), "arch", "");
    wj_json_check_spelling(root, known);
    json_object_put(known);
    json_object_put(defaults.plugins);
}

bool wj_config_read(wj_config *config, const char *path) {
    wj_json_place root;
    if (!wj_json_open(path, &root))
        return false;
    check_spelling(&root);
    return read_gpus(&root, config) && read_plugins(&root, config) && read_sinks(&root, config);
}
