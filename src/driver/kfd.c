// The table of KFD ioctls, and those that are a few lines each.
#include "check/race/guards.h"
#include "driver/debug_abi.h"
#include "driver/debuggee.h"
#include "driver/debugger.h"
#include "driver/driver.h"
#include "driver/ipc.h"
#include "driver/memory.h"
#include "driver/queues.h"
#include "driver/runtime_threads.h"
#include "driver/start.h"
#include "driver/storage.h"
#include "driver/svm.h"
#include "driver/unified_memory.h"
#include "util/log.h"
#include "util/proxy.h"
#include "util/util.h"

#include <errno.h>
#include <string.h>
#include <time.h>

// ROCm 7 needs 1.15 for managed memory, 1.16 for contiguous VRAM and 1.17 to choose SDMA engines.
// No physical address can be seen here, so all VRAM serves as contiguous.
enum { MAJOR_VERSION = 1, MINOR_VERSION = 17 };

static int check_gpu(const wj_process *process, uint32_t gpu_id) {
    return wj_process_find_gpu(process, gpu_id) < 0 ? EINVAL : 0;
}

static int get_version(wj_process *process, void *argument) {
    (void)process;
    struct kfd_ioctl_get_version_args *args = argument;
    *args = (struct kfd_ioctl_get_version_args){MAJOR_VERSION, MINOR_VERSION};
    return 0;
}

static int get_apertures(wj_process *process, void *argument) {
    struct kfd_ioctl_get_process_apertures_new_args *args = argument;
    struct kfd_process_device_apertures *apertures =
        wj_user_pointer(args->kfd_process_device_apertures_ptr);
    uint32_t count = process->session.machine.count;
    if (args->num_of_nodes == 0) {
        args->num_of_nodes = count;
        return 0;
    }
    if (!apertures)
        return EFAULT;
    args->num_of_nodes = WJ_MIN(args->num_of_nodes, count);
    for (uint32_t i = 0; i < args->num_of_nodes; i++)
        apertures[i] = (struct kfd_process_device_apertures){
            WJ_APERTURE_FIELDS,
            .gpu_id = process->gpus[i].device->gpu_id,
        };
    return 0;
}

// The process has had its address spaces from the start.
static int acquire_vm(wj_process *process, void *argument) {
    return check_gpu(process, ((struct kfd_ioctl_acquire_vm_args *)argument)->gpu_id);
}

// All memory is coherent.
static int set_memory_policy(wj_process *process, void *argument) {
    return check_gpu(process, ((struct kfd_ioctl_set_memory_policy_args *)argument)->gpu_id);
}

// The engine supplies its own scratch.
static int set_scratch_backing(wj_process *process, void *argument) {
    return check_gpu(process, ((struct kfd_ioctl_set_scratch_backing_va_args *)argument)->gpu_id);
}

// The GPU reports traps as the handler would, without running it.
static int set_trap_handler(wj_process *process, void *argument) {
    return check_gpu(process, ((struct kfd_ioctl_set_trap_handler_args *)argument)->gpu_id);
}

// Tile tables ended with gfx8.
static int get_tile_config(wj_process *process, void *argument) {
    struct kfd_ioctl_get_tile_config_args *args = argument;
    args->num_tile_configs = args->num_macro_tile_configs = 0;
    args->gb_addr_config = args->num_banks = args->num_ranks = 0;
    return check_gpu(process, args->gpu_id);
}

static int get_clock_counters(wj_process *process, void *argument) {
    struct kfd_ioctl_get_clock_counters_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    uint64_t now = wj_now();
    // Newer runtimes read this clock themselves, and compare.
    struct timespec system;
    clock_gettime(CLOCK_BOOTTIME, &system);
    args->gpu_clock_counter = gpu < 0 ? 0 : wj_gpu_clock(process->gpus[gpu].hardware, now);
    args->cpu_clock_counter = now;
    args->system_clock_freq = 1000000000;
    args->system_clock_counter = (uint64_t)system.tv_sec * 1000000000 + (uint64_t)system.tv_nsec;
    return 0;
}

static int get_available_memory(wj_process *process, void *argument) {
    const uint64_t step = 2 << 20; // As in Linux.
    struct kfd_ioctl_get_available_memory_args *args = argument;
    int gpu = wj_process_find_gpu(process, args->gpu_id);
    uint64_t bytes = 0;
    int error = gpu < 0 ? EINVAL : wj_session_available(&process->session, (uint32_t)gpu, &bytes);
    args->available = bytes / step * step;
    return error;
}

