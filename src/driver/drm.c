// The table of DRM ioctls, and those through which libdrm learns about a GPU.
#include "driver/driver.h"
#include "driver/gem.h"
#include "driver/start.h"
#include "driver/syncobj_calls.h"
#include "util/log.h"
#include "util/util.h"

#include <drm/amdgpu_drm.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNSUPPORTED_QUERY 0
#define INVALID_QUERY SIZE_MAX // Linux refuses it too.

typedef union {
    uint32_t word;
    uint64_t bytes;
    struct drm_amdgpu_info_device device;
    struct drm_amdgpu_info_vram_gtt sizes;
    struct drm_amdgpu_memory_info memory;
    struct drm_amdgpu_info_vbios vbios;
} info_answer;

static void give_string(const char *text, char *buffer, __kernel_size_t *length) {
    if (buffer)
        strncpy(buffer, text, *length);
    *length = strlen(text);
}

static int get_version(wj_process *process, uint32_t gpu, void *argument) {
    (void)process, (void)gpu;
    struct drm_version *version = argument;
    version->version_major = 3;
    version->version_minor = 49;
    version->version_patchlevel = 0;
    give_string("amdgpu", version->name, &version->name_len);
    give_string("20150101", version->date, &version->date_len);
    give_string("AMD GPU", version->desc, &version->desc_len);
    return 0;
}

static int get_client(wj_process *process, uint32_t gpu, void *argument) {
    (void)process, (void)gpu;
    struct drm_client *client = argument;
    if (client->idx != 0)
        return EINVAL;
    *client = (struct drm_client){.auth = 1, .pid = (unsigned long)getpid(), .uid = getuid()};
    return 0;
}

// As for a GPU with no display.
static int get_capability(wj_process *process, uint32_t gpu, void *argument) {
    (void)process, (void)gpu;
    struct drm_get_cap *args = argument;
    switch (args->capability) {
    case DRM_CAP_PRIME: args->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT; return 0;
    case DRM_CAP_TIMESTAMP_MONOTONIC:
    case DRM_CAP_SYNCOBJ:
    case DRM_CAP_SYNCOBJ_TIMELINE: args->value = 1; return 0;
    default: args->value = 0; return EOPNOTSUPP;
    }
}

static struct drm_amdgpu_info_device describe(const wj_device *device) {
    struct drm_amdgpu_info_device info = {
        .device_id = device->device_id,
        .chip_rev = device->chip_revision,
        .external_rev = device->external_revision,
        .pci_rev = device->pci_revision,
        .family = device->family_id,
        .num_shader_engines = device->shader_engines,
        .num_shader_arrays_per_engine = device->arrays_per_engine,
        .gpu_counter_freq = device->wall_clock_khz,
        .max_engine_clock = device->shader_clock_mhz * UINT64_C(1000),
        .max_memory_clock = device->vram_clock_mhz * UINT64_C(1000),
        .cu_active_number = device->compute_units,
        .ids_flags = device->integrated ? AMDGPU_IDS_FLAGS_FUSION : 0,
        .virtual_address_offset = 2 << 20,
        .virtual_address_max = WJ_ADDRESS_LIMIT,
        .virtual_address_alignment = WJ_PAGE_BYTES,
        .pte_fragment_size = 2 << 20,
        .gart_page_size = WJ_PAGE_BYTES,
        .vram_type = device->vram_type,
        .vram_bit_width = device->vram_width,
        .wave_front_size = device->wave_size,
        .num_cu_per_sh = device->units_per_array,
    };
    // Units are dealt to the arrays in turn. Engines from the fifth on fold into the first four.
    uint32_t arrays = device->shader_engines * device->arrays_per_engine;
    for (uint32_t unit = 0; unit < WJ_MIN(device->compute_units, 32 * arrays); unit++) {
        uint32_t engine = unit % device->shader_engines;
        uint32_t array = unit % arrays / device->shader_engines;
        info.cu_bitmap[engine % 4][(array + engine / 4 * device->arrays_per_engine) % 4] |=
            1U << unit / arrays;
    }
    return info;
}

// As Linux answers for a GPU that has no VBIOS: zeros, and no image.
static size_t size_of_vbios_answer(uint32_t type) {
    switch (type) {
    case AMDGPU_INFO_VBIOS_SIZE: return sizeof(uint32_t);
    case AMDGPU_INFO_VBIOS_INFO: return sizeof(struct drm_amdgpu_info_vbios);
    default: return INVALID_QUERY;
    }
}

