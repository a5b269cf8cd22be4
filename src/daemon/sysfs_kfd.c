#include "daemon/sysfs.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define TOPOLOGY "sys/devices/virtual/kfd/kfd/topology"

enum { HEAP_SYSTEM = 0, HEAP_VISIBLE_VRAM = 1, HEAP_HIDDEN_VRAM = 2 };
enum { CACHE_DATA = 1, CACHE_OF_COMPUTE_UNIT = 8 };
enum { LINK_ENABLED = 1 };
static const uint32_t first_simd_id = 0x80000000;

typedef struct {
    const char *key;
    uint64_t value;
} property;

typedef struct {
    uint32_t type;
    uint32_t weight;
    uint32_t megabytes_per_second;
} link_kind;

static const link_kind pcie = {2, 20, 32000};
static const link_kind xgmi = {11, 15, 50000};
static const link_kind within_socket = {11, 13, 819200};

static void write_properties(wj_tree *tree, const property *properties, size_t count) {
    char text[4096]; // Readers take one page.
    size_t length = 0;
    for (size_t i = 0; i < count && length < sizeof text; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s %" PRIu64 "\n",
                                   properties[i].key, properties[i].value);
    wj_tree_file(tree, "properties", "%s", text);
}

// As in Linux's kfd_topology.c, a link recommends all the SDMA engines of its kind. But eight
// discrete GPUs that are made of chiplets have one engine for each peer.
static uint32_t recommended_engines(const wj_machine *machine, uint32_t from, uint32_t to) {
    enum { BOARD = 8, HALF_THE_ENGINES = 6 };
    static const uint8_t engine_to_peer[BOARD][BOARD] = {
        {0, 14, 12, 2, 4, 8, 10, 6}, {14, 0, 2, 10, 8, 4, 6, 12}, {10, 2, 0, 12, 14, 6, 4, 8},
        {2, 12, 10, 0, 6, 14, 8, 4}, {4, 8, 14, 6, 0, 10, 12, 2}, {8, 4, 6, 14, 12, 0, 2, 10},
        {10, 6, 4, 8, 12, 2, 0, 14}, {6, 12, 8, 4, 2, 10, 14, 0},
    };
    const wj_device *device = &machine->devices[(from ? from : to) - 1];
    uint32_t count = device->sdma_xgmi_engines;
    if (!from || !to || !count)
        return (uint32_t)wj_low_bits(device->sdma_engines);
    uint32_t all = (uint32_t)(wj_low_bits(count) << device->sdma_engines);
    if (machine->count != BOARD || device->chiplets <= 1 || device->integrated ||
        count < HALF_THE_ENGINES)
        return all;
    uint32_t one = 1U << (engine_to_peer[from - 1][to - 1] >> (count == HALF_THE_ENGINES));
    return one & all ? one : all;
}

// Node 0 is the host.
static void write_link(wj_tree *tree, const wj_machine *machine, uint32_t from, uint32_t index,
                       uint32_t to) {
    const wj_device *model = &machine->devices[0];
    bool shares_fabric = model->integrated && model->capability & WJ_CAPABILITY_COHERENT_HOST;
    link_kind kind = from && to ? xgmi : shares_fabric ? within_socket : pcie;
    const property properties[] = {
        {"type", kind.type},
        {"version_major", 0},
        {"version_minor", 0},
        {"node_from", from},
        {"node_to", to},
        {"weight", kind.weight},
        {"min_latency", 0},
        {"max_latency", 0},
        {"min_bandwidth", kind.megabytes_per_second},
        {"max_bandwidth", kind.megabytes_per_second},
        {"recommended_transfer_size", 0},
        {"recommended_sdma_engine_id_mask", recommended_engines(machine, from, to)},
        {"flags", LINK_ENABLED},
    };
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/io_links/%u", from, index);
    write_properties(tree, properties, WJ_COUNT(properties));
}

static void write_memory(wj_tree *tree, uint32_t node, uint32_t heap, uint64_t bytes,
                         uint32_t width, uint32_t clock_mhz) {
    const property properties[] = {
        {"heap_type", heap}, {"size_in_bytes", bytes},   {"flags", 0},
        {"width", width},    {"mem_clk_max", clock_mhz},
    };
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/mem_banks/0", node);
    write_properties(tree, properties, WJ_COUNT(properties));
}

// Runtimes look only at the caches of the first compute unit.
static void write_cache(wj_tree *tree, uint32_t node, uint32_t level, uint32_t kib,
                        uint32_t line_bytes, uint32_t ways) {
    const property properties[] = {
        {"processor_id_low", first_simd_id},
        {"level", level},
        {"size", kib},
        {"cache_line_size", line_bytes},
        {"cache_lines_per_tag", 0},
        {"association", ways},
        {"latency", 0},
        {"type", CACHE_DATA | CACHE_OF_COMPUTE_UNIT},
        {"sibling_map", 1},
    };
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/caches/%u", node, level - 1);
    write_properties(tree, properties, WJ_COUNT(properties));
}

// Linux makes these for every node, and SMI tells nothing of a node's peers without the last.
static void write_empty_folders(wj_tree *tree, uint32_t node) {
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/caches", node);
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/perf", node);
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/io_links", node);
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u/p2p_links", node);
}

