// Makes KFD and DRM calls with arbitrary arguments, under a daemon. The driver is in the program's
// own process, and trusts its pointers as libc would, so those are made to point somewhere.
#include "driver/driver.h"
#include "driver/gem.h"
#include "driver/start.h"
#include "driver/syncobj_calls.h"
#include "fuzz.h"

#include <drm/amdgpu_drm.h>

enum { WORDS = 32, AREA_BYTES = 1 << 20, MOST_ITEMS = 16 };

// An argument that points to an array, and the one that counts its items.
typedef struct {
    uint32_t request;
    size_t pointer, count, count_bytes;
} array;

#define ARRAY(request, type, pointer, count)                                                       \
    {request, offsetof(struct type, pointer), offsetof(struct type, count),                        \
     sizeof(((struct type *)0)->count)}
#define TIMELINE(request, type)                                                                    \
    ARRAY(request, type, handles, count_handles), ARRAY(request, type, points, count_handles)

static const array arrays[] = {
    ARRAY(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, kfd_ioctl_get_process_apertures_new_args,
          kfd_process_device_apertures_ptr, num_of_nodes),
    ARRAY(AMDKFD_IOC_MAP_MEMORY_TO_GPU, kfd_ioctl_map_memory_to_gpu_args, device_ids_array_ptr,
          n_devices),
    ARRAY(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, kfd_ioctl_map_memory_to_gpu_args, device_ids_array_ptr,
          n_devices),
    ARRAY(AMDKFD_IOC_GET_DMABUF_INFO, kfd_ioctl_get_dmabuf_info_args, metadata_ptr, metadata_size),
    ARRAY(AMDKFD_IOC_WAIT_EVENTS, kfd_ioctl_wait_events_args, events_ptr, num_events),
    ARRAY(DRM_IOCTL_VERSION, drm_version, name, name_len),
    ARRAY(DRM_IOCTL_VERSION, drm_version, date, date_len),
    ARRAY(DRM_IOCTL_VERSION, drm_version, desc, desc_len),
    ARRAY(DRM_IOCTL_AMDGPU_INFO, drm_amdgpu_info, return_pointer, return_size),
    ARRAY(DRM_IOCTL_SYNCOBJ_WAIT, drm_syncobj_wait, handles, count_handles),
    ARRAY(DRM_IOCTL_SYNCOBJ_RESET, drm_syncobj_array, handles, count_handles),
    ARRAY(DRM_IOCTL_SYNCOBJ_SIGNAL, drm_syncobj_array, handles, count_handles),
    TIMELINE(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, drm_syncobj_timeline_wait),
    TIMELINE(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, drm_syncobj_timeline_array),
    TIMELINE(DRM_IOCTL_SYNCOBJ_QUERY, drm_syncobj_timeline_array),
    {DRM_IOCTL_AMDGPU_GEM_VA, offsetof(wj_gem_map_args, input_fence_syncobj_handles),
     offsetof(wj_gem_map_args, num_syncobj_handles), sizeof(uint32_t)},
    {DRM_IOCTL_AMDGPU_GEM_OP, offsetof(struct drm_amdgpu_gem_op, value), 0, 0},
};

static uint8_t *area; // Host memory that may be given to the GPUs.
static wj_process *process;

static bool is(uint32_t request, uint32_t other) {
    return _IOC_TYPE(request) == _IOC_TYPE(other) && _IOC_NR(request) == _IOC_NR(other);
}

// Most bytes stand for a word that the driver is likely to accept.
static void take_words(input *from, uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        unsigned byte = take_byte(from), low = byte % 32;
        switch (byte / 32) {
        case 0: words[i] = low; break;
        case 1: words[i] = 1U << low; break;
        case 2: words[i] = low << 12; break;
        case 3:
            words[i] = process->gpus[low % process->session.machine.count].device->gpu_id;
            break;
        case 4: words[i] = 1U << 31 | low; break;
        case 5: words[i] = ~low; break;
        default: take(from, &words[i], sizeof *words);
        }
    }
}

