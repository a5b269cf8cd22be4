#include "driver/start.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/card.h"
#include "backend/cuda/cuda.h"
#include "backend/cuda/vram.h"
#include "driver/debuggee.h"
#include "driver/driver.h"
#include "driver/host_memory.h"
#include "driver/huge_pages.h"
#include "driver/program_target.h"
#include "driver/runtime_threads.h"
#include "driver/unified_memory.h"
#include "protocol/settings.h"
#include "target/target_id.h"
#include "util/demangle.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool inherited_kfd;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

// A child could never merge a witness with the pages around it.
static void before_fork(void) {
    pthread_mutex_lock(&start_lock);
    wj_lock_memory();
    wj_process *current = wj_process_peek();
    if (current)
        wj_witnesses_lift(&current->witnesses, 0, WJ_ADDRESS_LIMIT);
}

static void after_fork_in_parent(void) {
    int saved_errno = errno;
    wj_process *current = wj_process_peek();
    if (current)
        wj_witnesses_restore(&current->witnesses, 0, WJ_ADDRESS_LIMIT);
    errno = saved_errno;
    wj_unlock_memory();
    pthread_mutex_unlock(&start_lock);
}

// The parent's state is dropped rather than freed: threads that no longer exist were using it.
static void after_fork_in_child(void) {
    wj_guard_reset_after_fork();
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    wj_process *parent = wj_process_forget_after_fork();
    if (!parent)
        return;
    inherited_kfd = true;
    wj_arenas_abandon(&parent->arenas);
    wj_session_abandon(&parent->session);
    wj_gpu_reset_after_fork();
    wj_card_forget_after_fork();
    wj_forget_runtime_threads();
    wj_forget_debugger_after_fork();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void wake_event(void *context, uint32_t event_id) {
    const wj_process_gpu *gpu = context;
    wj_event_set(gpu->process->events, event_id);
}

static void scan_mailboxes(void *context) {
    const wj_process_gpu *gpu = context;
    wj_events_scan(gpu->process->events);
}

static void report_memory_fault(void *context, uint64_t address, bool read_only) {
    const wj_process_gpu *gpu = context;
    struct kfd_hsa_memory_exception_data fault = {
        .failure = {.NotPresent = !read_only, .ReadOnly = read_only},
        .va = address & ~(WJ_PAGE_BYTES - 1),
        .gpu_id = gpu->device->gpu_id,
    };
    wj_events_report_fault(gpu->process->events, &fault);
}

// Hardware would hang until the driver reset it and killed the program.
static void end_program(void *context) {
    (void)context;
    wj_fatal("the queue has no way to tell the runtime, so the program ends here");
}

static void report_dispatch(void *context, const wj_dispatch_event *event) {
    const wj_process_gpu *gpu = context;
    wj_kernel_report kernel = {
        .queue = event->queue,
        .start = event->start,
        .end = event->end,
        .gpu = (uint32_t)(gpu - gpu->process->gpus),
        .grid = {event->grid[0], event->grid[1], event->grid[2]},
        .workgroup = {event->workgroup[0], event->workgroup[1], event->workgroup[2]},
        .vgprs = event->vgprs,
        .sgprs = event->sgprs,
        .lds_bytes = event->lds_bytes,
        .private_bytes = event->private_bytes,
    };
    memcpy(kernel.name, event->kernel_name, strnlen(event->kernel_name, sizeof kernel.name - 1));
    wj_session_report(&gpu->process->session, &kernel, event->abandoned);
}

static uint64_t count_free_vram(void *context) {
    const wj_process_gpu *gpu = context;
    uint64_t used =
        wj_ledger_used(gpu->process->session.ledger, (uint32_t)(gpu - gpu->process->gpus));
    return gpu->device->vram_bytes - WJ_MIN(used, gpu->device->vram_bytes);
}

// A thread that is already surveying will see what this one touched.
static void survey_arenas(void *context) {
    const wj_process_gpu *gpu = context;
    if (!wj_try_lock_memory())
        return;
    wj_arenas_survey(&gpu->process->arenas);
    wj_unlock_memory();
}

static void expect_writes(void *context, const uint8_t *host, uint64_t size) {
    const wj_process_gpu *gpu = context;
    if (size < WJ_HUGE_PAGE_BYTES || !wj_lock_memory())
        return;
    wj_arenas_expect_writes(&gpu->process->arenas, host, size);
    wj_unlock_memory();
}

static bool is_blank(void *context, const uint8_t *host, uint64_t size) {
    const wj_process_gpu *gpu = context;
    if (!wj_lock_memory())
        return false;
    bool blank = wj_arenas_is_blank(&gpu->process->arenas, host, size);
    wj_unlock_memory();
    return blank;
}

static void add_card(wj_gpu_config *config) {
    config->backends[1] = config->backends[0];
    config->backends[0] = wj_cuda_backend_create;
    if (!wj_cuda_open())
        return;
    wj_address_map_set_keeper(config->memory, &wj_vram_keeper);
    config->callbacks.copy = wj_vram_copy;
    config->callbacks.fill = wj_vram_fill;
    config->callbacks.count_cpu_kernel = wj_vram_count_cpu_kernel;
}

static void start_gpu(wj_process *process, uint32_t index) {
    const wj_device *device = &process->session.machine.devices[index];
    wj_process_gpu *gpu = &process->gpus[index];
    *gpu =
        (wj_process_gpu){.process = process, .device = device, .memory = wj_address_map_create()};
    wj_address_map_set_pager(gpu->memory, wj_lease_host_memory, gpu);
    wj_gpu_config config = {
        .target = device->target,
        .index = index,
        .memory = gpu->memory,
        .lds_aperture = WJ_LDS_APERTURE,
        .scratch_aperture = WJ_SCRATCH_APERTURE,
        .compute_units = device->compute_units,
        .chiplets = wj_device_equal_chiplets(device),
        .simds_per_unit = device->simds_per_unit,
        .waves_per_simd = device->waves_per_simd,
        .scratch_slots_per_unit = device->scratch_slots_per_unit,
        .lds_bytes = device->lds_kib * 1024,
        .shader_clock_hz = device->shader_clock_mhz * 1000000,
        .wall_clock_hz = device->wall_clock_khz * 1000,
        .callbacks = {.wake_event = wake_event,
                      .scan_mailboxes = scan_mailboxes,
                      .memory_fault = report_memory_fault,
                      .hang = end_program,
                      .exceptions = wj_tell_debugger,
                      .dispatch = report_dispatch,
                      .free_vram = count_free_vram,
                      .worked = survey_arenas,
                      .will_write = expect_writes,
                      .is_blank = is_blank,
                      .context = gpu},
        .backends = {wj_cpu_backend_create},
    };
    if (wj_settings()->backend == WJ_BACKEND_CUDA)
        add_card(&config);
    gpu->hardware = wj_gpu_create(&config);
}

static wj_process *start(void) {
    const wj_setting_values *settings = wj_settings();
    wj_process *process = wj_allocate(1, sizeof *process);
    if (!wj_session_open(&process->session, wj_look_for_debugger)) {
        free(process);
        return NULL;
    }
    process->arenas.folder = wj_session_open_huge_page_folder(&process->session);
    wj_guard(&process->arenas.folder);
    process->events = wj_events_create();
    pthread_mutex_init(&process->queue_lock, NULL);
    if (settings->threads)
        wj_gpu_set_threads(settings->threads);
    const wj_device *model = &process->session.machine.devices[0];
    wj_ecc_is_disabled = wj_device_disables_ecc(model);
    process->needs_xnack = wj_examine_program("/proc/self/exe", model);
    wj_set_xnack(process, process->needs_xnack == WJ_ON);
    wj_demangle_prepare();
    wj_prepare_for_debuggers();
    for (uint32_t i = 0; i < process->session.machine.count; i++)
        start_gpu(process, i);
    return process;
}

wj_process *wj_process_get(void) {
    if (!wj_process_peek()) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_forks);
        pthread_mutex_lock(&start_lock);
        if (!wj_process_peek())
            wj_process_set(start());
        pthread_mutex_unlock(&start_lock);
    }
    return wj_process_peek();
}

bool wj_process_inherited_kfd(void) {
    return inherited_kfd;
}

int wj_kfd_open(void) {
    wj_process *process = wj_process_get();
    if (!process || !wj_session_alive(&process->session))
        return ENODEV;
    inherited_kfd = false;
    return 0;
}