static int create_event(wj_process *process, void *argument) {
    struct kfd_ioctl_create_event_args *args = argument;
    // The first call brings the handle of the buffer that holds the mailboxes.
    if (args->event_page_offset) {
        void *page = wj_buffer_keep(process, args->event_page_offset,
                                    KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t));
        if (!page)
            return EINVAL;
        wj_events_set_page(process->events, page);
        const wj_storage *storage = wj_buffer_expose(process, args->event_page_offset);
        process->event_page_offset = storage ? storage->mmap_offset : 0;
    }
    int error =
        wj_event_create(process->events, args->event_type, args->auto_reset, &args->event_id);
    bool has_mailbox = !error && args->event_id < KFD_SIGNAL_EVENT_LIMIT;
    args->event_page_offset = has_mailbox ? process->event_page_offset : 0;
    args->event_slot_index = has_mailbox ? args->event_id : 0;
    args->event_trigger_data = args->event_id;
    return error;
}

static int destroy_event(wj_process *process, void *argument) {
    const struct kfd_ioctl_destroy_event_args *args = argument;
    // A runtime keeps that one until it shuts down.
    if (wj_event_is_for_faults(process->events, args->event_id))
        wj_settle_for_shutdown(process->events);
    return wj_event_destroy(process->events, args->event_id);
}

static int set_event(wj_process *process, void *argument) {
    const struct kfd_ioctl_set_event_args *args = argument;
    // The host has changed a signal, on which a queue may be waiting.
    wj_gpu_expect_work();
    return wj_event_set(process->events, args->event_id);
}

static int reset_event(wj_process *process, void *argument) {
    const struct kfd_ioctl_reset_event_args *args = argument;
    return wj_event_reset(process->events, args->event_id);
}

static int wait_events(wj_process *process, void *argument) {
    struct kfd_ioctl_wait_events_args *args = argument;
    if (args->num_events && !args->events_ptr)
        return EFAULT;
    wj_gpu_expect_work();
    wj_note_event_thread();
    return wj_events_wait(process->events, wj_user_pointer(args->events_ptr), args->num_events,
                          args->wait_for_all, args->timeout, &args->wait_result);
}

// For probes that runtimes make at every start, and can do without.
static int decline(wj_process *process, void *argument) {
    (void)process, (void)argument;
    return EPERM;
}

// Runtimes take 1.16 to mean that they may ask. This is the answer for a GPU that cannot sample.
static int sample_pc(wj_process *process, void *argument) {
    (void)process, (void)argument;
    wj_log("PC sampling is not supported");
    return EOPNOTSUPP;
}

typedef enum { NO_LOCK, MEMORY_LOCK, QUEUE_LOCK } lock_kind;

typedef struct {
    const char *name;
    wj_kfd_handler *handler; // NULL for what is not supported.
    lock_kind lock;
    uint32_t argument_bytes; // At least. Newer runtimes pass longer structures.
} command;