// Linux links the host to a GPU only if the host can see all its VRAM, and HIP goes by that.
static void write_host_node(wj_tree *tree, const wj_machine *machine) {
    uint32_t links = machine->devices[0].hides_vram ? 0 : machine->count;
    const property properties[] = {
        {"cpu_cores_count", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN)},
        {"simd_count", 0},
        {"mem_banks_count", 1},
        {"caches_count", 0},
        {"io_links_count", links},
        {"p2p_links_count", 0},
        {"cpu_core_id_base", 0},
        {"simd_id_base", 0},
        {"gfx_target_version", 0},
        {"vendor_id", 0},
        {"device_id", 0},
        {"location_id", 0},
        {"domain", 0},
        {"drm_render_minor", 0},
        {"hive_id", 0},
        {"max_engine_clk_ccompute", 3000},
    };
    wj_tree_enter(tree, TOPOLOGY "/nodes/0");
    wj_tree_file(tree, "gpu_id", "0\n");
    wj_tree_file(tree, "name", "\n");
    write_properties(tree, properties, WJ_COUNT(properties));
    write_empty_folders(tree, 0);
    write_memory(tree, 0, HEAP_SYSTEM, wj_host_memory_bytes(), 64, 3200);
    for (uint32_t gpu = 0; gpu < links; gpu++)
        write_link(tree, machine, 0, gpu, gpu + 1);
}

// From some version on, ROCr takes a queue's scratch back while kernels run, and trusts the
// firmware to say which still use it. The emulated one does not, so KFD names the version before.
static uint32_t firmware_for_runtimes(const wj_device *device) {
    uint32_t first =
        device->target < WJ_TARGET_COUNT ? wj_facts[device->target].reclaiming_firmware : 0;
    return first ? WJ_MIN(device->firmware_version, first - 1) : device->firmware_version;
}

static void write_gpu_node(wj_tree *tree, const wj_machine *machine, uint32_t gpu) {
    const wj_device *device = &machine->devices[gpu];
    uint32_t node = gpu + 1;
    uint32_t links = 0;
    write_link(tree, machine, node, links++, 0);
    for (uint32_t peer = 0; peer < machine->count; peer++)
        if (peer != gpu)
            write_link(tree, machine, node, links++, peer + 1);
    write_memory(tree, node, device->hides_vram ? HEAP_HIDDEN_VRAM : HEAP_VISIBLE_VRAM,
                 device->vram_bytes, device->vram_width, device->vram_clock_mhz);
    write_cache(tree, node, 1, device->l1_kib, device->l1_line_bytes, device->l1_ways);
    write_cache(tree, node, 2, device->l2_kib, device->l2_line_bytes, device->l2_ways);
    const property properties[] = {
        {"cpu_cores_count", 0},
        {"simd_count", (uint64_t)device->compute_units * device->simds_per_unit},
        {"mem_banks_count", 1},
        {"caches_count", 2},
        {"io_links_count", links},
        {"p2p_links_count", 0},
        {"cpu_core_id_base", 0},
        {"simd_id_base", first_simd_id},
        {"max_waves_per_simd", device->waves_per_simd},
        {"lds_size_in_kb", device->lds_kib},
        {"gds_size_in_kb", 0},
        {"num_gws", device->wave_barriers},
        {"wave_front_size", device->wave_size},
        {"array_count", (uint64_t)device->shader_engines * device->arrays_per_engine},
        {"simd_arrays_per_engine", device->arrays_per_engine},
        {"cu_per_simd_array", device->units_per_array},
        {"simd_per_cu", device->simds_per_unit},
        {"max_slots_scratch_cu", device->scratch_slots_per_unit},
        {"gfx_target_version", device->target_version},
        {"vendor_id", device->vendor_id},
        {"device_id", device->device_id},
        {"location_id", device->pci_location},
        {"domain", device->pci_domain},
        {"drm_render_minor", device->render_minor},
        {"hive_id", device->hive_id},
        {"num_sdma_engines", device->sdma_engines},
        {"num_sdma_xgmi_engines", device->sdma_xgmi_engines},
        {"num_sdma_queues_per_engine", device->sdma_queues_per_engine},
        {"num_cp_queues", device->compute_queues},
        {"max_engine_clk_fcompute", device->shader_clock_mhz},
        {"local_mem_size", 0}, // As in Linux, which gives the size in the memory bank.
        {"fw_version", firmware_for_runtimes(device)},
        {"capability", device->capability | WJ_DEBUG_CAPABILITIES},
        {"capability2", device->more_capability},
        {"debug_prop", device->debug_properties ?: WJ_DEBUG_PROPERTIES},
        {"sdma_fw_version", device->sdma_firmware_version},
        {"unique_id", device->unique_id},
        {"num_xcc", wj_device_equal_chiplets(device)},
        {"max_engine_clk_ccompute", 3000},
    };
    wj_tree_enter(tree, TOPOLOGY "/nodes/%u", node);
    wj_tree_file(tree, "gpu_id", "%u\n", device->gpu_id);
    wj_tree_file(tree, "name", "%s\n", device->chip_name);
    write_properties(tree, properties, WJ_COUNT(properties));
    write_empty_folders(tree, node);
}

void wj_sysfs_write_kfd(wj_tree *tree, const wj_machine *machine) {
    wj_tree_enter(tree, "dev");
    wj_tree_node(tree, "kfd");
    wj_tree_enter(tree, "sys/module/amdgpu");
    wj_tree_file(tree, "initstate", "live\n");
    wj_tree_enter(tree, "sys/class/kfd");
    wj_tree_link(tree, "kfd", "../../devices/virtual/kfd/kfd");
    wj_tree_enter(tree, TOPOLOGY);
    wj_tree_file(tree, "generation_id", "1\n");
    wj_tree_file(tree, "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
    write_host_node(tree, machine);
    for (uint32_t gpu = 0; gpu < machine->count; gpu++)
        write_gpu_node(tree, machine, gpu);
}
