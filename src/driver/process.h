// All that the driver knows about this process. As in Linux, it lasts until exit or exec, however
// often the device is closed, and a forked child starts without it.
#pragma once

#include "driver/arena.h"
#include "driver/events.h"
#include "driver/handles.h"
#include "driver/host_pages.h"
#include "driver/session.h"
#include "gpu/gpu.h"
#include "target/target_id.h"
#include "util/address_map.h"

#include <pthread.h>
#include <sys/queue.h>

#define WJ_PAGE_BYTES UINT64_C(4096)
#define WJ_LOWEST_ADDRESS UINT64_C(0x10000)
#define WJ_ADDRESS_LIMIT (UINT64_C(1) << 47)
#define WJ_LDS_APERTURE (UINT64_C(1) << 48)
#define WJ_SCRATCH_APERTURE (UINT64_C(2) << 48)
// KFD gives these in two of its structures, under the same names.
#define WJ_APERTURE_FIELDS                                                                         \
    .lds_base = WJ_LDS_APERTURE, .lds_limit = WJ_LDS_APERTURE + UINT32_MAX,                        \
    .scratch_base = WJ_SCRATCH_APERTURE, .scratch_limit = WJ_SCRATCH_APERTURE + UINT32_MAX,        \
    .gpuvm_base = WJ_LOWEST_ADDRESS, .gpuvm_limit = WJ_ADDRESS_LIMIT - 1
// mmap offsets from here on are doorbells. Lower ones are buffers.
#define WJ_DOORBELL_OFFSET (UINT64_C(1) << 62)

typedef struct wj_process wj_process;
typedef struct wj_storage wj_storage;

typedef struct {
    wj_process *process;
    const wj_device *device;
    wj_address_map *memory;
    wj_gpu *hardware;
    wj_handles objects, sync_objects; // DRM's, guarded by wj_lock_memory.
} wj_process_gpu;

struct wj_process {
    wj_session session;
    wj_process_gpu gpus[WJ_MAX_GPUS];
    wj_events *events;
    wj_feature needs_xnack; // By the executable's own code.
    bool has_xnack;         // It changes only while there is no queue.

    // Guarded by wj_lock_memory.
    wj_arenas arenas;
    wj_handles storage;
    wj_storage *shared_storage; // A list.
    wj_handles buffers;
    uint64_t event_page_offset;
    void *shared_ranges; // A tsearch tree; see svm.c.
    void *pins_in_place; // Another; see userptr.c.
    LIST_HEAD(, wj_userptr) aliased_pins;
    wj_witnesses witnesses;

    pthread_mutex_t queue_lock;
    wj_handles queues;
};

// NULL unless the process is connected.
wj_process *wj_process_peek(void);

// For driver/start.c. The second also frees the memory lock, and gives the parent's state, or NULL.
void wj_process_set(wj_process *process);
wj_process *wj_process_forget_after_fork(void);

// The index of the GPU with a KFD id, or -1.
int wj_process_find_gpu(const wj_process *process, uint32_t gpu_id);

// Returns false, with nothing to undo, in a thread that already holds the lock. That happens when
// the driver's own calls of mmap or malloc come back through the shim.
bool wj_lock_memory(void);
bool wj_try_lock_memory(void); // False too if another thread holds it.
void wj_unlock_memory(void);

// ioctls carry pointers as integers.
static inline void *wj_user_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