#define COMMAND(name, handler, lock)                                                               \
    [_IOC_NR(AMDKFD_IOC_##name)] = {#name, handler, lock, _IOC_SIZE(AMDKFD_IOC_##name)}

static const command commands[256] = {
    COMMAND(GET_VERSION, get_version, NO_LOCK),
    COMMAND(GET_PROCESS_APERTURES_NEW, get_apertures, NO_LOCK),
    COMMAND(ACQUIRE_VM, acquire_vm, NO_LOCK),
    COMMAND(SET_MEMORY_POLICY, set_memory_policy, NO_LOCK),
    COMMAND(SET_SCRATCH_BACKING_VA, set_scratch_backing, NO_LOCK),
    COMMAND(SET_TRAP_HANDLER, set_trap_handler, NO_LOCK),
    COMMAND(GET_TILE_CONFIG, get_tile_config, NO_LOCK),
    COMMAND(SET_XNACK_MODE, wj_kfd_set_xnack_mode, NO_LOCK),
    COMMAND(GET_CLOCK_COUNTERS, get_clock_counters, NO_LOCK),
    COMMAND(AVAILABLE_MEMORY, get_available_memory, NO_LOCK),
    COMMAND(ALLOC_MEMORY_OF_GPU, wj_kfd_allocate_memory, MEMORY_LOCK),
    COMMAND(FREE_MEMORY_OF_GPU, wj_kfd_free_memory, MEMORY_LOCK),
    COMMAND(MAP_MEMORY_TO_GPU, wj_kfd_map_memory, MEMORY_LOCK),
    COMMAND(UNMAP_MEMORY_FROM_GPU, wj_kfd_unmap_memory, MEMORY_LOCK),
    COMMAND(GET_DMABUF_INFO, wj_kfd_get_dmabuf_info, MEMORY_LOCK),
    COMMAND(IMPORT_DMABUF, wj_kfd_import_dmabuf, MEMORY_LOCK),
    COMMAND(SVM, wj_kfd_svm, MEMORY_LOCK),
    [_IOC_NR(AMDKFD_IOC_CREATE_QUEUE)] = {"CREATE_QUEUE", wj_kfd_create_queue, QUEUE_LOCK,
                                          offsetof(wj_create_queue_args, sdma_engine_id)},
    COMMAND(UPDATE_QUEUE, wj_kfd_update_queue, QUEUE_LOCK),
    COMMAND(DESTROY_QUEUE, wj_kfd_destroy_queue, QUEUE_LOCK),
    COMMAND(SET_CU_MASK, wj_kfd_set_cu_mask, QUEUE_LOCK),
    COMMAND(ALLOC_QUEUE_GWS, wj_kfd_allocate_wave_barriers, QUEUE_LOCK),
    COMMAND(CREATE_EVENT, create_event, MEMORY_LOCK),
    COMMAND(DESTROY_EVENT, destroy_event, NO_LOCK),
    COMMAND(SET_EVENT, set_event, NO_LOCK),
    COMMAND(RESET_EVENT, reset_event, NO_LOCK),
    COMMAND(WAIT_EVENTS, wait_events, NO_LOCK),
    COMMAND(GET_PROCESS_APERTURES, NULL, NO_LOCK),
    COMMAND(GET_QUEUE_WAVE_STATE, NULL, NO_LOCK),
    COMMAND(SMI_EVENTS, NULL, NO_LOCK),
    COMMAND(CRIU_OP, NULL, NO_LOCK),
    // Newer than Linux 6.1, or only in AMD's own driver.
    [0x24] = {"EXPORT_DMABUF", wj_kfd_export_dmabuf, MEMORY_LOCK, sizeof(wj_export_dmabuf_args)},
    [0x25] = {"RUNTIME_ENABLE", wj_kfd_enable_runtime, NO_LOCK, sizeof(wj_runtime_enable_args)},
    [0x26] = {"DBG_TRAP", wj_kfd_debug, NO_LOCK, sizeof(wj_debug_args)},
    [0x80] = {"IPC_IMPORT_HANDLE", wj_kfd_import_handle, MEMORY_LOCK,
              sizeof(wj_import_handle_args)},
    [0x81] = {"IPC_EXPORT_HANDLE", wj_kfd_export_handle, MEMORY_LOCK,
              sizeof(wj_export_handle_args)},
    [0x82] = {.name = "DBG_TRAP", .handler = decline},
    [0x83] = {.name = "CROSS_MEMORY_COPY"},
    [0x84] = {.name = "RLC_SPM"},
    [0x85] = {.name = "PC_SAMPLE", .handler = sample_pc},
};

typedef struct {
    const command *row;
    wj_process *process;
    void *argument;
    int error;
} call;

static void run_locked(void *given) {
    call *own = given;
    if (own->row->lock == MEMORY_LOCK)
        wj_lock_memory();
    else
        pthread_mutex_lock(&own->process->queue_lock);
    own->error = own->row->handler(own->process, own->argument);
    if (own->row->lock == MEMORY_LOCK)
        wj_unlock_memory();
    else
        pthread_mutex_unlock(&own->process->queue_lock);
}

static int run(const command *row, wj_process *process, void *argument) {
    if (row->lock == NO_LOCK)
        return row->handler(process, argument);
    call own = {row, process, argument, 0};
    wj_run_by_proxy(run_locked, &own);
    return own.error;
}

// As in Linux, the fields that an older caller's structure lacks are zero.
static int run_with_old_queue_args(const command *row, wj_process *process, void *argument) {
    wj_create_queue_args whole = {0};
    memcpy(&whole, argument, row->argument_bytes);
    int error = run(row, process, &whole);
    memcpy(argument, &whole, row->argument_bytes);
    return error;
}

int wj_kfd_ioctl(uint32_t request, void *argument) {
    const command *row = &commands[_IOC_NR(request)];
    if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE)
        return ENOTTY;
    if (!row->handler) {
        wj_log("KFD ioctl 0x%02x (%s) is not supported", _IOC_NR(request),
               row->name ? row->name : "unknown");
        return ENOTTY;
    }
    if (!argument)
        return EFAULT;
    if (_IOC_SIZE(request) < row->argument_bytes)
        return EINVAL;
    // As in Linux. The thunk learns from this error that what it inherited is of no use.
    if (wj_process_inherited_kfd() && row->handler != get_version)
        return EBADF;
    wj_process *process = wj_process_get();
    if (!process)
        return ENODEV;
    if (row->handler == wj_kfd_create_queue && _IOC_SIZE(request) < sizeof(wj_create_queue_args))
        return run_with_old_queue_args(row, process, argument);
    if (row->handler != wj_kfd_allocate_memory && row->handler != wj_kfd_svm)
        return run(row, process, argument);
    wj_guards_open(); // These two look at the protection of the program's pages.
    int error = run(row, process, argument);
    wj_guards_close();
    return error;
}