// Returns the size of the answer, or one of the two failures.
static size_t answer_query(wj_process *process, uint32_t gpu, const struct drm_amdgpu_info *query,
                           info_answer *answer) {
    const wj_device *device = process->gpus[gpu].device;
    uint64_t total = device->vram_bytes;
    uint64_t used = wj_ledger_used(process->session.ledger, gpu);
    uint64_t host = wj_host_memory_bytes();
    struct drm_amdgpu_heap_info vram = {total, total, used, total};
    switch (query->query) {
    case AMDGPU_INFO_ACCEL_WORKING: answer->word = 1; return sizeof answer->word;
    case AMDGPU_INFO_DEV_INFO: answer->device = describe(device); return sizeof answer->device;
    // libdrm reads only the registers that configure tiling, of which there is none.
    case AMDGPU_INFO_READ_MMR_REG:
        return WJ_MIN(query->read_mmr_reg.count * sizeof(uint32_t), sizeof *answer);
    case AMDGPU_INFO_HW_IP_COUNT:
        answer->word = query->query_hw_ip.type == AMDGPU_HW_IP_COMPUTE ||
                       query->query_hw_ip.type == AMDGPU_HW_IP_DMA;
        return sizeof answer->word;
    case AMDGPU_INFO_TIMESTAMP:
        answer->bytes = wj_gpu_clock(process->gpus[gpu].hardware, wj_now());
        return sizeof answer->bytes;
    case AMDGPU_INFO_VRAM_USAGE:
    case AMDGPU_INFO_VIS_VRAM_USAGE: answer->bytes = used; return sizeof answer->bytes;
    case AMDGPU_INFO_VRAM_GTT:
        answer->sizes = (struct drm_amdgpu_info_vram_gtt){total, total, host};
        return sizeof answer->sizes;
    case AMDGPU_INFO_MEMORY:
        answer->memory = (struct drm_amdgpu_memory_info){vram, vram, {host, host, 0, host}};
        return sizeof answer->memory;
    case AMDGPU_INFO_VBIOS: return size_of_vbios_answer(query->vbios_info.type);
    default: return UNSUPPORTED_QUERY;
    }
}

static int get_info(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_amdgpu_info *query = argument;
    if (!query->return_pointer || !query->return_size)
        return EINVAL;
    info_answer answer;
    memset(&answer, 0, sizeof answer);
    size_t size = answer_query(process, gpu, query, &answer);
    if (size == UNSUPPORTED_QUERY)
        wj_log("AMDGPU_INFO query 0x%02x is not supported", query->query);
    if (size == UNSUPPORTED_QUERY || size == INVALID_QUERY)
        return EINVAL;
    memcpy(wj_user_pointer(query->return_pointer), &answer, WJ_MIN(size, query->return_size));
    return 0;
}

typedef struct {
    wj_drm_handler *handler;
    uint32_t argument_bytes;
} command;

#define COMMAND(name, handler) [_IOC_NR(DRM_IOCTL_##name)] = {handler, _IOC_SIZE(DRM_IOCTL_##name)}
// For an argument that has grown since Linux 6.1.
#define NEWER(name, handler, type) [_IOC_NR(DRM_IOCTL_##name)] = {handler, sizeof(type)}

static const command commands[256] = {
    COMMAND(VERSION, get_version),
    COMMAND(GET_CLIENT, get_client),
    COMMAND(GET_CAP, get_capability),
    COMMAND(AMDGPU_INFO, get_info),
    COMMAND(PRIME_FD_TO_HANDLE, wj_gem_import),
    COMMAND(PRIME_HANDLE_TO_FD, wj_gem_export),
    COMMAND(GEM_CLOSE, wj_gem_close),
    COMMAND(AMDGPU_GEM_METADATA, wj_gem_metadata),
    COMMAND(AMDGPU_GEM_OP, wj_gem_operate),
    COMMAND(AMDGPU_GEM_MMAP, wj_gem_mmap_offset),
    NEWER(AMDGPU_GEM_VA, wj_gem_map, wj_gem_map_args),
    COMMAND(SYNCOBJ_CREATE, wj_sync_create),
    COMMAND(SYNCOBJ_DESTROY, wj_sync_destroy),
    NEWER(SYNCOBJ_HANDLE_TO_FD, wj_sync_to_fd, wj_sync_fd_args),
    NEWER(SYNCOBJ_FD_TO_HANDLE, wj_sync_from_fd, wj_sync_fd_args),
    COMMAND(SYNCOBJ_WAIT, wj_sync_wait),
    COMMAND(SYNCOBJ_TIMELINE_WAIT, wj_sync_wait_timeline),
    COMMAND(SYNCOBJ_QUERY, wj_sync_query),
    COMMAND(SYNCOBJ_TRANSFER, wj_sync_transfer),
    COMMAND(SYNCOBJ_RESET, wj_sync_reset),
    COMMAND(SYNCOBJ_SIGNAL, wj_sync_signal),
    COMMAND(SYNCOBJ_TIMELINE_SIGNAL, wj_sync_signal_timeline),
};

// As in Linux, the fields that an older caller's structure lacks are zero.
static int run(uint32_t request, wj_process *process, uint32_t gpu, void *argument) {
    const command *row = &commands[_IOC_NR(request)];
    size_t given = WJ_MIN(_IOC_SIZE(request), row->argument_bytes);
    void *whole = memcpy(wj_allocate(1, row->argument_bytes), argument, given);
    wj_lock_memory();
    int error = row->handler(process, gpu, whole);
    wj_unlock_memory();
    if (_IOC_DIR(request) & _IOC_READ)
        memcpy(argument, whole, given);
    free(whole);
    return error;
}

int wj_drm_ioctl(uint32_t minor, uint32_t request, void *argument) {
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return ENOTTY;
    if (!commands[_IOC_NR(request)].handler) {
        wj_log("DRM ioctl 0x%02x is not supported", _IOC_NR(request));
        return EINVAL;
    }
    if (!argument)
        return EFAULT;
    wj_process *process = wj_process_get();
    // A card's minor is its GPU's index.
    for (uint32_t gpu = 0; process && gpu < process->session.machine.count; gpu++)
        if (minor == gpu || minor == process->gpus[gpu].device->render_minor)
            return run(request, process, gpu, argument);
    return ENODEV;
}