static void point_at(void *arguments, uint32_t request, const void *items) {
    for (const array *each = arrays; each < arrays + WJ_COUNT(arrays); each++) {
        if (!is(request, each->request))
            continue;
        uint8_t *bytes = arguments;
        uint64_t count = bytes[each->count] % MOST_ITEMS;
        memcpy(bytes + each->count, &count, each->count_bytes);
        memcpy(bytes + each->pointer, (const void *)&items, sizeof items);
    }
}

static void keep_within_reach(void *arguments, uint32_t request) {
    if (is(request, AMDKFD_IOC_WAIT_EVENTS))
        ((struct kfd_ioctl_wait_events_args *)arguments)->timeout = 0;
    if (is(request, DRM_IOCTL_SYNCOBJ_WAIT))
        ((struct drm_syncobj_wait *)arguments)->timeout_nsec = 0;
    if (is(request, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT))
        ((struct drm_syncobj_timeline_wait *)arguments)->timeout_nsec = 0;
    if (is(request, DRM_IOCTL_SYNCOBJ_TRANSFER))
        ((struct drm_syncobj_transfer *)arguments)->flags &=
            ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
    if (is(request, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU)) {
        struct kfd_ioctl_alloc_memory_of_gpu_args *memory = arguments;
        memory->mmap_offset = (uintptr_t)area + memory->mmap_offset % AREA_BYTES;
        if (memory->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)
            memory->size %= (uintptr_t)area + AREA_BYTES + 1 - memory->mmap_offset;
    }
    if (is(request, AMDKFD_IOC_SVM)) {
        struct kfd_ioctl_svm_args *range = arguments;
        range->size %= AREA_BYTES / 2;
        range->start_addr = (uintptr_t)area + range->start_addr % (AREA_BYTES / 2);
        range->nattr %= MOST_ITEMS / 2;
    }
}

static void call(input *from) {
    unsigned how = take_byte(from), number = take_byte(from);
    _Alignas(8) uint32_t words[WORDS * 4] = {0}, items[MOST_ITEMS * 16] = {0};
    take_words(from, words, how / 2 % WORDS);
    take_words(from, items, how / 64);
    uint32_t request = _IOC(3U, how & 1 ? DRM_IOCTL_BASE : AMDKFD_IOCTL_BASE, number, sizeof words);
    point_at(words, request, items);
    keep_within_reach(words, request);
    int error = how & 1 ? wj_drm_ioctl(0, request, words) : wj_kfd_ioctl(request, words);
    if (!error && is(request, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD))
        close(((wj_sync_fd_args *)words)->fd);
}

static void release_everything(size_t most) {
    for (uint32_t id = 0; id <= most; id++)
        wj_kfd_ioctl(AMDKFD_IOC_DESTROY_QUEUE, &(struct kfd_ioctl_destroy_queue_args){id, 0});
    for (uint32_t id = 0; id <= most; id++) {
        wj_kfd_ioctl(AMDKFD_IOC_DESTROY_EVENT, &(struct kfd_ioctl_destroy_event_args){id, 0});
        wj_drm_ioctl(0, DRM_IOCTL_SYNCOBJ_DESTROY, &(struct drm_syncobj_destroy){id, 0});
        wj_drm_ioctl(0, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){id, 0});
        wj_kfd_ioctl(AMDKFD_IOC_FREE_MEMORY_OF_GPU,
                     &(struct kfd_ioctl_free_memory_of_gpu_args){id});
    }
    wj_driver_host_unmapping(area, AREA_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!process) {
        wj_driver_read_environment();
        REQUIRE(process = wj_process_get());
        area = fenced_memory(AREA_BYTES);
    }
    size_t calls = 0;
    for (input from = {data, size}; from.size; calls++)
        call(&from);
    release_everything(calls + 1);
    return 0;
}
